"""`duckrabbit new`: start a plugin."""

from pathlib import Path
from typing import Annotated

import typer


def new(name: Annotated[str, typer.Argument(help="The method's name, such as my-method.")]) -> None:
    """Make an installable plugin package, with a working method and a test."""
    from duckrabbit.submitting.scaffold import scaffold

    source = scaffold(name, Path())
    typer.echo(
        f"Your method goes in {source}. It works as it is:\n\n"
        f"  pip install -e ./{name}\n"
        f"  duckrabbit check {name}\n"
        f"  duckrabbit run -e {name}"
    )
