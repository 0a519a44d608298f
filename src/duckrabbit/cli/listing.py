"""`duckrabbit list`: what can be named."""

import typer


def listing() -> None:
    """List the suites, models, explainers and controls."""
    from duckrabbit.benchmark.suites import SUITES
    from duckrabbit.explainers.registry import REGISTRY

    sections = {
        "Suites": SUITES | {"PATH": "A folder with annotations.csv, a COCO file, or Ambivision's"},
        "Models": {
            "resnet18-drawn": "The reference model of drawn",
            "resnet18-photos": "The reference model of photos",
            "clip": "Zero-shot CLIP ViT-B/32, for any class names",
            "TIMM_NAME": "With a head fitted on the suite, or ImageNet's with ,labels=FILE",
            "file.py:name": "Your own module",
        },
        "Explainers": {name: e.description for name, e in REGISTRY.items() if not e.control}
        | {"file.py:name": "Your own function or Explainer"},
        "Controls": {name: e.description for name, e in REGISTRY.items() if e.control},
    }
    for title, entries in sections.items():
        typer.echo(title)
        for name, description in entries.items():
            typer.echo(f"  {name:<22}{description}")
