"""`duckrabbit study NAME`: the papers' experiments, a file and a sub-command each."""

import typer

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Run one paper's experiment, and write CSV files, figures and a report.",
)
