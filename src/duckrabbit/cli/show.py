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
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that duckrabbit did not write.")
    ] = False,
) -> None:
    """Draw an image with its boxes, eyes and gaze beside each method's two maps.

    A picture of your own is put to CLIP, unless --model names another.

    \b
    duckrabbit show nested-003 --suite photos
    duckrabbit show pair-000a --suite bistable
    duckrabbit show picture.png duck rabbit
    """
    from duckrabbit.benchmark.pictures.maps import write_maps
    from duckrabbit.benchmark.pictures.saving import check_picture
    from duckrabbit.benchmark.runner.job import Job
    from duckrabbit.benchmark.suites import load_suite
    from duckrabbit.benchmark.tasks import Task
    from duckrabbit.explainers.registry import reference_of
    from duckrabbit.support.outputs import Guard

    for spec in explainer or ():
        reference_of(spec)
    if classes and (len(classes) != 2 or classes[0] == classes[1]):
        raise UserError("Name two different classes: duckrabbit show picture.png duck rabbit")
    loaded = load_suite(suite)
    check_picture(out, Guard([*loaded.files, *[Path(image)] * bool(classes)], force))

    from duckrabbit.benchmark.runner.showing import explain_picture, explain_sample

    jobs = [
        Job(spec, Task(loaded, model), device=device, seed=seed, preview=preview)
        for spec in explainer or options.SALIENCY
    ]
    if classes:
        explained = [explain_picture(jobs, Path(image), (classes[0], classes[1]))]
    else:
        explained = explain_sample(jobs, image)
    write_maps(explained, out)
    typer.echo(f"Wrote {out}")
