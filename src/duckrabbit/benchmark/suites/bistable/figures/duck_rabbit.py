"""The duck's bill is the rabbit's ears, and the back of its head is the rabbit's face."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import LIGHT, WASH, WHITE

EYE = "69,27"
NECK = True


def draw(pen: Pen) -> None:
    with (
        pen.joint("50,37", (-5, 2)),
        pen.part("52,29 36,30 21,29 9,29 4,32 8,38 20,42 36,42 53,45", LIGHT),
    ):
        pen.shape("52,28! 30,28! 13,32! 30,35 52,37!")
        pen.hatch("48,39 30,37 9,34|48,43 30,41 12,38", 4, 1, (0.5, 0.9))
    head = (
        "44,80! 51,68 54,57 51,48 46,41 44,31 47,20 55,12 66,9 78,12 88,19 95,28 99,35 98,41 "
        "95,47 89,52> 81,55 79,61 82,70 89,80!"
    )
    with pen.part(head, pen.pick(WASH, WASH, LIGHT), joined=True):
        pen.hatch("50,20 61,11 78,13 95,29|53,26 61,19 75,18 90,31", 7, 3, (1.2, 0.45))
        pen.hatch("49,34 59,37 72,40 85,37|51,47 62,54 78,54 93,47", 9, 3, (0.35, 1.15))
        pen.hatch("56,55 54,67 47,80|66,57 66,68 65,80|78,57 79,68 86,80", 13, 2, (0.9, 0.6))
        pen.shape("94,32.5! 100,32! 98.5,38.5!")
        pen.line("98,38 95,42.5 89,43.5", 1.2)
    bill = "51,15 43,18 32,16 20,11 9,9 2,11 1,15 6,20 17,25 33,29 53,34"
    with pen.joint("50,28", (-3, 4)), pen.part(bill, WHITE, joined=True):
        pen.hatch("46,21 30,18 7,11|49,31 30,27 6,18", 6, 2, (0.35, 0.8))
        pen.line("40,22 36,21.5 32,20", 1.9)
        pen.line("50,17 48,24 52,32", 0.8)
    pen.line("93,40 86,40 80,43|92,42 87,45 83,50", 0.5)
