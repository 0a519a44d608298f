"""The rooster's open beak is the fish's tail, and its comb and hackles are the fins."""

from duckrabbit.benchmark.suites.drawn.features import feathers
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, WASH, WHITE

EYE = "55,39"
NECK = False


def draw(pen: Pen) -> None:
    flesh = pen.pick(GREY, GREY, DARK)
    comb = (
        "33,35 28,27 29,19! 37,24! 37,15 41,8! 47,19! 50,10 56,3! 58,18! 63,10 71,6! "
        "69,20! 75,15 83,15! 78,25! 83,25 87,27! 81,31 72,35"
    )
    with pen.joint("55,32", (-4, 4), (0.94, 1.05)), pen.part(comb, flesh):
        pen.hatch("38,33 32,28 30,22|51,28 52,17 55,6|70,32 77,28 85,27", 10, 1, (0.7, 0.7))
    with pen.joint("60,56", (-3, 3)):
        hackles = "44,50 46,68 36,90|60,50 64,68 64,94|77,46 81,66 94,87"
        feathers(pen, hackles, 9, 2, 6, WASH, pointed=True)
    with (
        pen.joint("37,52", (-6, 8)),
        pen.part("32,47 27,57 25,66 30,72 37,69 41,60 42,52", flesh),
    ):
        pen.hatch("33,53 28,62 28,69|39,55 38,62 34,70", 4, 1, (0.7, 0.7))
    body = "52,60 39,56 30,48 29,36 38,27 51,23 65,25 77,31 86,41! 80,43.5! 84,47! 77,54 68,58"
    with pen.part(body, WASH, joined=True):
        feathers(pen, "47,26 40,30 33,35|47,57 40,54 33,48", 6, 3, 4.6, shaft=0)
        pen.line("50,27 45,40 50,56", 0.9)
        pen.hatch("52,25 67,26 83,39|53,30 65,31 77,39", 4, 2, (1, 0.5))
        pen.hatch("50,50 64,50 77,47|48,59 65,58 81,50", 5, 2, (0.5, 1))
    beak = "35,32! 23,28 12,30 4,38! 15,37 28,42! 19,46 9,50! 21,53 35,50! 33,41"
    with pen.joint("32,42", (-3, 3)), pen.part(beak, WHITE):
        pen.hatch("32,34 20,30 9,35|32,40 22,37 13,35", 4, 1, (0.5, 0.6))
        pen.hatch("32,44 23,46 15,49|32,48 22,51 14,50", 3, 1, (0.5, 0.6))
