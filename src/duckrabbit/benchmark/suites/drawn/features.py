"""Anatomy and markings that several species share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from duckrabbit.benchmark.suites.drawn import curves
from duckrabbit.benchmark.suites.drawn.pen import Pen, Range
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, WASH, WHITE, Fill

_ALMOND = "-1.55,-.1! -.7,-.95 .5,-.95 1.5,.4! .4,1 -.8,.8"


def profile_eye(pen: Pen, eye_and_nose: str, radius: float, *, lidded: bool = True) -> None:
    """The one eye of a head seen from the side. It looks towards the nose."""
    points = curves.controls(eye_and_nose)
    if lidded:
        almond = curves.spline(_ALMOND, True).points[None] * radius
        pen.marks.append(Fill(pen.place(points[0] + almond * 1.35), WHITE))
        pen.marks.append(Fill(pen.place(points[0] + almond), INK))
    else:
        pen.discs(points[:1], radius * 1.45 + 0.5)
        pen.discs(points[:1], radius * 1.45, WHITE)
    _pupils(pen, points[:1], radius * (0.9 if lidded else 1))
    pen.nose = complex(pen.place(points)[1])


def facing_eyes(pen: Pen, centres: str, radius: float) -> None:
    """The pupils of a face that looks at the viewer, the one on the viewer's left first."""
    _pupils(pen, curves.controls(centres), radius)


def _pupils(pen: Pen, centres: curves.Points, radius: float) -> None:
    pen.discs(centres, radius)
    # The glint keeps clear of the centre, which is the landmark and has to be dark.
    pen.discs(centres + radius * (0.36 - 0.48j), radius * 0.25, WHITE)
    pen.eyes += pen.place(centres).tolist()


@contextmanager
def leg(
    pen: Pen, path: str, tone: int = WASH, swing: Range = (-9, 9), behind: complex = 0
) -> Iterator[None]:
    """A limb that swings from between its outline's ends, moved by `behind` if on the far side."""
    points = curves.controls(path)
    hip = (points[0] + points[-1]) / 2
    bone = f"{hip.real},{hip.imag} {hip.real},{(hip.imag + points.imag.max()) / 2}"
    with pen.joint(bone, swing, shift=behind), pen.part(path, tone, joined=True):
        yield


def feathers(
    pen: Pen,
    guides: str,
    lanes: int,
    rows: int,
    width: float,
    tone: int = WASH,
    *,
    pointed: bool = False,
    shaft: float = 0.5,
) -> None:
    """Overlapping feathers or scales that grow along the guides, the roots' row lying on top."""
    t = np.sin(np.linspace(0, np.pi / 2, 11 if rows > 1 else 22))
    vane = (1 - t ** (2.6 if pointed else 5)) ** (0.9 if pointed else 0.5) * (0.6 + 0.55 * t)
    row, lane = np.divmod(np.arange(rows * lanes)[::-1, None], lanes)
    slip, reach = pen.rng.uniform(-1, 1, (2, len(row), 1))
    across = (lane + 0.1 * slip + (row % 2 - 0.5) * 0.5 * (rows > 1)) / (lanes - 1)
    start = np.maximum(row - 0.45, 0) / rows
    stop = (row + 0.95 + 0.05 * reach) / rows
    lines = pen.place(curves.between(curves.bundle(guides), across, start + (stop - start) * t))
    tips = curves.tangents(lines) * t**4 * (1.5 if pointed else 0.9)
    border = (1.6 if rows > 1 else 2.1) * np.minimum(2.5 * t, 1)
    edges = curves.ribbons(lines + tips, vane * width + vane**0.3 * border)
    vanes = curves.ribbons(lines, vane * width)
    quills = lines[:, (t > 0.15) & (t < 0.9)]
    shafts = curves.ribbons(quills, shaft * np.sin(np.linspace(0, np.pi, quills.shape[1])))
    edge = INK if tone >= GREY else WASH
    # Dark feathers in several rows would merge without a light rim.
    rim = GREY if tone < GREY and rows > 1 else INK
    for i in range(len(lines)):
        one = slice(i, i + 1)
        pen.marks += [Fill(edges[one], rim), Fill(vanes[one], tone)]
        if shaft:
            pen.marks.append(Fill(shafts[one], edge))


def wing(pen: Pen, path: str, guides: str, lanes: int, rows: int, width: float, tone: int) -> None:
    """A folded wing, whose coverts grow from the shoulder and lie over its flight feathers."""
    with pen.part(path, tone):
        feathers(pen, guides, lanes, rows, width, tone, shaft=0.7)


def spots(pen: Pen, guides: str, lanes: int, rows: int, radius: Range, tone: int = INK) -> None:
    """Uneven blotches scattered over the surface between the guides."""
    row, lane = np.divmod(np.arange(rows * lanes)[:, None], lanes)
    slip, slide, twist, turn = pen.rng.uniform(0, 1, (4, len(row), 1))
    centres = curves.between(
        curves.bundle(guides), (lane + 0.2 + 0.6 * slip) / lanes, (row + 0.2 + 0.6 * slide) / rows
    )
    angle = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    wobble = 1 + 0.14 * np.sin(2 * angle + 7 * twist) + 0.07 * np.sin(3 * angle + 7 * turn)
    rims = pen.rng.uniform(*radius, (len(row), 1)) * wobble * np.exp(1j * angle)
    pen.marks.append(Fill(pen.place(centres + rims), tone))


def fur_markings(pen: Pen, guides: str) -> None:
    """Leave a coat plain, or give it patches or dapples."""
    coat = pen.pick(0, 0, 1, 2)
    if coat == 1:
        spots(pen, guides, 1, 2, (6, 9), pen.pick(DARK, GREY))
    elif coat == 2:
        spots(pen, guides, 2, 5, (1.3, 2.8), INK)
