"""`duckrabbit study NAME`: the papers' experiments, a file and a sub-command each."""

import typer

from duckrabbit.cli.study import cues, orientation, scanpaths

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Run one paper's experiment, and write CSV files, figures and a report.",
)
app.command()(cues.cues)
app.command()(orientation.orientation)
app.command()(scanpaths.scanpaths)
