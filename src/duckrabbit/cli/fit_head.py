"""`duckrabbit fit-head`: how the reference models' heads are made."""

from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.support.errors import UserError


def fit_head(
    out: Annotated[Path, typer.Option(help="The head file to write, ending in .safetensors.")],
    suite: options.Suite = "drawn",
    backbone: Annotated[str, typer.Option(help="A timm name.")] = "resnet18.tv_in1k",
    images: Annotated[int, typer.Option(min=1, help="How many training images to use.")] = 6000,
    device: options.Device = None,
) -> None:
    """Fit a linear head on a frozen backbone. The defaults refit a reference head."""
    if out.suffix != ".safetensors":
        raise UserError(f"--out must end in .safetensors, so that --model knows it: {out}")
    from duckrabbit.benchmark.devices import choose_device
    from duckrabbit.benchmark.models.reference import refit
    from duckrabbit.benchmark.suites import load_suite

    refit(load_suite(suite), out, backbone, images, choose_device(device))
    typer.echo(f"Wrote {out}. Use it with --model {out}")
