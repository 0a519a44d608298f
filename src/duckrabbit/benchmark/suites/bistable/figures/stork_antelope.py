"""The stork's bill is the antelope's horns, and they share a long neck."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import GREY, LIGHT, WASH, WHITE

EYE = "71,24"
NECK = True


def draw(pen: Pen) -> None:
    horn = pen.pick(GREY, LIGHT)
    with (
        pen.joint("59,26", (-3, 0)),
        pen.part("62,22 42,22 22,22 1,20! 21,26 42,30 60,33", horn),
    ):
        pen.hatch("55,22 54,27 55,32|20,21 19,24 20,27", 11, 1, (1.3, 0.7), stray=0.1)
    head = (
        "48,86!< 57,73< 62,59 62,46 59,37 56,27 58,17 65,11 74,11 82,15 89,22 94,28 97,34 94,39 "
        "88,40 81,42 77,49 77,61 81,74> 89,86!"
    )
    with pen.part(head, pen.pick(WHITE, WASH), joined=True):
        pen.hatch("61,15 73,11 84,18 95,30|63,17 74,15 83,22 91,31", 4, 2, (1.0, 0.6))
        pen.line("77,27 82,30.5 87,32.5", 1.6)
        pen.hatch("60,32 69,35 79,34|63,40 73,42 88,39", 4, 2, (0.35, 0.8))
        pen.hatch("64,44 63,63 52,85|69,46 69,65 68,85|75,47 76,63 86,85", 8, 3, (0.4, 0.9))
        pen.shape("92.5,30! 98,29! 97.5,34.5! 94,33")
        pen.line("96,36 92,37 87,35.5", 1.0)
    upper = "63,13! 44,10 22,9 -1,7! 21,14 42,18 58,24! 61,19"
    with pen.joint("59,19", (-1, 2)), pen.part(upper, horn):
        pen.hatch("57,11 55,17 55,23|20,8 19,11 20,15", 11, 1, (1.3, 0.7), stray=0.1)
