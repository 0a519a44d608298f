"""The whale's tail is the elephant's trunk, its flipper the tusk, and its face the ear."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import LIGHT, WASH, WHITE

EYE = "45,38"
NECK = False


def draw(pen: Pen) -> None:
    hide = pen.pick(LIGHT, LIGHT, WASH)
    body = (
        "1,39 3,26 12,16 25,13 35,15.5! 43,16 52,20 60,29 66,41 75,48 83,44 86,34 86,25! 80,21 "
        "77,12! 84,13 89,17! 94,12 101,11! 99,20 93,25! 94,35 92,49 83,59 70,62 57,61 45,65 35,66! "
        "27,71 15,66 5,54"
    )
    with pen.part(body, hide):
        pen.hatch("40,17 49,19 58,28|40,26 48,27 56,34", 4, 2, (1, 0.4))
        pen.hatch("33,21 22,16 10,20|32,36 18,36 4,38", 7, 1, (0.7, 0.4))
        rings = "62,35 59,42 59,52|75,48 76,54 75,61|85,39 89,40 93,42|86,29 89,29 93,29"
        pen.hatch(rings, 13, 1, (0.8, 0.7))
        pen.hatch("87,24 83,19 80,14|92,24 96,18 98,13", 5, 1, (0.6, 0.6))
        pen.shape("-2,44! 12,49 25,50 37,46! 37,57 33,74! -2,76!", WHITE)
        pen.hatch("35,51 20,54 5,50|33,64 24,67 14,62", 5, 1, (0.7, 0.9))
        pen.hatch("38,52 44,52 50,50|35,65 44,64 54,59", 5, 1, (0.5, 0.9))
        pen.line("1,44 12,49 25,50 37,45", 2)
        pen.line("35,16 37,24 35,35 37,46 37,57 34,68", 1.5)
    tusk = "48,55 55,67 67,74 82,72! 69,68 61,61 56,52"
    with pen.joint("50,54", (-6, 6)), pen.part(tusk, WHITE, joined=True):
        pen.line("53,58 59,66 68,71", 0.6)
