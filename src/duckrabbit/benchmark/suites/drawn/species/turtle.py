"""A walking tortoise with a high, plated shell."""

import numpy as np

from duckrabbit.benchmark.suites.drawn import curves
from duckrabbit.benchmark.suites.drawn.features import feathers, leg, profile_eye, spots
from duckrabbit.benchmark.suites.drawn.pen import Pen, Range
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    skin = pen.pick(WASH, LIGHT)
    hind = "14,64 13,74 11,82 8,88! 16,90 25,89! 26,81 30,68"
    fore = "55,64 55,74 58,81 57,89! 66,90 75,88! 71,81 70,73 70,63"
    _leg(pen, hind, 10, GREY, (-16, 0), 16 - 2j)
    _leg(pen, fore, 59, GREY, (-18, 0), 9 - 3j)
    with pen.joint("10,66", (-15, 15)):
        pen.shape("12,63! 5,69 -1,71! 7,73 15,70!", skin, 1.2)
    with pen.part("12,64 24,75 44,78 64,74 78,60! 60,52!", GREY):
        pen.hatch("30,68 30,73 32,79|52,68 53,73 52,79", 4, 1, (1, 1))
    with pen.joint("70,60 84,46", (-16, 16), (0.96, 1.14), shift=-2):
        neck = "66,52 75,46 79,37 86,31 94,31.5 100,35 103,39 102,43! 97,47 89,50 85,58 79,66 68,69"
        with pen.part(neck, skin):
            pen.hatch("72,48 75,58 76,68|79,41 83,47 89,52", 6, 1, (1.1, 0.7))
            spots(pen, "80,36 85,31 93,31|81,43 84,38 91,34", 2, 3, (0.5, 1.1))
            pen.line("102,42 96,43.5 91,43 88,41|98,37 98.7,37.5 99,38.7", 1.1)
        profile_eye(pen, "91.5,37 102,40", 2.1)
    _leg(pen, hind, 10, skin, (-6, 14), 0)
    _leg(pen, fore, 59, skin, (-6, 14), 0)
    plates = (
        "8,42! 16,41! 22,50! 19,63! 3,63!",
        "19,40! 29,36! 38,42! 38,64! 22,63! 25,50!",
        "41,42! 50,35! 58,39! 56,50! 59,61! 41,64!",
        "61,40! 70,39! 77,56! 62,60! 59,50!",
        "9,39! 14,23! 26,19! 28,33! 17,38!",
        "29,18! 39,13! 50,17! 48,33! 39.5,39.5! 31,34!",
        "53,17! 66,24! 70,36! 60,37! 51,32.5!",
    )
    tone = pen.pick(WASH, LIGHT, DARK, DARK)
    with pen.joint("40,66", (-3, 3), (0.98, 1.06)):
        with pen.part(
            "5,63! 9,45 18,28 30,19 42,17 55,21 66,32 72,46 75,57! 58,65 38,68 20,67",
            WASH if tone == DARK else DARK,
        ):
            rings = pen.pick(2, 3)
            for plate in plates:
                _scute(pen, plate, tone, rings)
        with pen.part("3,61! 20,63 38,64 57,61 68,55 76,53! 79,59! 70,62 58,68 38,71 19,70 1,67!"):
            pen.hatch(
                "8,59 7,64 6,71|38,61 38,67 38,74|55,59 56,64 58,71|71,51 73,56 75,63",
                10,
                1,
                (1.3, 1.3),
                stray=0.1,
            )


def _leg(pen: Pen, path: str, x: int, tone: int, swing: Range, behind: complex) -> None:
    with leg(pen, path, tone, swing, behind):
        feathers(pen, f"{x + 1},69 {x + 1},85|{x + 14},69 {x + 12},85", 4, 3, 3.4, tone, shaft=0)
        feathers(pen, f"{x + 4},92 {x + 3},86|{x + 13},92 {x + 11},85.5", 3, 1, 2.6, WHITE, shaft=0)


def _scute(pen: Pen, path: str, tone: int, rings: int) -> None:
    """One plate of the shell, with its growth rings."""
    pen.shape(path, tone)
    rim = curves.spline(path, True).points
    sizes = np.linspace(0.8, 0.3, rings)[:, None]
    pen.strokes(rim.mean() + (rim - rim.mean()) * sizes, 1.1, LIGHT if tone == DARK else INK)
