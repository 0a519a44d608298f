"""The toucan's bill is the goat's horns, and its ruffled nape is the goat's beard."""

from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WASH, WHITE

EYE = "67,25"
NECK = True


def draw(pen: Pen) -> None:
    with pen.part("94,45! 94,54 90,65! 88,59! 85,62! 84,54 82,47!", DARK):
        pen.hatch("85,48 86,54 86,60|92,47 92,55 90,62", 3, 1, (0.6, 0.6))
    with (
        pen.joint("53,30", (-4, 0)),
        pen.part("56,24 37,22 18,26 5,40! 20,36 37,36 55,41", LIGHT),
    ):
        ridges = "49,24 49,32 48,40|34,22 33,29 35,37|15,31 16,34 18,37"
        pen.hatch(ridges, 7, 1, (0.9, 0.5), stray=0.1)
    head = (
        "43,84! 45,68 50,53 52,41 51,26 56,12 66,9 76,12 84,20 91,29 97,35 98,42 94,47 87,48 "
        "81,50 79,57 82,69> 90,84!"
    )
    with pen.part(head, WHITE, joined=True):
        pen.shape("54,5! 104,5! 99,37! 90,34 81,28 75,18 66,14.5 55,15!", DARK)
        pen.shape("92,48! 76,44> 71,54> 63,65> 52,69> 40,65! 38,90! 100,90!", DARK)
        pen.hatch("68,10 81,16 94,32|74,15 81,24 90,32", 3, 2, (0.5, 0.45), GREY)
        pen.hatch("54,75 53,79 51,84|75,53 72,66 70,84|79,55 81,68 87,84", 10, 2, (0.5, 0.6), GREY)
        pen.hatch("54,42 52,52 47,66|69,40 65,51 59,64", 7, 2, (0.7, 0.4))
        pen.hatch("75,32 81,35 87,38|72,41 79,44 88,46", 4, 2, (0.6, 0.5))
        pen.line("97,39.5 94,39 91,37|97,43 93,43.5 86,41.5", 1.4)
    bill = "60,8! 46,3 29,3 14,10 4,23 1,41! 9,31 21,27 37,27 54,31! 56,19"
    with pen.joint("56,21", (-2, 3)), pen.part(bill, WASH):
        ridges = "52,4 50,16 49,29|33,2 32,14 35,27|14,10 16,19 19,27"
        pen.hatch(ridges, 8, 1, (1.2, 0.7), stray=0.1)
        pen.shape("8,13! 9,22 13,30! 0,47! -3,24!")
        pen.shape("62,6! 58,6! 54,18 52,32! 58,33!")
