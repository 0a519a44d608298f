"""The images that a limit keeps."""

from collections import Counter
from collections.abc import Sequence

from duckrabbit.errors import UserError


def spread(levels: Sequence[str | None], limit: int | None) -> list[int]:
    """Up to `limit` positions, in order. The levels take turns, each from its first image on."""
    if limit is not None and limit < 1:
        raise UserError(f"The limit is {limit}, and must be 1 or more.")
    taken: Counter[str | None] = Counter()
    turns = []
    for level in levels:
        turns.append(taken[level])
        taken[level] += 1
    return sorted(sorted(range(len(levels)), key=turns.__getitem__)[:limit])
