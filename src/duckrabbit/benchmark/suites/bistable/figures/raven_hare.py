"""The raven's beak is the hare's ears."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, WHITE

EYE = "66,27"
NECK = True


def draw(pen: Pen) -> None:
    with pen.joint("50,35", (-7, -1)), pen.part("52,28 30,27 5,29! 16,36 32,40 52,41", GREY):
        pen.shape("52,27! 14,30! 30,33 52,35!")
        pen.hatch("48,37 30,35 12,32|48,40 30,38 14,34", 3, 1, (0.5, 0.8))
    head = (
        "40,82! 45,72! 41,71! 47,63! 42,61! 48,54! 44,51! 47,44 44,32 45,19 53,12 65,10 77,13 "
        "87,21 94,30 98,37 96,43 89,49> 82,52 81,60 86,70> 94,82!"
    )
    with pen.part(head, DARK, joined=True):
        pen.hatch("49,19 62,12 78,15 94,33|52,24 62,19 76,20 88,33", 6, 3, (0.9, 0.4))
        pen.hatch("50,35 62,39 74,39 86,37|52,47 64,53 78,50 91,45", 7, 3, (0.4, 0.7))
        pen.hatch("51,52 49,66 45,81|64,56 65,68 66,81|78,55 81,67 90,81", 12, 3, (0.9, 0.5))
        pen.line("97,37 94,36.5 92,34|96,39.5 93,43 88,43", 1.3, WHITE)
    beak = "53,15 38,11 22,11 9,15 1,23! 14,22 30,25 53,31"
    with pen.joint("50,25", (-2, 4)), pen.part(beak, GREY, joined=True):
        pen.hatch("46,15 28,13 8,18|48,28 30,23 8,21", 5, 1, (0.4, 1.0))
        pen.shape("9,12! 11,18 9,25! -2,25!")
        pen.shape("56,11! 46,13! 35,15! 42,17! 33,19! 43,21! 38,23! 48,26! 46,29! 56,34!", DARK)
    pen.line("93,41 99,42 104,46|92,43 97,47 100,53", 0.45)
