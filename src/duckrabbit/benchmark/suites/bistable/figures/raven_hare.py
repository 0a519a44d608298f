"""The raven's beak is the hare's ears."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WHITE

EYE = "66,27"
NECK = True


def draw(pen: Pen) -> None:
    horn = pen.pick(GREY, GREY, LIGHT)
    with pen.joint("50,35", (-7, -1)), pen.part("52,28 30,27 4,30! 16,37 32,40 52,41", horn):
        pen.shape("52,27! 32,29 14,31! 30,34 52,35!")
        pen.hatch("48,37 30,36 12,33|48,40 30,38 14,35", 3, 1, (0.5, 0.8))
    head = (
        "40,83!< 44,68< 46,55< 47,44 44,32 45,19 53,12 65,10 77,13 87,21 94,30 99,37 97,43 "
        "90,49 83,52 81,60 86,71 94,83!"
    )
    with pen.part(head, DARK, joined=True, tufts=2.6):
        pen.hatch("49,19 62,12 78,15 94,33|52,24 62,19 76,20 88,33", 6, 3, (0.9, 0.4))
        pen.hatch("50,35 62,39 74,39 86,37|52,47 64,53 78,50 91,45", 7, 3, (0.35, 0.7))
        pen.hatch("51,52 49,67 44,83|64,56 65,69 66,83|78,55 81,68 91,83", 11, 3, (0.8, 0.5))
        pen.line("98,37 95,36.5 92.5,34|97,39.5 94,43 88,43", 1.3, WHITE)
    beak = "53,15 38,11 22,11 9,15 0,22! 14,22 30,25 53,31"
    with pen.joint("50,25", (-2, 4)), pen.part(beak, horn, joined=True):
        pen.hatch("46,15 28,13 8,18|48,28 30,23 8,21", 5, 1, (0.4, 1.0))
        pen.shape("9,12! 11,18 9,25! -3,25!")
        pen.shape("56,11! 46,13! 35,15! 42,17! 33,19! 43,21! 38,23! 48,26! 46,29! 56,34!", DARK)
    pen.line("94,41 100,42 105,46|93,43 98,47 101,53", 0.45)
