"""Splines and the outlines of brush strokes. A point is the complex number x + yj.

A path is written as control points, "10,20 14,28 30,31", and the spline passes through each. A
point may end in "!" to make it a corner, and in ">" or "<" to grow tufts between it and the next
point, lying along or against the direction of travel. "|" separates the paths of a bundle.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]

_STEP = 1.1
_BUNDLE_SAMPLES = 32


class Spline(NamedTuple):
    points: Points
    fur: Floats
    """For each point: 1 or -1 where tufts lie along or against the path, else 0."""


def unit(vectors: Points) -> Points:
    return np.asarray(vectors / (np.abs(vectors) + 1e-9))


@cache
def controls(path: str) -> Points:
    return np.array([complex(*map(float, word.rstrip("!<>").split(","))) for word in path.split()])


@cache
def spline(path: str, closed: bool = False) -> Spline:
    """Sample a path. A closed one repeats its first point at the end."""
    words, knots = path.split(), controls(path)
    ahead, behind = np.roll(knots, -1) - knots, knots - np.roll(knots, 1)
    heading = unit(unit(ahead) + unit(behind))
    corner = np.array(["!" in word for word in words])
    if not closed:
        corner[[0, -1]] = True
    pieces, fur = [], []
    for i in range(len(knots) - (not closed)):
        j, length = (i + 1) % len(knots), abs(ahead[i])
        leave, arrive = heading[i] * length, heading[j] * length
        # A corner has no heading of its own, so it takes the one that makes the piece a parabola.
        if corner[i]:
            leave = ahead[i] if corner[j] else 2 * ahead[i] - arrive
        if corner[j]:
            arrive = 2 * ahead[i] - leave
        t = np.linspace(0, 1, max(3, round(length / _STEP)), endpoint=False)
        ease = t * t * (3 - 2 * t)
        pieces.append(knots[i] + ahead[i] * ease + t * (1 - t) * (leave * (1 - t) - arrive * t))
        fur += [float((">" in words[i]) - ("<" in words[i]))] * len(t)
    return Spline(np.concatenate([*pieces, [knots[0 if closed else -1]]]), np.array([*fur, 0.0]))


@cache
def bundle(paths: str) -> Points:
    """One row for each path, all with the same number of evenly spaced points."""
    rows = []
    for path in paths.split("|"):
        points = spline(path).points
        run = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
        rows.append(np.interp(np.linspace(0, run[-1], _BUNDLE_SAMPLES), run, points))
    return np.array(rows)


def between(guides: Points, across: Floats, along: Floats) -> Points:
    """Look up points on the surface that a bundle spans. Both coordinates run from 0 to 1."""
    rows, columns = guides.shape
    u, t = across * (rows - 1), along * (columns - 1)
    i = np.minimum(np.maximum(u.astype(int), 0), rows - 2)
    j = np.minimum(np.maximum(t.astype(int), 0), columns - 2)
    u, t = u - i, t - j
    near = guides[i, j] * (1 - t) + guides[i, j + 1] * t
    far = guides[i + 1, j] * (1 - t) + guides[i + 1, j + 1] * t
    return np.asarray(near * (1 - u) + far * u)


def tangents(lines: Points) -> Points:
    """Unit directions along the last axis."""
    padded = np.concatenate([lines[..., :1], lines, lines[..., -1:]], axis=-1)
    return unit(padded[..., 2:] - padded[..., :-2])


def outward(outline: Points) -> Points:
    """Unit normals that point out of a shape, whichever way round it was written."""
    area = (outline[:-1].conj() * outline[1:]).imag.sum() + (outline[-1].conj() * outline[0]).imag
    return tangents(outline) * (-1j if area > 0 else 1j)


def tufted(curve: Spline, depth: float, rng: np.random.Generator) -> Points:
    """Push the furry stretches of an outline out into a saw of uneven, swept tufts."""
    points, fur = curve
    if not fur.any():
        return points
    lengths = rng.integers(4, 8, len(points) // 3 + 1)
    tuft = np.repeat(np.arange(len(lengths)), lengths)[: len(points)]
    rise = (np.arange(len(points)) - (np.cumsum(lengths) - lengths)[tuft]) / (lengths[tuft] - 1)
    rise = np.where(fur > 0, rise, 1 - rise) ** 1.6 * rng.uniform(0.6, 1.2, len(lengths))[tuft]
    sweep = outward(points) * np.abs(fur) * (rise - 0.25) + tangents(points) * fur * rise * 1.3
    return np.asarray(points + depth * sweep)


def ribbons(lines: Points, widths: Floats) -> Points:
    """The polygon that a brush of varying width leaves along each line."""
    side = tangents(lines) * 0.5j * widths
    return np.concatenate([lines + side, (lines - side)[..., ::-1]], axis=-1)


def mitred(line: Points, widths: Floats) -> list[Points]:
    """Like `ribbons` for one line with corners, in pieces so that no polygon crosses itself."""
    steps = unit(line[1:] - line[:-1])
    before, after = np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]])
    straightness = (before * after.conj()).real
    side = (before + after) / np.maximum(1 + straightness, 0.3) * 0.5j * widths
    left, right = line + side, line - side
    cuts = [0, *np.flatnonzero(straightness[1:-1] < 0.6) + 1, len(line) - 1]
    return [np.concatenate([left[a : b + 1], right[a : b + 1][::-1]]) for a, b in pairwise(cuts)]
