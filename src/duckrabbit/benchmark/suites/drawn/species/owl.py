"""A horned owl that looks at the viewer."""

from duckrabbit.benchmark.suites.drawn.features import facing_eyes, feathers, wing
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    plumage = pen.pick(WASH, LIGHT, GREY, DARK)
    spread = pen.pick((-4, 8), (-4, 8), (16, 34))
    with pen.joint("34,78", (-8, 14)):
        feathers(pen, "30,72 22,84 14,94|44,80 38,90 31,99", 4, 1, 6, plumage)
    with pen.joint("74,44", (-spread[1], -spread[0])):
        feathers(pen, "74,40 86,56 84,78|70,46 76,66 72,86", 3, 1, 8, DARK, pointed=True)
    with pen.part("34,34 26,48 24,66 31,82 44,90> 56,91< 68,87 78,75 82,58 79,42 72,32"):
        breast = "44,46 44,66 48,88|60,48 62,68 58,90|77,42 80,62 69,85"
        pattern = pen.pick(0, 1, 2)
        if pattern == 0:
            feathers(pen, breast, 6, 5, 6.6, shaft=1.1)
        elif pattern == 1:
            pen.hatch(breast, 9, 5, (1.8, 1.2))
        else:
            pen.hatch("42,52 60,56 80,49|42,70 60,74 80,67|44,85 56,89 72,83", 8, 4, (1.3, 1.5))
    for shift in (0j, 16 - 1j):
        with pen.joint("48,88", (-10, 10), shift=shift):
            feathers(
                pen,
                "46,87 42,91 41,97|48,88 48,93 48,99|50,87 54,91 55,97",
                3,
                1,
                3.2,
                LIGHT,
                pointed=True,
                shaft=0,
            )
    with pen.joint("34,42", spread, (0.94, 1.08)):
        feathers(
            pen,
            "22,56 17,72 15,88|43,58 40,74 27,89",
            5,
            1,
            5.4,
            pen.pick(DARK, plumage),
            pointed=True,
        )
        coverts = "28,40 20,54 18,76|35,40 32,58 24,78|42,42 44,58 31,77"
        wing(pen, "34,36 44,44 46,57 38,71 21,79! 18,62 23,45", coverts, 4, 4, 6.8, plumage)
    with pen.joint("55,40", (-20, 20), (0.9, 1.1)):
        with pen.joint("38,14", (-22, 10), (0.75, 1.05)):
            pen.shape("32,20< 27,11 25,0!> 35,6> 48,12! 42,22!")
        with pen.joint("72,14", (-10, 22), (0.75, 1.05)):
            pen.shape("78,20< 83,11 85,0!> 75,6> 62,12! 68,22!")
        with pen.part(
            "55,7 69,9 79,17 83,29 79,41> 68,48> 55,50< 42,48< 31,41 27,29 31,17 41,9", plumage
        ):
            pen.hatch("53,22 47,13 38,9|55,22 55,14 55,6|57,22 63,13 72,9", 7, 2, (1.1, 1.1))
            pen.shape(
                "55,25! 63,17 73,17 79,27 76,39 66,45 55,42! 44,45 34,39 31,27 37,17 47,17",
                WHITE,
                1.5,
            )
            pen.hatch(
                "42,24 38,21 36,19|38,30 35,30 32,30|41,35 38,38 36,40|48,36 49,40 50,43",
                9,
                1,
                (0.6, 0.6),
                INK,
            )
            pen.hatch(
                "68,24 72,21 74,19|72,30 75,30 78,30|69,35 72,38 74,40|62,36 61,40 60,43",
                9,
                1,
                (0.6, 0.6),
                INK,
            )
            pen.shape("44.5,22 51.5,29 44.5,36 37.5,29", WASH, 1.4)
            pen.shape("65.5,22 72.5,29 65.5,36 58.5,29", WASH, 1.4)
            pen.line("55,30 50,22 41,18 29,10|55,30 60,22 69,18 81,10", 3.2, INK)
            pen.shape("55,29! 58.5,35 55,45! 51.5,35")
            pen.line("55.5,32 56.3,35 55.5,40", 0.8, WHITE)
        facing_eyes(pen, "44.8,29 65.2,29", pen.rng.uniform(3.5, 4.6))
