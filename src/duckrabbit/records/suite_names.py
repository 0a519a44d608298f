"""What a generated suite is called, by its split, seed and size, and the way back to its spec."""

import re
from typing import Literal

GENERATED = ("drawn", "photos", "bistable")
"""The suites that are made from a seed, and so have a validation split."""
Split = Literal["test", "validation"]
TEST_SIZE = 240
_FINGERPRINT = re.compile(
    rf"(?P<suite>{'|'.join(GENERATED)})-v\d+(?P<validation>-validation)?"
    r"-seed(?P<seed>\d{1,40})-size(?P<size>[1-9]\d{0,5})"
)


def name_of(suite: str, split: Split, seed: int, size: int) -> str:
    return suite + _part(split) + f"-seed{seed}" * bool(seed) + f"-size{size}" * (size != TEST_SIZE)


def fingerprint_of(
    suite: str, version: int, split: Split, seed: int = 0, size: int = TEST_SIZE
) -> str:
    return f"{suite}-v{version}{_part(split)}-seed{seed}-size{size}"


def spec_of(fingerprint: str) -> str | None:
    """What loads the built-in suite that this fingerprint names, in today's version."""
    if not (found := _FINGERPRINT.fullmatch(fingerprint)):
        return None
    spec = f"{found['suite']},seed={found['seed']},size={found['size']}"
    return on_split(spec, "validation" if found["validation"] else "test")


def seed_of(fingerprint: str) -> int | None:
    """None unless the suite is a generated one."""
    return int(found["seed"]) if (found := _FINGERPRINT.fullmatch(fingerprint)) else None


def on_split(spec: str, split: Split) -> str:
    """`spec` is a generated suite's, and names no split."""
    return spec + ",split=validation" * (split == "validation")


def _part(split: Split) -> str:
    return "-validation" * (split == "validation")
