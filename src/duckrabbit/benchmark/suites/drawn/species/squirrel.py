"""A squirrel sitting up under its plume of a tail."""

from duckrabbit.benchmark.suites.drawn.features import profile_eye
from duckrabbit.benchmark.suites.drawn.pen import Pen
from duckrabbit.benchmark.suites.drawn.raster import DARK, GREY, LIGHT, WASH, WHITE


def draw(pen: Pen) -> None:
    coat = pen.pick(WASH, LIGHT)
    with pen.joint("38,88 26,56", (-14, 8), (0.85, 1.08)):
        plume = (
            "44,94> 27,91> 16,79> 14,63> 19,48 18,39 12,38< 5,44!< "
            "1,31< 5,16< 17,6< 32,6< 44,16< 48,32< 44,50 42,66"
        )
        with pen.part(plume, pen.pick(WASH, LIGHT, DARK), tufts=2.2):
            pen.hatch(
                "36,92 18,74 21,50 20,35 7,39|"
                "40,84 29,66 34,38 23,20 5,30|44,72 42,52 45,26 24,7 5,19",
                10,
                5,
                (1.2, 0.7),
                stray=0.9,
            )
    arm = "60,56 66,64 75,67 84,63 90,63 91,59 86,56 77,59 70,51"
    fingers = "85,59 88,59.5 90,62|83,61 86,61.5 87,63.5|64,56 69,62 77,64"
    with pen.joint("65,54", (-16, -2), shift=2 - 1j), pen.part(arm, GREY):
        pen.line(fingers, 0.7)
    with pen.part("62,36 52,45< 42,57< 36,72 37,86 46,95 62,95 73,88> 79,75> 80,60> 79,44", coat):
        pen.hatch("68,48 58,60 52,74|60,40 44,58 38,82", 7, 3, (0.45, 1.4))
        pen.shape("74,42 71,58> 70,74 62,96! 86,92! 86,42!", WHITE)
        pen.hatch("74,64 73,76 68,90|79,62 78,76 72,88", 3, 3, (0.6, 0.5))
        if pen.chance(0.35):
            pen.line("60,40 46,56 39,80|63,45 51,58 45,74", 2.8)
    with pen.part(
        "48,69 58,67 67,73 69,83 64,91! 74,92 81,95 80,98! 62,98 48,97 40,90", coat, joined=True
    ):
        pen.hatch("50,72 43,80 44,91|65,73 64,84 54,92", 7, 2, (0.6, 0.9))
        pen.line("65,91 58,91.5 51,93|73,94.5 76,95.5 77,98|69,95 72,96 73,98", 0.9)
    with pen.joint("65,54", (-6, 26)), pen.part(arm, coat, joined=True):
        pen.line(fingers, 0.7)
    with pen.joint("71,42", (-18, 18), (0.94, 1.14)):
        with pen.joint("74,21", (-6, 14)):
            pen.shape("71,22 71,13 75,5! 79,13 78,22", DARK, 1.1)
        with pen.part(
            "60,39 60,28 66,20 76,18 86,23 93,31 96,36 93,41 85,45> 75,46> 65,44", coat, joined=True
        ):
            pen.shape("98,37! 86,37 76,38 68,48! 96,48!", WHITE)
            pen.hatch("91,31 83,23 72,21|74,30 68,29 62,32|80,38 72,41 64,40", 8, 2, (0.5, 0.7))
            pen.shape("92,32.5! 98,32! 96,38!")
            pen.line("95,37 92,40 87,40", 1.0)
        with pen.joint("66,24", (-16, 8)):
            pen.line("63,12 61,6 57,1|64,12 63,6 62,0|62,13 59,9 55,6", 1.5)
            with pen.part("62,28 59,18 62,8! 68,14 71,23", coat, joined=True):
                pen.shape("65,24! 62,18 63,12! 67,17")
        profile_eye(pen, "80,30 96,36", 2.8)
        pen.line("90,38 84,42 80,49|95,38 100,39 105,42|94,39 99,42 102,47", 0.45)
