"""The duck's bill is the rabbit's ears, and the back of its head is the rabbit's face."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import LIGHT, WASH, WHITE

EYE = "68,26"
NECK = True


def draw(pen: Pen) -> None:
    with (
        pen.joint("50,37", (-5, 1)),
        pen.part("52,28 36,29 21,27 9,27 3,30 7,36 20,41 36,41 53,44", LIGHT),
    ):
        pen.shape("52,27! 34,28 12,30.5! 30,34 52,35.5!")
        pen.hatch("48,38 30,36 8,32|48,42 30,40 11,37", 4, 1, (0.5, 0.9))
    head = (
        "43,82! 50,69 54,57 51,48 46,40 44,30 47,19 55,11 66,8 78,11 87,18 94,27 100,34 100,39 "
        "97,43! 95,47 89,51 82,54 80,61 83,71 90,82!"
    )
    with pen.part(head, pen.pick(WASH, WASH, LIGHT), joined=True):
        pen.hatch("50,19 61,10 78,12 96,30|53,25 61,18 75,17 90,31", 7, 3, (1.2, 0.45))
        pen.hatch("48,32 57,36 70,39 84,36|52,48 62,54 77,54 92,48", 9, 3, (0.3, 1.1))
        pen.hatch("56,56 53,69 46,82|66,58 66,70 66,82|79,57 80,70 87,82", 12, 3, (0.8, 0.6))
        pen.shape("96,32! 102,32! 100,38! 97.5,35.5")
        pen.line("99.5,37 97.5,42 94,43.5 89,42", 1.3)
    bill = "51,14 43,17 32,15 20,10 9,8 1,9 1,14 7,20 18,24 33,28 53,33"
    with pen.joint("50,28", (-2, 4)), pen.part(bill, WHITE, joined=True):
        pen.hatch("46,20 30,16 7,9|49,30 30,26 6,17", 6, 2, (0.35, 0.8))
        pen.line("40,21 36,20.5 32,19", 1.9)
        pen.line("50,16 48,23 52,31", 0.8)
