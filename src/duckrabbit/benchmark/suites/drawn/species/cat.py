"""A sitting cat that looks at the viewer."""

from duckrabbit.benchmark.suites.drawn.features import facing_eyes, fur_markings, leg
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, INK, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    coat = pen.pick(WASH, WASH, LIGHT, DARK)
    tabby = coat != DARK and pen.chance(0.55)
    if pen.chance(0.7):
        with pen.joint("28,92 10,70", (-12, 12)), pen.joint("10,64 9,46", (-35, 25)):
            _tail(
                pen,
                "30,96 15,95 5,86 3,72 7,60 7,52 3,46 5,41 "
                "11,42 15,51 15,62 12,73 14,83 22,87 30,86",
                "0,48 6,45 14,42|0,62 8,61 18,63|0,78 8,77 17,74|13,99 17,91 21,83",
                coat,
                tabby,
            )
    else:
        with pen.joint("26,90 10,90", (-6, 14)):
            _tail(
                pen,
                "30,97 16,98 5,95 0,87 3,78 9,77 10,82 9,87 16,89 30,86",
                "-2,80 5,82 13,84|2,98 7,92 11,86|20,101 20,93 20,85",
                coat,
                tabby,
            )
    with leg(
        pen,
        "68,66 70,80 71,92 73,96 83,96! 83,92 79,89 80,78 82,62",
        coat,
        pen.pick((-7, 2), (-7, 2), (-38, -22)),
    ):
        pen.line("79,92 80,94 80,96|76,92.5 77,94 77,96", 0.8)
    with pen.part(
        "55,36 46,44 33,52 23,65 20,80 24,92 34,96 54,94 68,86 78,76< 84,62< 84,48 78,36", coat
    ):
        if tabby:
            pen.hatch("50,38 55,46 57,56|32,48 41,54 47,66|16,72 24,71 34,74", 8, 1, (2.8, 3.2))
        else:
            if coat != DARK:
                fur_markings(pen, "52,42 36,49 22,64|58,58 46,61 32,66")
            pen.hatch("58,56 46,64 38,78|52,42 32,55 23,78", 6, 4, (0.4, 0.9))
        pen.shape("62,44> 64,58> 72,76! 82,68 88,44!", WHITE)
        pen.hatch("65,48 67,60 72,72|81,46 82,58 77,72", 6, 3, (0.7, 0.45), INK)
        pen.shape("51,75! 55,79! 55,74! 60,78! 68,84! 66,96! 46,96!")
    with pen.part(
        "32,68 42,66 51,73 53,83 49,90! 55,91 58,94 56,97! 42,97 30,96 23,90", coat, joined=True
    ):
        pen.hatch("44,68 37,72 33,79|52,82 44,84 38,91", 4, 1, (2.2, 2.2) if tabby else (0.6, 0.7))
        pen.line("50,90 44,90 38,92|52,93 54,95 54,97|48,93.5 50,95 50,97", 0.9)
    with leg(pen, "55,62 58,76 61,88 61,95 65,98 73,98! 73,94 69,90 70,80 72,68", coat, (-6, 5)):
        pen.hatch("55,71 61,73 68,71|59,87 63,88 68,86", 4, 1, (2, 1.5) if tabby else (0.5, 0.5))
        pen.line("69,94 70,96 70,98|65.5,94 66.5,96 66.5,98", 0.8)
    with pen.joint("69,42", (-18, 18), (0.92, 1.15)):
        with pen.joint("57,18", (-12, 6)), pen.part("50,25 48,13 50,1! 59,6 66,15", coat):
            pen.shape("52,20! 51,12 52,6! 57,10 61,15!", INK if coat > GREY else GREY)
            pen.line("57,18 55,14 52,12", 0.8, WASH)
        with pen.joint("82,18", (-6, 12)), pen.part("89,25 91,13 89,1! 80,6 73,15", coat):
            pen.shape("87,20! 88,12 87,6! 82,10 78,15!", INK if coat > GREY else GREY)
            pen.line("82,18 84,14 87,12", 0.8, WASH)
        with pen.part(
            "70,11.5 80,13 88,20 91,29> 90,38> 81,45 70,48 59,45< 49,38< 48,29 51,20 60,13", coat
        ):
            marks = 1.9 if tabby else 0.6
            pen.line("70,11 70,17 70,24|64,12 65,17 67,22|76,12 75,17 73,22", marks)
            pen.line(
                "47,30 52,31 56,33|48,36 53,35.5 57,37|92,30 88,31 84,33|91,36 87,35.5 83,37", marks
            )
            pen.shape("70,30 74,35 78,40 75,45 70,47 65,45 62,40 66,35", WHITE)
            pen.shape("56,26! 61,24 65,26.5 66.5,31! 61,31.8 57.5,30", WHITE, 1.1)
            pen.shape("84,26! 79,24 75,26.5 73.5,31! 79,31.8 82.5,30", WHITE, 1.1)
            pen.shape("67,35! 70,34.6 73,35! 70,38.5!")
            pen.line("70,37 69,41 66,42 63.5,40.5|70,37 71,41 74,42 76.5,40.5", 1.0, INK)
        facing_eyes(pen, "61.6,27.9 78.4,27.9", 2.6)
        pen.line(
            "63,38 52,38 40,41|63,39.5 53,42 43,48|77,38 88,37 100,39|77,39.5 87,41 97,46", 0.55
        )


def _tail(pen: Pen, path: str, rings: str, coat: int, tabby: bool) -> None:
    with pen.part(path, coat):
        pen.hatch(rings, 7, 1, (2.8, 2.4) if tabby else (0.6, 0.6))
