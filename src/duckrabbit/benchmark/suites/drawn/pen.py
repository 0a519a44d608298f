"""The pen that species draw with: it poses paths and records them as brush marks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from duckrabbit.benchmark.suites.drawn import curves
from duckrabbit.benchmark.suites.drawn.curves import Floats, Points
from duckrabbit.benchmark.suites.drawn.raster import GREY, INK, LIGHT, WASH, Fill, Mark, Patch

Range = tuple[float, float]
_Option = TypeVar("_Option")

_TOWARDS_SHADOW = np.exp(1j * np.radians(112))
_SMALL_PART = 70
_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)


class Pen:
    """Collects one animal's marks, back to front, along with where its eyes and nose end up."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.marks: list[Mark] = []
        self.eyes: list[complex] = []
        self.nose: complex | None = None
        self._ground = WASH
        self._weight = rng.uniform(0.92, 1.15)
        self._density = rng.uniform(0.85, 1.15)
        self._warps = [_build(rng)]

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def pick(self, *options: _Option) -> _Option:
        return options[self.rng.integers(len(options))]

    def place(self, points: Points) -> Points:
        """Carry points through every open joint onto the page."""
        for warp in reversed(self._warps):
            points = warp(points)
        return points

    @contextmanager
    def joint(
        self, bone: str, degrees: Range, size: Range = (1, 1), shift: complex = 0
    ) -> Iterator[None]:
        """Turn (clockwise) and scale what is drawn inside by random amounts.

        A `bone` of one point is a hinge. With two, the turn about the first grows from nothing
        there to all of it at the second, so that a neck or a tail bends and stays attached.
        """
        pivot, *end = curves.controls(bone)
        turn = np.log(self.rng.uniform(*size)) + 1j * np.radians(self.rng.uniform(*degrees))

        def warp(points: Points) -> Points:
            arm = points - pivot
            share = _smoothstep((arm / (end[0] - pivot)).real) if end else 1
            return np.asarray(pivot + shift + arm * np.exp(turn * share))

        self._warps.append(warp)
        yield
        self._warps.pop()

    @contextmanager
    def part(
        self,
        path: str,
        tone: int = WASH,
        *,
        joined: bool = False,
        width: float = 1.35,
        tufts: float = 1.7,
    ) -> Iterator[None]:
        """A shaded, outlined piece of the body that clips what is drawn inside it.

        A `joined` part is left open between its first and last points, and blends in there.
        """
        curve = curves.spline(path, not joined)
        outline = self.place(curves.tufted(curve, tufts, self.rng))
        normals = curves.outward(outline)
        shadow = (normals * _TOWARDS_SHADOW.conjugate()).real
        run = np.arange(len(outline))
        inked = _smoothstep(np.minimum(run, run[::-1]) / 9) if joined else np.ones(len(run))
        reach = min(4.5, len(outline) / 36)
        lit = outline - (_TOWARDS_SHADOW * reach + normals * 0.3) * inked
        if joined:
            # The light carries on across the seam, which would otherwise show as a crease.
            ends = outline[[-1, 0]]
            across = curves.outward(np.concatenate([outline, [ends.mean()], outline[:1]]))[-2]
            lit = np.concatenate([lit, ends + 6 * across])
        patch = Patch(outline, tone, lit, joined, [])
        self.marks.append(patch)

        outer = self.marks, self._ground
        self.marks, self._ground = patch.marks, tone
        yield
        if len(outline) > _SMALL_PART and tone >= GREY:
            self._feather_edge(outline, normals, shadow * inked, reach)
        self.marks, self._ground = outer

        pressure = 1 + 0.4 * shadow + 0.2 * np.sin(run * 0.23 + self.rng.uniform(0, 7))
        widths = width * self._weight * pressure * inked * np.where(curve.fur, 0.75, 1)
        self.marks.append(Fill(curves.mitred(outline, widths), INK))

    def _feather_edge(self, outline: Points, normals: Points, shadow: Floats, reach: float) -> None:
        """Flick the brush inwards from the contour where it turns away from the light."""
        span = np.arange(9)
        roots = np.arange(self.rng.integers(3), len(outline) - len(span), 3)
        index = roots[:, None] + span
        # Around a tight turn or a tuft the flicks would cross each other.
        steady = (normals[index[:, 1:]] * normals[index[:, :-1]].conj()).real.min(axis=1) > 0.96
        index = index[steady & (shadow[index].min(axis=1) > 0.05)]
        t = span / span[-1]
        strength = shadow[index[:, 4:5]] ** 0.5 * self.rng.uniform(0.8, 1.1, (len(index), 1))
        lines = outline[index] - normals[index] * reach * strength * t**1.3
        self.marks.append(Fill(curves.ribbons(lines, 1.5 * strength * (1 - t)), INK))

    def shape(self, path: str, tone: int = INK, width: float = 0, tufts: float = 1.7) -> None:
        """A flat closed shape, outlined if `width` is given."""
        outline = self.place(curves.tufted(curves.spline(path, True), tufts, self.rng))
        self.marks.append(Fill(outline[None], tone))
        if width:
            self.marks.append(Fill(curves.mitred(outline, np.full(len(outline), width)), INK))

    def line(self, paths: str, width: float = 1.0, tone: int | None = None) -> None:
        """One stroke along each path of a bundle."""
        self.strokes(curves.bundle(paths), width, tone)

    def strokes(self, lines: Points, width: float | Floats, tone: int | None = None) -> None:
        """Strokes that swell and taper, by default in a tone that shows on the current part."""
        t = np.linspace(0, 1, lines.shape[1])
        swell = np.abs(np.sin(np.pi * t**0.85)) ** 0.8
        if tone is None:
            tone = INK if self._ground >= GREY else LIGHT
        self.marks.append(Fill(curves.ribbons(self.place(lines), width * swell), tone))

    def discs(self, centres: Points, radii: float | Floats, tone: int = INK) -> None:
        rims = centres[:, None] + np.reshape(radii, (-1, 1)) * _CIRCLE
        self.marks.append(Fill(self.place(rims), tone))

    def hatch(
        self,
        guides: str,
        lanes: int,
        dashes: int = 1,
        width: Range = (0.5, 1.0),
        tone: int | None = None,
        *,
        stray: float = 0.35,
    ) -> None:
        """Strokes that flow between guide paths, their `width` graded from first guide to last.

        Each lane is broken into `dashes`, and a stroke wanders by `stray` of a lane.
        """
        lanes = max(2, round(lanes * self._density))
        lane, dash = np.divmod(np.arange(lanes * dashes)[:, None], dashes)
        slip, lean, early, late, press = self.rng.uniform(-1, 1, (5, len(lane), 1))
        t = np.linspace(0, 1, 8 if dashes > 2 else 14)
        stagger = (lane % 2 - 0.5) * 0.45 * (dashes > 1)
        start = np.maximum((dash + stagger + 0.07 + 0.13 * early) / dashes, 0)
        stop = np.minimum((dash + stagger + 0.93 + 0.13 * late) / dashes, 1)
        across = (lane + stray * (0.5 * slip + lean * (t - 0.5))) / (lanes - 1)
        lines = curves.between(curves.bundle(guides), across, start + (stop - start) * t)
        widths = (width[0] + (width[1] - width[0]) * lane / (lanes - 1)) * (1 + 0.2 * press)
        self.strokes(lines, widths, tone)


def _smoothstep(x: Floats) -> Floats:
    x = np.minimum(np.maximum(x, 0), 1)
    return np.asarray(x * x * (3 - 2 * x))


def _build(rng: np.random.Generator) -> Callable[[Points], Points]:
    """One individual's frame: the length and depth of its trunk, its lean, the arch of its back."""
    length, depth, lean, arch = rng.uniform(-1, 1, 4) * (5, 5, 0.07, 3)

    def warp(points: Points) -> Points:
        x, y = points.real, points.imag
        stretch = length * np.tanh((x - 42) / 22) + 1j * depth * np.tanh((y - 62) / 22)
        return np.asarray(points + stretch + lean * y + 1j * arch * np.exp(-(((x - 40) / 24) ** 2)))

    return warp
