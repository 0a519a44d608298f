"""The crocodile's jaws are the donkey's ears, and its scutes are the donkey's mane."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, LIGHT, WASH, WHITE

EYE = "64,21"
NECK = True


def draw(pen: Pen) -> None:
    hide = pen.pick(LIGHT, WASH)
    scutes = (
        "54,42! 46,47! 49,50! 43,54! 47,57! 41,61! 45,64! 38,68! 42,71! 35,75! 39,78! 33,83! 52,83!"
    )
    pen.shape(scutes, DARK, 0.8)
    with pen.joint("50,33", (-7, -3)):
        teeth = "42,33! 38,27! 35,32! 31,26! 28,32! 24,26! 21,32! 17,26.5! 14,33! 10,27.5! 8,35!"
        pen.shape(teeth, WHITE, 0.8)
        with pen.part("54,28 38,31 22,31 9,32 3,35 8,40 23,43 38,43 54,45", hide):
            pen.shape("54,28! 40,30 26,31! 40,34 54,35!", DARK)
            pen.hatch("50,37 30,36 9,35|50,43 30,42 12,40", 3, 6, (0.7, 1.0))
    head = (
        "41,83! 48,66 52,50 49,32 51,18 56,10 65,7 73,12 81,21 90,29 97,36 97,45 91,50 83,49 "
        "78,51 79,63 88,83!"
    )
    with pen.part(head, hide, joined=True):
        pen.shape("91,26! 85,35 84,52! 104,54! 104,30!", WHITE)
        pen.line("56,17 60,12 66,11 72,15", 1.3)
        pen.hatch("73,14 80,21 87,27|73,22 78,27 83,33", 3, 3, (1, 0.5))
        pen.hatch("54,52 50,67 44,83|65,54 64,68 64,83|76,53 77,66 85,83", 9, 5, (1.1, 0.6))
        pen.hatch("53,31 64,34 80,35|54,44 67,48 82,46", 6, 4, (0.5, 1.2))
        pen.line("95,38 93,37.5 91,35|96,44 92,45 86,43", 1.5)
    with pen.joint("52,24", (-1, 3)):
        teeth = "44,24! 40,29! 37,23! 33,28! 30,22! 26,27! 23,20! 18,25! 16,18! 11,23! 9,15!"
        pen.shape(teeth, WHITE, 0.8)
        jaw = "55,13 44,14 30,12 16,9 8,5 2,7 2,13 15,20 34,24 55,28"
        with pen.part(jaw, hide, joined=True):
            pen.shape("54,28! 38,21 18,18! 34,25", DARK)
            pen.hatch("50,16 30,14 12,10|50,23 32,19 7,14", 4, 6, (0.7, 0.9))
            pen.line("4.5,9 7,8.5 9,10", 1.8)
