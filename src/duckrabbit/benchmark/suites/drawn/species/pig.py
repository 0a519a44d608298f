"""A plump pig with a curly tail."""

from duckrabbit.benchmark.suites.drawn.features import fur_markings, leg, profile_eye
from duckrabbit.benchmark.suites.drawn.pen import Pen, Range
from duckrabbit.benchmark.suites.drawn.raster import GREY, LIGHT, WASH


def draw(pen: Pen) -> None:
    hind = "9,54 12,67 15,75 14,82 16,91! 25,91! 24,84 26,77 33,69 36,58"
    fore = "52,60 54,72 57,80 57,85 58,91! 67,91! 66,84 67,76 70,63"

    def trotter(path: str, x: int, tone: int, swing: Range, behind: complex) -> None:
        with leg(pen, path, tone, swing, behind):
            pen.hatch(
                f"{x - 3},64 {x},72 {x + 1},82|{x + 9},66 {x + 8},73 {x + 6},80", 4, 1, (1, 0.4)
            )
            pen.shape(f"{x - 3},87! {x + 12},85! {x + 12},93! {x - 3},93!")
            pen.line(f"{x + 5},85 {x + 5.5},88 {x + 6},93", 1.0, WASH)

    trotter(hind, 16, GREY, (-16, -2), 10 - 1j)
    trotter(fore, 58, GREY, (-20, -2), 8 - 1.5j)
    with pen.joint("11,40", (-15, 25)):
        pen.line("15,44 8,41 3,36 3,29 8,27 10,32|5,27.3 9,28 10,32 6,36 1,35 -2,30", 2.3)
    with pen.part("68,30 54,24 38,23 22,27 11,37 7,52 12,66 26,74 42,78 58,76 72,70 78,52"):
        fur_markings(pen, "12,34 32,26 52,27|14,48 34,51 52,52")
        pen.hatch("56,37 38,35 24,40 17,52|62,27 36,24 15,33 9,54", 5, 3, (0.45, 1.3))
        pen.hatch("28,58 44,64 60,60|24,72 44,77 62,74", 6, 2, (0.4, 1.3))
        pen.line("28,44 35,51 35.5,61|54,42 50.5,51 52,62", 0.9)
    trotter(hind, 16, WASH, (-5, 10), 0)
    trotter(fore, 58, WASH, (-6, 10), 0)
    with pen.joint("68,50", (-16, 14), (0.94, 1.12)):
        with pen.joint("78,33", (-10, 18)), pen.part("72,32 78,22 90,18! 89,28 83,38", GREY):
            pen.shape("79,32! 82,25 87,22! 86,29")
        with pen.part(
            "58,30 69,28 79,32 86,41 92,46 99,47! 100,60! 93,62 88,67 78,71 66,69 58,60",
            joined=True,
        ):
            pen.hatch("72,54 73,60 80,64|62,52 64,63 76,69", 4, 1, (0.5, 1.0))
            pen.line("96,60 89,61 84,59 82,55|80,56 82,54.3 85,54", 1.2)
            pen.line("88,44 87,47 88,51|92,46 91,49 92,53|76,39 80,38.5 83,41", 0.8)
        with pen.part("99,45.5 103,48 104,55 101,61 97,59 95.5,51", LIGHT, width=1.2):
            pen.line("98.3,50 98.4,53 99.2,56.5|101.4,49.5 101.8,52.5 101.8,56", 1.8)
        with pen.joint("68,35", (-14, 12), (0.95, 1.15)):
            if pen.chance(0.5):
                with pen.part("61,40 58,31 61,22 70,16! 74,24 75,36", joined=True):
                    pen.shape("65,35! 63,29 69,20! 71,26 70,32")
                    pen.line("67,34 66.5,29 68,24", 0.6, WASH)
            else:
                with pen.part("60,38 61,28 68,21 77,19 87,25! 81,31 75,37 68,42", joined=True):
                    pen.shape("66,35! 69,27 76,24 84,25.5! 76,31")
                    pen.line("68,33 72,28.5 78,26.5", 0.6, WASH)
        profile_eye(pen, "79.5,45 101,53", 2.1)
