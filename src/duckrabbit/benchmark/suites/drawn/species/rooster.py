"""A rooster with a tall comb and arching sickle feathers."""

from duckrabbit.benchmark.suites.drawn.features import feathers, leg, profile_eye, wing
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    plumage = pen.pick(WASH, WASH, LIGHT, DARK)
    for tone, swing, shift in ((GREY, (-20, -2), 9 - 1j), (LIGHT, (0, 14), -3 + 0j)):
        shank = (
            "49,78 51,86 51,89! 47,89! 51,92! 51,95 44,98! "
            "53,97.5! 61,101! 58,97.5! 66,96! 56,94 55,87 56,78"
        )
        with leg(pen, shank, tone, swing, shift):
            pen.hatch("50,85 53,86 56,85|50,93 53,94 56,93", 4, 1, (0.6, 0.6))
    with pen.joint("36,56", (-14, 12), (0.85, 1.1)):
        sickles = (
            "38,52 34,24 21,11 7,16|36,56 26,32 11,28 1,42|"
            "34,60 21,46 9,50 5,67|34,64 24,60 17,66 16,78"
        )
        feathers(
            pen,
            sickles,
            pen.pick(6, 7, 8),
            1,
            7,
            pen.pick(DARK, DARK, WASH),
            pointed=True,
            shaft=0.9,
        )
        feathers(pen, "42,54 37,42 28,36|38,68 29,63 24,68", 4, 1, 5, LIGHT, pointed=True)
    with pen.part(
        "62,42 52,49 42,49 33,46 28,56 31,70< 40,79< 46,85< 56,86< 63,83< 75,79 85,68 88,54 80,41",
        plumage,
    ):
        pen.hatch("70,52 66,66 54,74 36,66|86,54 79,73 58,83 38,76", 6, 4, (0.6, 1.3))
    feathers(pen, "58,47 44,48 30,46|54,53 38,54 25,66", 4, 2, 4.4, LIGHT, pointed=True)
    with pen.joint("64,56", (-14, 16), (1.0, 1.18)):
        feathers(pen, "50,54 40,55 29,58|54,70 44,72 33,69", 4, 1, 4.6, DARK, pointed=True)
        coverts = "64,52 52,51 38,54|66,60 54,62 38,61|62,68 52,72 40,68"
        wing(pen, "54,50 64,51 68,60 63,69 52,72 38,62! 43,54", coverts, 4, 3, 5.4, WASH)
    with pen.joint("71,50 72,28", (-16, 16), (0.96, 1.14)):
        with pen.joint("76,16", (-8, 6), (0.9, 1.15)):
            comb = (
                "69,21 62,19 59,14! 66,14! 62,6! 70,10.5! 69,1! "
                "75,8.5! 78,0! 80,9! 86,4! 84,12! 88,12! 84,19"
            )
            with pen.part(comb, pen.pick(DARK, GREY), width=1.1):
                pen.line("71,16 68,12 66,8|75,14 74,9 73,4|79,14 79,10 80,6", 0.6)
        with pen.joint("84,25", (-4, 22)):
            pen.shape("83,24! 93,25.5! 88,28 82,28!", WHITE, 1.0)
        pen.shape("83,19! 90,20.5 95,26! 89,24.8 83,25!", WHITE, 1.1)
        with pen.part("56,49 62,39 64,27 68,18 76,14.5 83,17 86,23 83,30 83,39 85,50", joined=True):
            pen.hatch("70,19 66,28 64,38|80,30 80,36 81,42", 6, 1, (0.7, 0.6))
        feathers(
            pen, "67,27 63,40 53,52|73,30 71,44 67,59|80,31 82,43 83,56", 7, 2, 4, pointed=True
        )
        with pen.part("84,26 88,32 87,39 82,40 79,35 80,29", DARK, width=1):
            pen.line("83,29 85,33 84,38", 0.7)
        profile_eye(pen, "78,22 95,25", 1.9, lidded=False)
