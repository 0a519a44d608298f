"""A stocky zebra with an upright mane."""

from duckrabbit.benchmark.suites.drawn.features import leg, profile_eye
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH


def draw(pen: Pen) -> None:
    bold = pen.rng.uniform(0.8, 1.15)
    hind = "10,52 13,63 14,71 11,78 12,86 12,93 13,99! 22,99! 19,93 18,87 19,79 25,72 32,63 34,54"
    fore = "52,56 54,68 56,78 56,86 56,93 57,99! 66,99! 63,93 62,87 63,79 65,69 68,57"

    def striped_leg(path: str, x: int, tone: int, swing: tuple[int, int], behind: complex) -> None:
        with leg(pen, path, tone, swing, behind):
            rungs = (
                f"{x - 4},61 {x + 6},62 {x + 18},66|"
                f"{x - 4},76 {x + 3},77 {x + 11},77|{x - 3},90 {x + 3},91 {x + 9},90"
            )
            pen.hatch(rungs, 7, 1, (2.6 * bold, 1.5 * bold), INK)
            pen.shape(f"{x - 4},95! {x + 12},93! {x + 12},101! {x - 4},101!")

    striped_leg(hind, 13, GREY, (-15, -2), 10 - 1j)
    striped_leg(fore, 56, GREY, (-20, 0), 6 - 1.5j)
    with pen.joint("12,46 4,60", (-4, 18)):
        pen.shape("14,42! 6,48 3,62! 6,62! 8,52 13,48!", WASH, 1.1)
        pen.shape("3,59!> 7,67> 3,80!< -1,68<")
    with pen.part("56,36 44,39 32,38 20,38 11,44 9,54 14,65 28,70 42,73 56,72 68,66 73,55 70,42"):
        flank = (
            "6,56 16,55 26,62|12,37 25,48 31,68|"
            "36,33 40,53 39,76|52,32 51,52 49,76|60,36 60,52 58,66"
        )
        pen.hatch(flank, 11, 1, (3.3 * bold, 3.1 * bold), stray=0.25)
        pen.line("60,52 66,56 75,54|61,59 66,62 73,60", 2.4 * bold)
    striped_leg(hind, 13, WASH, (-4, 9), 0)
    striped_leg(fore, 56, WASH, (-6, 10), 0)
    with pen.joint("60,46 70,28", (-9, 13), (0.98, 1.1)):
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
                "49,37 59,47 74,51|58,24 66,33 77,38|68,12 70,22 78,30",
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
