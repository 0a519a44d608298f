"""The rooster's open beak is the fish's tail, and its comb and hackles are the fins."""

from duckrabbit.benchmark.suites.drawn.features import feathers
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, WASH, WHITE

EYE = "55,40"
NECK = False


def draw(pen: Pen) -> None:
    flesh = pen.pick(GREY, GREY, DARK)
    comb = (
        "33,35 28,27 29,19! 37,24! 37,15 41,8! 47,19! 50,10 56,3! 58,18! 63,10 71,6! "
        "69,20! 75,15 83,15! 78,25! 83,25 88,28! 81,32 72,35"
    )
    with pen.joint("55,32", (-4, 4), (0.94, 1.05)), pen.part(comb, flesh):
        pen.hatch("38,33 32,28 30,22|51,28 52,17 55,6|70,32 77,28 85,28", 10, 1, (0.7, 0.7))
    with pen.joint("60,56", (-3, 3)):
        hackles = "44,50 46,70 36,94|60,50 64,70 64,98|77,46 81,68 94,91"
        feathers(pen, hackles, 9, 2, 6, WASH, pointed=True)
    with (
        pen.joint("37,52", (-6, 8)),
        pen.part("32,47 27,57 25,66 30,72 37,69 41,60 42,52", flesh),
    ):
        pen.hatch("33,53 28,62 28,69|39,55 38,62 34,70", 4, 1, (0.7, 0.7))
    beak = "34,32 22,28 12,30 6,37! 16,37 27,42! 19,46 10,50! 21,53 34,49"
    with pen.joint("30,42", (-4, 4)), pen.part(beak, WHITE):
        pen.hatch("30,34 20,30 10,34|30,40 22,37 13,35", 4, 1, (0.5, 0.6))
        pen.hatch("30,44 23,46 15,49|30,48 22,51 14,50", 3, 1, (0.5, 0.6))
    body = "52,61 38,56 30,48 30,35 38,27 51,23 65,25 76,31 84,41! 79,44! 83,47! 77,54 68,59"
    with pen.part(body, WASH, joined=True):
        feathers(pen, "47,26 39,31 31,37|47,57 39,54 31,47", 8, 4, 3.4, shaft=0)
        pen.line("50,27 45,40 50,56", 1)
        pen.hatch("52,25 67,26 81,39|53,30 65,31 76,39", 4, 2, (1, 0.5))
        pen.hatch("50,51 64,51 76,47|48,59 65,59 80,50", 5, 2, (0.5, 1))
