"""The result file as JSON: how today's format is laid out, and how earlier ones become it."""

import dataclasses
import json
from typing import Any

from duckrabbit.metrics import METRICS, Metric
from duckrabbit.metrics.catalogue import blurs_of

FORMAT = 3
DIGITS = 6
"""The significant digits that a score is kept with."""

METRICS_OF_EARLIER_FORMATS = 1, "5357b4381a7dd271dbbb061928f2570e"
"""The version and the fingerprint of the metrics that formats 1 and 2 were written with."""

_OF_VERSION_1 = (
    "separation separation_8 separation_16 separation_32 separation_larger separation_smaller "
    "mask_separation eye_separation gaze_separation box_hit eye_hit gaze_hit box_mass "
    "distinctiveness deletion"
)
_OF_A_ROW = {"id": "ids", "level": "levels"} | {
    name: name for name in ("seconds", "flat_maps", "contested", "top_two", "sees_both")
}


class LaterFormatError(Exception):
    pass


def rounded(value: float, digits: int = DIGITS) -> float:
    return float(f"{value:.{digits}g}") + 0.0


def declared(metric: Metric) -> dict[str, Any]:
    """What a result keeps of a metric's declaration."""
    names = {field.name for field in dataclasses.fields(metric)} - {"name", "function"}
    return {name: getattr(metric, name) for name in names}


def encoded(content: dict[str, Any]) -> bytes:
    """A line for each column, concept and metric, so that files are small and diffs can be read."""
    return f"{_lines(content, 0)}\n".encode()


def _lines(value: Any, depth: int) -> str:
    items = value.values() if isinstance(value, dict) else value
    nested = isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value))
    plain = not nested or not any(isinstance(item, dict | list) for item in items)
    if not nested or not value or depth > 3 or (plain and depth > 2):
        return json.dumps(value, separators=(",", ":"), allow_nan=False)
    names = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else None
    lines = [
        " " * (depth + 1) + (names[index] if names else "") + _lines(item, depth + 1)
        for index, item in enumerate(items)
    ]
    start, end = "{}" if names else "[]"
    return start + "\n" + ",\n".join(lines) + "\n" + " " * depth + end


def migrated(content: Any) -> dict[str, Any]:
    """Raises ValueError for what has not the shape of the format that it names."""
    if not isinstance(content, dict) or type(number := content.get("format")) is not int:
        raise ValueError("it names no format")
    if number > FORMAT:
        raise LaterFormatError
    if number < 1:
        raise ValueError(f"there is no format {number}")
    try:
        return content if number == FORMAT else _from_rows(content)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not as format {number} has it, at {error}") from None


def _from_rows(content: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 have an object an image, and take version 1 of the metrics for granted."""
    listed = {name: declared(METRICS[name]) for name in _OF_VERSION_1.split()}
    listed["mask_separation"]["main"] = True
    ranking = {"meaning": "separation at the method's best blur.", "blurs": blurs_of("separation")}
    changes = {
        "metrics": content["metrics"] | {"listed": listed, "rankings": {"score": ranking}},
        "images": _columns(content.get("images", [])),
    }
    if again := content.get("randomised"):
        changes["randomised"] = again | {"images": _columns(again.get("images", []))}
    return content | changes


def _columns(rows: list[dict[str, Any]]) -> dict[str, Any]:
    names = dict.fromkeys(name for row in rows for name in row["scores"])
    scores = {name: [row["scores"][name] for row in rows] for name in names}
    return {"scores": scores} | {new: [row[old] for row in rows] for old, new in _OF_A_ROW.items()}
