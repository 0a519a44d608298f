"""`duckrabbit study NAME`: the papers' experiments, a file and a sub-command each."""

import typer

from duckrabbit.cli.command import Command
from duckrabbit.cli.study import cues, orientation, scanpaths

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Run one paper's experiment, and write CSV files, figures and a report.",
)
app.command(cls=Command)(cues.cues)
app.command(cls=Command)(orientation.orientation)
app.command(cls=Command)(scanpaths.scanpaths)
