"""Plugins that other packages register. Each is imported only when it is asked for."""

from collections import defaultdict
from importlib import metadata
from typing import Any

from duckrabbit.explainers.catalogue import REGISTRY
from duckrabbit.support.errors import UserError

GROUP = "duckrabbit.explainers"


def entry_points() -> dict[str, list[metadata.EntryPoint]]:
    found = defaultdict(list)
    for point in metadata.entry_points(group=GROUP):
        found[point.name].append(point)
    return dict(sorted(found.items()))


def find(name: str) -> metadata.EntryPoint | None:
    """The installed plugin of this name. A clash is an error for this name, and for no other."""
    points = entry_points().get(name, [])
    owners = ["duckrabbit"] * (name in REGISTRY) + sorted(map(package_of, points))
    if len(owners) > 1:
        raise UserError(
            f"The name {name!r} is registered more than once, by {' and '.join(owners)}. "
            "Uninstall a plugin or rename its entry point, or ask for it as module:name."
        )
    if points and not ((form := points[0].pattern.match(points[0].value)) and form["attr"]):
        raise UserError(
            f"{owners[0]} registers {name!r} as {points[0].value!r}, which is not module:name."
        )
    return points[0] if points else None


def load(point: metadata.EntryPoint) -> Any:
    try:
        return point.load()
    except Exception as error:
        error.add_note(f"The plugin {point.name!r} comes from the package {package_of(point)}.")
        raise


def package_of(point: metadata.EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else "an unnamed package"


def summary_of(point: metadata.EntryPoint) -> str:
    return "".join(point.dist.metadata.get_all("Summary") or ()) if point.dist else ""
