"""A deep-bodied fish with fanned fins."""

from duckrabbit.benchmark.suites.drawn.features import feathers, profile_eye, spots
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, LIGHT, WASH


def draw(pen: Pen) -> None:
    with pen.joint("50,52", (-22, 10)):
        _swimming_level(pen)


def _swimming_level(pen: Pen) -> None:
    fin = pen.pick(WASH, LIGHT, DARK)
    forked = "28,46 19,37 9,28 -1,25! 2,38 8,52! 2,66 -1,79! 10,75 20,66 28,58"
    fanned = "28,46 19,36 8,27! 2,35 1,44 2,52 1,60 2,69 8,77! 19,68 28,58"
    with pen.joint("28,52 12,52", (-22, 22), (0.85, 1.15)), pen.part(pen.pick(forked, fanned), fin):
        pen.hatch(
            "27,48 13,35 0,26|27,52 15,52 2,52|27,56 13,68 0,78", 13, 1, (1.2, 1.2), stray=0.15
        )
    with (
        pen.joint("54,30", (-6, 5), (0.88, 1.12)),
        pen.part("72,29 63,15 48,7!> 40,13> 32,22> 25,33! 34,42", fin),
    ):
        pen.hatch(
            "70,29 62,17 48,7|52,30 45,21 37,15|36,40 31,35 25,32",
            10,
            1,
            (1.3, 0.9),
            stray=0.15,
        )
    with pen.joint("42,70", (-10, 10)), pen.part("48,72 39,82 27,86! 28,75 32,62", fin):
        pen.hatch("46,72 38,80 28,85|34,64 31,69 29,74", 5, 1, (1, 0.9))
    with pen.joint("65,76", (-16, 12)), pen.part("71,74 65,87 53,95! 54,85 58,74", fin):
        pen.hatch("69,76 63,86 54,94|60,76 57,81 55,87", 4, 1, (1, 0.9))
    body = (
        "22,46! 32,40 44,29 59,24 75,27 88,37 96,47 100,50 99,53 "
        "93,55! 98,58 96,61 88,68 75,77 59,80 44,75 32,64 22,58!"
    )
    with pen.part(body):
        flank = "74,25 50,24 20,44|80,52 50,52 20,52|74,79 50,80 20,60"
        pattern = pen.pick(0, 0, 1, 2)
        if pattern == 0:
            feathers(pen, flank, 8, 8, 7, pen.pick(WASH, LIGHT), shaft=0.7)
        else:
            pen.hatch("76,26 50,27 22,47|76,52 50,52 22,52|76,78 50,77 22,57", 13, 5, (0.9, 0.6))
            if pattern == 1:
                pen.hatch("32,34 29,52 32,70|64,18 57,52 64,86", 4, 1, (3.5, 6), stray=0.2)
            else:
                spots(pen, "68,28 48,32 28,48|68,70 48,68 28,56", 4, 5, (1.3, 2.7))
        pen.shape("77,24! 71,38 69,52 71,66 78,80! 106,70! 106,30!", WASH, 1.6)
        pen.hatch("78,29 72,52 79,76|82,33 77,52 84,70", 3, 1, (1.6, 0.5))
        pen.line("94,55 90,55.5 87,58|95,48 94,51 95,54", 1.1)
    with pen.joint("69,59", (-24, 16)), pen.part("69,56 59,55 47,59! 50,67 57,71 69,62", fin):
        pen.hatch("68,57 58,57 48,60|68,61 62,66 56,70", 5, 1, (0.9, 0.9))
    profile_eye(pen, "85.5,45 100,52", pen.rng.uniform(2.8, 3.5), lidded=False)
