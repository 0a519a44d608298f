"""The toucan's bill is the goat's horns, and its ruffled nape is the goat's beard."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WASH, WHITE

EYE = "67,25"
NECK = True


def draw(pen: Pen) -> None:
    with pen.part("94,45! 94,54 90,65! 88,59! 85,62! 84,54 82,47!", LIGHT):
        pen.hatch("85,48 86,54 86,60|92,47 92,55 90,62", 4, 1, (0.7, 0.7))
    with (
        pen.joint("53,30", (-6, -1)),
        pen.part("56,24 37,21 19,26 7,41! 21,35 37,34 55,39", LIGHT),
    ):
        ridges = "49,24 49,31 48,38|34,21 33,28 35,35|15,31 16,33 18,36"
        pen.hatch(ridges, 9, 1, (1.0, 0.55), stray=0.1)
    head = (
        "43,84! 45,68 50,53 52,41 51,26 56,12 66,9 76,12 84,20 91,29 97,35 98,42 94,47 87,48 "
        "81,50 79,57 82,69> 90,84!"
    )
    with pen.part(head, WHITE, joined=True):
        hood = (
            "54,5! 104,5! 104,90! 38,90! 40,67! 52,71> 64,65> 71,53> 77,39 79,26 74,17 65,14 55,15!"
        )
        pen.shape(hood, DARK)
        pen.shape("92,25! 86,33 83,41 84,52! 104,52! 104,28!", LIGHT)
        pen.hatch("72,11 82,18 88,28|80,26 81,34 80,42", 4, 2, (0.55, 0.45), GREY)
        pen.hatch("54,75 53,79 51,84|75,51 72,66 70,84|79,55 81,68 87,84", 10, 2, (0.5, 0.6), GREY)
        pen.hatch("54,42 52,52 47,66|71,38 66,50 60,64", 7, 2, (0.7, 0.4))
        pen.line("97,38 94,37.5 91,35|97,42.5 93,43.5 86,41.5", 1.4)
    bill = "60,9! 46,4 29,5 14,12 4,25 1,43! 9,31 21,24 37,23 54,28! 56,18"
    with pen.joint("56,21", (-2, 3)), pen.part(bill, WASH):
        ridges = "52,6 50,16 49,27|32,3 31,13 34,24|11,14 14,21 17,27"
        pen.hatch(ridges, 11, 1, (1.3, 0.8), stray=0.1)
        pen.shape("5,18! 8,25 13,29! 0,47! -3,26!")
        pen.shape("62,7! 58,7! 54,17 52,29! 58,30!")
