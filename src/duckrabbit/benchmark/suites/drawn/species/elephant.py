"""A walking elephant with its trunk hanging or raised."""

from duckrabbit.benchmark.suites.drawn.features import feathers, leg, profile_eye, spots
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    hide = pen.pick(WASH, WASH, LIGHT)
    hind = "8,50 10,64 11,76 10,86 9,93! 17,94.5 26,93! 24,85 25,75 30,64 33,54"
    fore = "46,52 48,66 50,77 50,86 49,93! 57,94.5 66,93! 64,85 64,75 65,64 66,52"
    shaded = pen.pick(DARK, GREY)
    for path, shift in ((hind, 12 - 2j), (fore, 9 - 2j)):
        with leg(pen, path, shaded, (-16, 3), shift):
            pen.hatch("8,74 38,78 68,74|8,88 38,92 68,88", 4, 1, (0.6, 0.6))
    with pen.joint("9,40 4,58", (-6, 16)):
        pen.shape("10,36! 4,46 2,62! 4,62! 6,50 11,44!", hide, 1.1)
        pen.shape("3,59! 5.5,65 2,73! 0,65")
    with pen.part("62,22 48,20 34,22 19,26 9,37 7,52 13,66 28,72 44,73 60,68 72,54 72,34", hide):
        pen.hatch("20,26 11,37 9,52|32,23 26,38 29,57|50,21 44,38 47,56", 10, 1, (1.4, 0.6))
        pen.hatch("28,58 39,62 52,59|25,68 38,72 52,70", 4, 1, (0.6, 1.5))
        if pen.chance(0.4):
            spots(pen, "16,30 32,25 50,24|14,52 32,54 50,52", 4, 5, (0.6, 1.4), GREY)
    for path, x in ((hind, 10), (fore, 50)):
        with leg(pen, path, hide, (-5, 10)):
            pen.hatch(
                f"{x - 2},66 {x + 5},69 {x + 14},67|{x - 1},85 {x + 5},87 {x + 12},85",
                6,
                1,
                (0.6, 0.8),
            )
            feathers(
                pen, f"{x + 5},96 {x + 5},90|{x + 13.5},96 {x + 13},89.5", 3, 1, 3.2, WHITE, shaft=0
            )
    with pen.joint("66,40", (-13, 8), (0.94, 1.1)):
        with pen.part("58,26 66,15 77,12 87,17 92,28 93,40 86,50 80,53! 75,56 66,54 58,44", hide):
            pen.hatch("72,15 83,17 89,26|72,23 78,22 84,25", 3, 1, (0.6, 0.5))
            pen.hatch("70,38 73,46 80,50|64,44 68,52 76,56", 4, 1, (0.5, 1.1))
        if pen.chance(0.45):
            trunk = (
                "90,23 94,35 98,41 102,37 102,27 99,18! "
                "106,15! 110,26 110,40 104,50 95,52 86,47 79,40"
            )
            rings = "88,40 91,37 95,33|94,53 96,48 98,42|112,38 107,37 103,35|109,20 105,22 101,23"
        else:
            trunk = "90,23 94,36 96,50 95,63 96,71 101,72! 102,78! 93,78 88,71 86,60 84,51 78,42"
            rings = "86,38 90,37 95,34|86,54 91,55 97,53|88,68 92,68 96,66|97,79 98,76 98,72"
        with pen.joint("88,38 94,56", (-12, 8)), pen.part(trunk, hide, joined=True):
            pen.hatch(rings, 11, 1, (0.8, 0.7), stray=0.15)
        with pen.joint("81,47", (-8, 10), (0.75, 1.1)):
            pen.shape("82,45! 87,53 94,57 102,57! 94,61 85,58 78,49!", WHITE, 1.1)
        pen.line("76,47 79,44 84,44|78,26.5 82,25.5 86,28|78,35 81,36.5 85,35", 0.9)
        with pen.joint("70,30", (-10, 12), (0.85, 1.12)):
            pen.shape("66,20 50,18 39,28 42,44 52,59 60,63 69,50")
            with pen.part(
                "72,22 65,14 53,12 43,17 40,28 44,38 48,46 53,52 59,59 66,53 70,44 72,36",
                hide,
                joined=True,
            ):
                pen.hatch("68,24 58,17 47,20|67,31 57,31 45,33|68,37 64,45 59,55", 9, 1, (0.8, 1.0))
                pen.line("64,20 69,29 67,42", 2.2)
        profile_eye(pen, "82,31 95,40", 1.9)
