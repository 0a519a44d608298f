"""The promises that the composer relies on, for every species that the code draws."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from duckrabbit.benchmark.suites.drawn import SPECIES, draw
from duckrabbit.benchmark.suites.figure import Figure

FACING = {"cat", "owl"}
every_species = pytest.mark.parametrize("species", SPECIES)


@cache
def figures(species: str) -> list[Figure]:
    return [draw(species, np.random.default_rng(seed)) for seed in range(10)]


def silhouette(figure: Figure) -> np.ndarray:
    return np.asarray(figure.image.getchannel("A").resize((64, 64))) > 127


def test_twelve_species_include_the_duck_and_the_rabbit() -> None:
    assert len(SPECIES) == 12
    assert list(SPECIES) == sorted(SPECIES)
    assert {"duck", "rabbit"} <= set(SPECIES)


def test_an_unknown_species_is_refused() -> None:
    with pytest.raises(ValueError, match=r"unicorn.*duck"):
        draw("unicorn", np.random.default_rng(0))


@every_species
def test_the_seed_determines_the_figure(species: str) -> None:
    assert figures(species)[3] == draw(species, np.random.default_rng(3))


@every_species
def test_figures_are_cropped_and_compact(species: str) -> None:
    for figure in figures(species):
        image = figure.image
        assert (figure.label, image.mode) == (species, "RGBA")
        assert image.getchannel("A").getbbox() == (0, 0, *image.size)
        assert 250 <= max(image.size) <= 256
        assert 0.72 <= image.width / image.height <= 1.4


@every_species
def test_the_body_is_one_large_opaque_mass(species: str) -> None:
    for figure in figures(species):
        opaque = np.asarray(figure.image.getchannel("A")) == 255
        assert 0.35 < opaque.mean() < 0.85
        assert ndimage.distance_transform_edt(opaque).max() > 40


@every_species
def test_eyes_are_on_dark_opaque_pupils(species: str) -> None:
    for figure in figures(species):
        pixels = np.asarray(figure.image)
        for x, y in filter(None, (figure.eye, figure.other_eye)):
            column, row = int(x), int(y)
            assert pixels[row, column, :3].max() < 40
            assert pixels[row, column, 3] == 255
            # The glint tells a pupil from any other patch of ink.
            assert pixels[row - 7 : row, column : column + 7, :3].min(axis=2).max() > 170


@every_species
def test_gaze_is_zero_for_a_face_and_follows_the_head_in_profile(species: str) -> None:
    gazes = np.array([figure.gaze for figure in figures(species)])
    if species in FACING:
        assert not gazes.any()
        assert all(f.other_eye and f.other_eye[0] > f.eye[0] for f in figures(species))
    else:
        assert np.hypot(*gazes.T) == pytest.approx(1)
        assert gazes[:, 0].min() > 0.3
        assert np.ptp(np.degrees(np.arctan2(gazes[:, 1], gazes[:, 0]))) > 8
        assert all(f.other_eye is None for f in figures(species))
        assert all(f.eye[0] > 0.6 * f.image.width for f in figures(species))


@every_species
def test_no_two_individuals_share_a_silhouette(species: str) -> None:
    for a, b in combinations(map(silhouette, figures(species)), 2):
        assert (a ^ b).mean() > 0.015


def test_the_wash_depends_on_the_seed_and_not_on_the_species() -> None:
    def colours(figure: Figure) -> set[int]:
        return set(np.unique(np.asarray(figure.image).view(np.uint32) & 0xFFFFFF).tolist())

    # A palette has 256 entries, so one shared by all species leaves no room for more colours.
    assert len(set().union(*(colours(figures(species)[0]) for species in SPECIES))) <= 256
    assert len(set().union(*map(colours, figures("duck")))) > 1000
