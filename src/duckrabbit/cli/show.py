"""`duckrabbit show`: one image beside each method's two maps."""

from pathlib import Path
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.support.errors import UserError


def show(
    image: Annotated[
        str, typer.Argument(help="A suite image's id or number, or a picture file.")
    ] = "1",
    classes: Annotated[
        list[str] | None, typer.Argument(help="For a picture file: two class names.")
    ] = None,
    suite: options.Suite = "drawn",
    explainer: options.Explainers = None,
    model: options.Model = None,
    preview: Annotated[bool, typer.Option("--preview", help="Use cheap options.")] = False,
    device: options.Device = None,
    seed: options.Seed = 0,
    out: Annotated[Path, typer.Option(help="The picture to write.")] = Path("runs/show.png"),
) -> None:
    """Draw an image with its boxes, eyes and gaze beside each method's two maps.

    \b
    duckrabbit show nested-003 --suite photos
    duckrabbit show picture.png duck rabbit
    """
    from duckrabbit.benchmark.pictures.maps import write_maps
    from duckrabbit.benchmark.pictures.saving import check_format
    from duckrabbit.benchmark.runner.job import Job
    from duckrabbit.benchmark.runner.showing import explain_picture, explain_sample
    from duckrabbit.explainers.registry import reference_of

    check_format(out)
    for spec in explainer or ():
        reference_of(spec)
    jobs = [
        Job(spec, suite, model, device=device, seed=seed, preview=preview)
        for spec in explainer or options.SALIENCY
    ]
    if classes and (len(classes) != 2 or classes[0] == classes[1]):
        raise UserError("Name two different classes: duckrabbit show picture.png duck rabbit")
    if classes and out.resolve() == Path(image).resolve():
        raise UserError(f"--out would overwrite {image}. Name another file.")
    if classes:
        explained = explain_picture(jobs, Path(image), (classes[0], classes[1]))
    else:
        explained = explain_sample(jobs, image)
    write_maps([explained], out)
    typer.echo(f"Wrote {out}")
