"""Keeping text as text in a file that a spreadsheet may open."""

import re

FORMULA = r"'*[=+\-@]"
"""How a cell begins that would be run, or that already begins with the guard."""


def guarded(value: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return re.sub(rf"^\s*(?={FORMULA})", "'", value)
