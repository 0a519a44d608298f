"""Options that several commands share."""

from typing import Annotated

import typer

Suite = Annotated[
    str, typer.Option("--suite", help="A name or a path, with options if wanted: drawn,seed=7")
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        help="clip, a timm name, a head file or file.py:name. By default, the suite's reference.",
    ),
]
Device = Annotated[
    str | None, typer.Option("--device", help="cpu, cuda, cuda:N or mps. By default, the best.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seeds the explainers, not the suite.")]
Force = Annotated[bool, typer.Option("--force", help="Reuse no result and no fit.")]
Explainers = Annotated[
    list[str] | None,
    typer.Option(
        "--explainer",
        "-e",
        help="A name, file.py:name, module:name or maps.npz, with options if wanted: "
        "lime,samples=200. May be repeated. By default, Grad-CAM, Integrated Gradients and LIME.",
    ),
]
Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", help="A metric of your own, as file.py:name. May be repeated."),
]
InProcess = Annotated[
    bool,
    typer.Option("--in-process", help="Run plugins in this process, so that breakpoint() works."),
]
SALIENCY = ["gradcam", "integrated-gradients", "lime"]
