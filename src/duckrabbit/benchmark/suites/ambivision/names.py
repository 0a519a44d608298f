"""Ambivision's classes, and the repair of their misspellings."""

import difflib
import re

from duckrabbit.support.errors import UserError

_NAMES = """
    badger bear bee bird bison butterfly cat chameleon cheetah crab crane crocodile deer dog
    dolphin donkey dragonfly duck eagle elephant falcon fish flamingo fox frog giraffe gorilla
    hawk hedgehog heron horse hummingbird jaguar kangaroo leopard lion monkey moth mouse
    octopus otter owl panda panther parrot peacock pelican penguin pigeon rabbit raven
    rhinoceros rooster seagull shark snake sparrow spider squirrel stag swan tiger toucan
    turtle whale wolf zebra
"""
CLASSES = tuple(_NAMES.split())
_ALIKE = 0.87
"""Takes `elpehant` for an elephant, but neither `moose` for a mouse nor `beer` for a bee."""


def repaired(written: str) -> str:
    """The class that a label file means by `pidgeon`, `roosters` or `tigerrrighteye`."""
    name = re.sub(r"(left|right)?eyes?$", "", re.sub(r"[\W_]", "", written.lower()))
    for candidate in (name, name.removesuffix("s")):
        if candidate in CLASSES:
            return candidate
    # The first letter must match, or a beagle would be an eagle.
    rivals = [known for known in CLASSES if known[:1] == name[:1]]
    near = difflib.get_close_matches(name, rivals, n=2, cutoff=_ALIKE)
    if len(near) != 1:
        raise UserError(f"{written!r} is not one of Ambivision's {len(CLASSES)} classes.")
    return near[0]
