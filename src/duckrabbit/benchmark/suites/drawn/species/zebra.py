"""A stocky zebra with an upright mane."""

from duckrabbit.benchmark.suites.drawn.features import leg, profile_eye
from duckrabbit.benchmark.suites.drawn.pen import Pen, Range
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH


def draw(pen: Pen) -> None:
    bold = pen.rng.uniform(0.8, 1.1)
    hind = "9.3,52 12,63 13,70 10,76 11,82 11,88 12,94! 22,94! 19,88 18,83 19,77 25,72 32,63 34,54"
    fore = "53,57 54,68 56,77 56,82 55.5,88 56.5,94! 66.5,94! 63.5,88 62.5,83 63.5,77 66,69 69,58"

    def striped_leg(path: str, x: int, tone: int, swing: Range, behind: complex) -> None:
        with leg(pen, path, tone, swing, behind):
            rungs = (
                f"{x - 4},61 {x + 6},62 {x + 18},66|"
                f"{x - 4},74 {x + 3},75 {x + 13},76|{x - 3},86 {x + 3},87 {x + 9},86"
            )
            pen.hatch(rungs, 6, 1, (2.6 * bold, 1.5 * bold), INK)
            pen.shape(f"{x - 4},90.5! {x + 12},88.5! {x + 12},96! {x - 4},96!")

    striped_leg(hind, 13, GREY, (-15, -2), 10 - 1j)
    striped_leg(fore, 56, GREY, (-32, -12), 3 - 1j)
    with pen.joint("12,46 4,60", (-4, 18)):
        pen.shape("14,42! 6,48 3,62! 6,62! 8,52 13,48!", WASH, 1.1)
        pen.shape("3,59!> 7,67> 3,80!< -1,68<")
    with pen.part("56,35 44,37 32,36 20,37 11,44 9,54 14,65 28,72 42,76 56,74 68,67 73,55 70,42"):
        pen.hatch("8,49 16,47 25,52|14,39 24,43 31,55", 3, 1, (2.6 * bold, 3 * bold), stray=0.2)
        flank = "26,35 34,48 35,76|34,34 40,52 41,78|42,35 46,54 47,78|50,46 51.5,60 52,77"
        pen.line(flank, 3.2 * bold)
        pen.line("53,46 55,53 59,57|60,50 63,54 69,56", 2.6 * bold)
        pen.line("66,57 69,60 74,59", 2.2 * bold)
    striped_leg(hind, 13, WASH, (-4, 9), 0)
    striped_leg(fore, 56, WASH, (-6, 10), 0)
    with pen.joint("59,43 69,26", (-6, 22), (0.98, 1.1)):
        with pen.part("46,40!< 48,28< 55,16< 65,8< 78,6!< 80,16! 60,40!", tufts=1.1):
            pen.hatch(
                "55,40 50,37 42,33|62,26 57,22 50,16|70,19 67,13 62,4|78,18 77,11 76,2",
                10,
                1,
                (2.6, 2.6),
                stray=0.1,
            )
        with pen.part("48,41 55,33 61,22 69,15 78,14 82,28 76,37 73,46 73,56", joined=True):
            pen.hatch(
                "51,35 60,44 75,49|58,24 66,33 77,38|68,12 70,22 78,30",
                6,
                1,
                (3.3 * bold, 2.8 * bold),
                stray=0.2,
            )
        with pen.joint("75,20", (-12, 8)):
            with pen.part("76,16 76,7 80,0! 83,8 81,18", DARK):
                pen.line("79,15 80,9 80,4", 0.7)
            with pen.part(
                "72,15 79,13 86,18 92,28 99,37 100,43 95,47 89,45 83,39 75,36 70,29 69,22",
                joined=True,
            ):
                pen.hatch(
                    "71,22 72,30 78,38|80,27 80,33 84,40|86,28 86,34 87,42",
                    4,
                    1,
                    (2.2 * bold, 1.7 * bold),
                )
                pen.line("77,14 85,21 92,35|82,13 89,23 95,34", 1.4)
                pen.shape("96,31! 91,37 88,47! 104,50! 104,36!", DARK)
                pen.line("95,37 96.5,38.5 96.5,41|97,44.5 93,43 90,40.5", 1.0, LIGHT)
            with (
                pen.joint("73,17", (-20, 8)),
                pen.part("70,20 66,11 67,0! 74,6 77,17", joined=True),
            ):
                pen.shape("72,17! 69,11 68.5,4! 73,9")
            profile_eye(pen, "81,24 98,40", 2.1)
