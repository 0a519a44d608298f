"""`duckrabbit leaderboard`: rank saved results."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from duckrabbit.errors import UserError

if TYPE_CHECKING:
    from duckrabbit.benchmark.record import Record


def leaderboard(
    folder: Annotated[Path, typer.Argument(help="A folder of results.")] = Path("runs"),
) -> None:
    """Print a ranked table for each suite and model in a folder of results."""
    from duckrabbit.leaderboard.board import read_folder

    records, faults = read_folder(folder)
    print_boards(records)
    if faults:
        raise UserError("\n".join(faults))
    if not records:
        raise UserError(f"There are no results in {folder}. Make some with `duckrabbit run`.")


def print_boards(records: Iterable["Record"]) -> None:
    from rich.console import Console

    from duckrabbit.leaderboard import board, terminal

    console = Console(highlight=False)
    # In a narrow window the lines wrap, which is better than digits cut off.
    console.width = max(console.width, 80)
    for each in board.boards(records):
        terminal.show(each, console)
