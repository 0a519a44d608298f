"""Finds the species and turns one into a finished figure."""

import importlib
import pkgutil

import numpy as np

from duckrabbit.benchmark.suites.drawn import raster
from duckrabbit.benchmark.suites.drawn import species as species_package
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.figure import Figure, Point

SPECIES: tuple[str, ...] = tuple(
    sorted(module.name for module in pkgutil.iter_modules(species_package.__path__))
)


def draw(species: str, rng: np.random.Generator) -> Figure:
    """Draw one animal facing right. Its pose, proportions, coat and wash all come from `rng`."""
    if species not in SPECIES:
        raise ValueError(f"unknown species {species!r}; choose from {', '.join(SPECIES)}")
    # Mixed before the species is consulted, so that colour cannot give the class away.
    palette = raster.random_palette(rng)
    pen = Pen(rng)
    importlib.import_module(f"{species_package.__name__}.{species}").draw(pen)
    image, to_pixels = raster.render(pen.marks, palette)

    eyes = [to_pixels(eye) for eye in pen.eyes]
    if pen.nose is None:
        return Figure(species, image, _point(eyes[0]), (0.0, 0.0), _point(eyes[1]))
    gaze = to_pixels(pen.nose) - eyes[0]
    return Figure(species, image, _point(eyes[0]), _point(gaze / abs(gaze)))


def _point(z: complex) -> Point:
    return float(z.real), float(z.imag)
