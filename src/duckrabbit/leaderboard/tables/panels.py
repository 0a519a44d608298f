"""Splitting columns or rows among several tables, so that each fits its page."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def panels(widths: Mapping[T, float], room: float) -> list[list[T]]:
    """In their order, as many in each as fit."""
    found: list[list[T]] = []
    for column, width in widths.items():
        if not found or sum(map(widths.__getitem__, found[-1])) + width > room:
            found.append([])
        found[-1].append(column)
    return found
