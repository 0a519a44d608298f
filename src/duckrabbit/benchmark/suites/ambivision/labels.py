"""One label file: six lines for each animal's eye and gaze, then two headed boxes."""

import math
import re
from collections.abc import Sequence

from duckrabbit.benchmark.suites.ambivision.names import repaired
from duckrabbit.benchmark.suites.files.validation import check_pair
from duckrabbit.benchmark.suites.suite import Animal
from duckrabbit.support.errors import UserError

BOX_HEADING = re.compile(r"bounding[ _]?box ?[12]?[ \t:_]*([a-z]*)", re.IGNORECASE)
# Digits that end a word, as in `x1` or `int64`, are no coordinates.
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?", re.IGNORECASE)
_LINES = 6

Box = tuple[float, float, float, float]


def parse(text: str) -> tuple[Animal, Animal]:
    """The animals in the order of their eyes. Boxes come in any order, and are matched by name."""
    head, *rest = BOX_HEADING.split(text)
    if len(rest) != 4:
        raise UserError(f"It has {len(rest) // 2} `boundingbox` headings, and needs two.")
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    if len(lines) < 2 * _LINES:
        raise UserError(f"It has {len(lines)} lines before the boxes, and needs {2 * _LINES}.")
    blocks = lines[:_LINES], lines[_LINES : 2 * _LINES]
    labels = [repaired(block[0]) for block in blocks]
    check_pair(labels)
    boxes = {repaired(name): _box(name, body) for name, body in (rest[:2], rest[2:])}
    if boxes.keys() != set(labels):
        raise UserError(
            f"Its eyes are of {' and '.join(labels)}, but its boxes of {' and '.join(boxes)}."
        )
    first, second = (
        Animal(label, boxes[label], _point(block[1:3]), _gaze(block[4:6]))
        for label, block in zip(labels, blocks, strict=True)
    )
    return first, second


def _box(name: str, body: str) -> Box:
    numbers = [float(number) for number in _NUMBER.findall(body)]
    if len(numbers) != 4:
        raise UserError(f"The box of {name} has {len(numbers)} numbers, and needs four.")
    x1, y1, x2, y2 = numbers
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _point(lines: Sequence[str]) -> tuple[float, float]:
    numbers = [_NUMBER.findall(line) for line in lines]
    for line, found in zip(lines, numbers, strict=True):
        if len(found) != 1:
            raise UserError(f"The line {line!r} stands where one number should.")
    return float(numbers[0][0]), float(numbers[1][0])


def _gaze(lines: Sequence[str]) -> tuple[float, float]:
    gaze = _point(lines)
    if any(gaze) and not math.isclose(math.hypot(*gaze), 1, abs_tol=0.1):
        raise UserError(f"The gaze {gaze} is neither a unit vector nor zero.")
    return gaze
