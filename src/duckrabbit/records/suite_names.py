"""What a generated suite is called, by its split, seed and size, and the way back to its spec."""

import re
from typing import Literal

GENERATED = ("drawn", "photos", "bistable")
"""The suites that are made from a seed, and so have a validation split."""
Split = Literal["test", "validation"]
TEST_SIZE = 240


def name_of(suite: str, split: Split, seed: int, size: int) -> str:
    return suite + _part(split) + f"-seed{seed}" * bool(seed) + f"-size{size}" * (size != TEST_SIZE)


def fingerprint_of(
    suite: str, version: int, split: Split, seed: int = 0, size: int = TEST_SIZE
) -> str:
    return f"{suite}-v{version}{_part(split)}-seed{seed}-size{size}"


def spec_of(fingerprint: str) -> str | None:
    """What loads the built-in suite that this fingerprint names, in today's version."""
    pattern = r"(\w+)-v\d+(-validation)?-seed(\d{1,40})-size([1-9]\d{0,5})"
    if not (found := re.fullmatch(pattern, fingerprint)) or found[1] not in GENERATED:
        return None
    return f"{found[1]},seed={found[3]},size={found[4]}" + ",split=validation" * bool(found[2])


def _part(split: Split) -> str:
    return "-validation" * (split == "validation")
