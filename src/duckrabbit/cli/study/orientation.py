"""`duckrabbit study orientation`."""

from enum import StrEnum
from typing import Annotated

import typer

from duckrabbit.cli import options
from duckrabbit.cli.study import shared


class Experiment(StrEnum):
    absolute = "absolute"
    relative = "relative"
    decoder = "decoder"
    illusions = "illusions"


class Weights(StrEnum):
    pretrained = "pretrained"
    untrained = "untrained"
    shuffled = "shuffled"


def orientation(
    backbone: Annotated[
        str, typer.Option(help="The timm name of a convolutional network, such as vgg16.")
    ] = "resnet18.tv_in1k",
    experiment: Annotated[
        list[Experiment] | None, typer.Option(help="May be repeated. By default, all.")
    ] = None,
    weights: Annotated[
        list[Weights] | None, typer.Option(help="May be repeated. By default, all.")
    ] = None,
    full: shared.Full = False,
    seeds: shared.Seeds = shared.SEEDS,
    out: shared.Out = shared.RUNS / "orientation",
    device: options.Device = None,
    force: shared.Force = False,
) -> None:
    """Does a backbone share human orientation illusions?

    The same command resumes a run that was stopped.
    """
    from duckrabbit.studies.orientation.study import study
    from duckrabbit.studies.run import Plan, Run

    experiments = [each.value for each in Experiment if each in (experiment or Experiment)]
    chosen = [each.value for each in Weights if each in (weights or Weights)]
    size = {"experiments": len(experiments), "weights": len(chosen)}
    plan = Plan(("results", "summary", "curves"), experiments, size=size)
    run = Run.of(out, seeds, full, device, force, plan)
    shared.finish(study(run, backbone, experiments, chosen), run)
