"""A duck, standing or afloat, with a broad, flat bill."""

from duckrabbit.benchmark.suites.drawn.features import feathers, leg, profile_eye, wing
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    hood = pen.pick(DARK, DARK, WASH, LIGHT)
    if pen.chance(0.75):
        foot = (
            "41,78 42,85 42,91 40,95! 46,96 51,100! 54,97 "
            "60,97! 57,94.5 59,92! 51,92 46,90 46,85 48,78"
        )
        for tone, swing, shift in ((GREY, (-22, 0), 13 - 1j), (LIGHT, (-2, 14), -2 + 0j)):
            with leg(pen, foot, tone, swing, shift):
                pen.line("44,91 48,95 51,99|45,91 52,94 59,97", 0.8)
    with pen.joint("22,57", (-10, 14)):
        feathers(pen, "26,52 14,48 5,38|24,66 10,59 0,48", 4, 1, 5.5, WHITE, pointed=True)
    body = "62,42 50,40 36,42 22,48 11,50! 14,64 26,78 44,85 63,85 79,77 86,62 83,50 75,41"
    with pen.part(body):
        pen.hatch("74,58 58,68 36,66 14,54|82,68 64,83 36,81 16,64", 7, 3, (0.45, 1.2))
        pen.hatch("58,45 38,45 16,51|60,62 38,61 18,54", 5, 2, (0.9, 0.5))
        if pen.chance(0.5):
            pen.shape("90,50! 80,57 70,55 60,52! 64,64> 62,74> 56,86! 90,84!", DARK)
            pen.hatch("68,58 69,68 64,79|82,58 81,67 74,76", 5, 3, (0.5, 0.7), WASH)
        else:
            feathers(pen, "66,48 68,62 62,76|80,48 82,62 73,76", 4, 4, 3.6, shaft=0)
    with pen.joint("69,46 69,28", (-17, 14), (1.0, 1.2)):
        neck = "55,48 61,41 61,32 58,22 60,11 68,5 77,6 83,13 85,19! 83,26 77,29 75,34 78,42 84,53"
        with pen.part(neck, joined=True):
            pen.shape("50,0! 90,0! 90,34! 76,35 68,38 56,36!", hood)
            grain = INK if hood > GREY else GREY
            pen.hatch("78,9 66,8 61,20 64,36|80,24 73,25 71,30 73,37", 6, 1, (0.7, 0.5), grain)
            pen.line("57,38 68,42 79,38", 1.8)
            pen.hatch("64,43 63,46 60,50|75,42 77,46 79,52", 5, 1, (0.7, 0.5))
        with pen.joint("82,25", (-4, 8)):
            pen.shape("80,23! 99,25 98,28.5 88,29 80,27.5!", LIGHT, 1.1)
        with pen.part("83,14! 88,19 95,21.5 101,22 102,25.5 95,27 86,26 79,25! 82,20", WHITE):
            pen.line("85.5,19.5 87.5,20.5 89.5,22", 1.2)
            pen.shape("99,21! 104,22! 102,27!")
        profile_eye(pen, "74,15 101,24", 2.1, lidded=False)
    with pen.joint("62,54", pen.pick((-5, 8), (-5, 8), (22, 42)), (0.98, 1.14)):
        plumage = pen.pick(WASH, LIGHT, GREY)
        feathers(
            pen,
            "44,48 28,46 13,44|48,68 32,65 20,56",
            5,
            1,
            4.6,
            pen.pick(DARK, plumage),
            pointed=True,
        )
        coverts = "60,47 46,45 26,48|64,56 48,57 26,53|61,66 46,69 28,58"
        wing(pen, "44,44 58,46 66,55 62,66 49,70 36,65 24,52! 33,46", coverts, 4, 3, 6.4, plumage)
