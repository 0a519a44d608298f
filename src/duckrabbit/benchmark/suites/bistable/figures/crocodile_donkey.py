"""The crocodile's jaws are the donkey's ears, and its scutes are the donkey's mane."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import LIGHT, WASH, WHITE

EYE = "65,22"
NECK = True


def draw(pen: Pen) -> None:
    hide = pen.pick(LIGHT, WASH)
    with pen.joint("50,33", (-5, 1)):
        teeth = "42,33! 39,28! 36,33! 32,28! 29,33! 25,28! 22,33! 18,29! 15,34! 11,30! 9,35!"
        pen.shape(teeth, WHITE, 0.7)
        with pen.part("54,28 38,31 20,32 8,33 3,36 8,40 22,43 38,43 54,46", hide):
            pen.hatch("50,35 30,36 10,36|50,43 30,41 12,39", 3, 5, (0.6, 0.9))
    head = (
        "38,80! 42,73! 39,69! 45,66! 42,61! 48,58! 45,53! 51,50 49,32 51,18 57,10 66,8 75,13 83,22 "
        "91,29 97,35 97,44 91,49 83,48 77,50 78,62 87,80!"
    )
    with pen.part(head, hide, joined=True):
        pen.shape("91,26! 85,36 85,51! 104,52! 104,30!", WHITE)
        pen.hatch("57,12 69,10 87,27|74,21 79,26 83,33", 4, 3, (1, 0.5))
        pen.hatch("53,33 64,36 80,35|55,46 68,49 82,45", 5, 3, (0.4, 0.9))
        pen.hatch("52,53 50,66 43,80|63,53 63,66 63,80|75,52 76,65 84,80", 9, 4, (1.1, 0.6))
        pen.line("95,37 93,36.5 91,34.5|96,43 92,44 86,42", 1.5)
    with pen.joint("52,24", (-2, 3)):
        teeth = "46,24! 42,29! 39,23! 35,27! 32,21! 28,26! 25,19! 20,24! 17,18! 12,22! 9,16!"
        pen.shape(teeth, WHITE, 0.7)
        with pen.part("56,12 44,14 28,11 15,9 8,6 2,8 2,14 15,20 34,24 55,29", hide, joined=True):
            pen.hatch("50,17 28,13 11,11|50,25 28,21 6,14", 4, 5, (0.6, 0.9))
            pen.line("5,10 7,9.5 9,11", 1.6)
