"""The parrot's hooked beak is the ram's horn, and its feathers are the ram's fleece."""

from duckrabbit.benchmark.suites.drawn.features import feathers
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import GREY, LIGHT, WASH, WHITE

EYE = "56,28"
NECK = True


def draw(pen: Pen) -> None:
    head = (
        "29,84! 34,69< 37,56 33,40 34,18 43,9< 55,7< 67,11 76,20 84,30 90,38 89,45 84,50 76,52 "
        "72,56> 74,67> 82,84!"
    )
    with pen.part(head, pen.pick(WASH, WASH, LIGHT), joined=True):
        pen.hatch("44,11 57,8 72,17 86,34|47,16 58,15 70,22 81,36", 5, 3, (1.0, 0.45))
        feathers(pen, "39,50 37,66 32,84|70,52 72,66 79,84", 7, 4, 5.8, shaft=0)
        pen.hatch("46,37 57,40 70,36|44,48 58,52 79,49", 6, 2, (0.35, 0.8))
        pen.line("89,39.5 86,39 83,36|88,44 84,45.5 77,44", 1.5)
    with pen.part("41,34! 31,36 20,43! 24,50 32,53 40,50! 43,42", GREY):
        pen.shape("42,32! 42,38! 32,42 20,46! 18,34!")
        pen.hatch("39,41 40,46 38,52|25,45 26,48 28,52", 4, 1, (0.8, 0.8))
    beak = "45,14! 33,10 19,14 9,25 6,40 11,54 23,63! 18,52 20,42 29,36 42,35! 45,25"
    with pen.joint("40,26", (-3, 3)), pen.part(beak, WHITE):
        ridges = "42,12 41,24 39,36|22,12 24,25 29,37|4,32 13,37 21,41|10,54 14,53 19,51"
        pen.hatch(ridges, 14, 1, (1.2, 0.7), stray=0.12)
