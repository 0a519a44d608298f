"""The images that a limit keeps."""

from collections import Counter
from collections.abc import Sequence

from duckrabbit.metrics import RANKED_LEVELS
from duckrabbit.support.errors import UserError


def spread(levels: Sequence[str | None], limit: int | None, unit: int = 1) -> list[int]:
    """Up to `limit` positions, in order. The levels take turns, each from its first image on.

    Each `unit` neighbours stay together, and the limit is rounded up to whole units.
    """
    if limit is not None and limit < 1:
        raise UserError(f"The limit is {limit}, and must be 1 or more.")
    taken: Counter[str | None] = Counter()
    turns = []
    for level in levels:
        turns.append(taken[level] // unit)
        taken[level] += 1
    whole = limit and -(-limit // unit) * unit
    return sorted(sorted(range(len(levels)), key=turns.__getitem__)[:whole])


def among_ranked(levels: Sequence[str | None], limit: int | None, unit: int = 1) -> list[int]:
    """The same among the levels that rank, where the suite has any."""
    ranked = [index for index, level in enumerate(levels) if level in RANKED_LEVELS]
    kept = ranked or range(len(levels))
    return [kept[place] for place in spread([levels[index] for index in kept], limit, unit)]
