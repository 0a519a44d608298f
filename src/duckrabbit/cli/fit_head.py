"""`duckrabbit fit-head`: how the reference models' heads are made."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.support.errors import UserError


def fit_head(
    out: Annotated[Path, typer.Option(help="The head file to write, ending in .safetensors.")],
    suite: options.Suite = "drawn",
    backbone: Annotated[
        str,
        typer.Option(
            help="A timm name, a Hugging Face name or a folder. It takes the options input_size, "
            "spatial_layer and concept_layer, as in facebook/dinov2-small,input_size=168."
        ),
    ] = "resnet18.tv_in1k",
    images: Annotated[
        int | None,
        typer.Option(min=1, help="How many training images: 6000, or 800 drawings of bistable."),
    ] = None,
    device: options.Device = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Replace a file that is no head, or a head of more images."),
    ] = False,
) -> None:
    """Fit a head on a frozen backbone. The defaults refit a reference head."""
    if out.suffix != ".safetensors":
        raise UserError(f"--out must end in .safetensors, so that --model knows it: {out}")
    from duckrabbit.benchmark.devices import choose_device
    from duckrabbit.benchmark.models import pretrained, published
    from duckrabbit.benchmark.models.reference import refit, refit_gaze
    from duckrabbit.benchmark.suites import load_suite
    from duckrabbit.benchmark.suites.bistable.suite import BistableSuite
    from duckrabbit.support import outputs, specs

    loaded = load_suite(suite)
    images = images or (800 if isinstance(loaded, BistableSuite) else 6000)
    name, written = specs.parse(backbone)
    layers, typed = published.options_of(pretrained.find, written, f"The backbone {name}", skip=1)
    network = pretrained.find(name, **typed)
    earlier = _fitted_on(out)
    outputs.Guard([*loaded.files, *network.files], force).check([out], lambda _: earlier > 0)
    if not force and 0 < (count := len(loaded.training(images) or ())) < earlier:
        raise UserError(
            f"{out} was fitted on {earlier} images, and this head would have {count}. "
            "Write elsewhere, or add --force to replace it."
        )
    if isinstance(loaded, BistableSuite):
        refit_gaze(loaded, out, network, images, choose_device(device), layers)
    else:
        refit(loaded, out, network, images, choose_device(device), layers)
    typer.echo(f"Wrote {out}. Use it with --model {out}")


def _fitted_on(path: Path) -> int:
    """How many images the head in this file was fitted on; 0 if it is none."""
    from duckrabbit.benchmark.models.reference import described

    with suppress(UserError):
        return int(described(path)["images"]) if path.is_file() else 0
    return 0
