"""What may be reused. Each key covers what its step reads, and nothing else.

Code counts by its syntax. What a method reads while it runs is not known beforehand: it is noted
beside the fit and the maps, and checked before either is reused.
"""

import inspect
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from duckrabbit.benchmark.suites.suite import Suite
from duckrabbit.explainers.catalogue import ANNOTATED
from duckrabbit.records.record import ExplainerInfo
from duckrabbit.support import fingerprints, libraries, sources

_SUITES = sources.PACKAGE / "benchmark" / "suites"
_TO_REGIONS = ("metrics/definitions.py", "metrics/regions.py", "benchmark/suites/geometry.py")
_TO_LOGITS = (
    "benchmark/inputs.py",
    *(f"benchmark/models/{name}.py" for name in ("classifier", "hooks", "shortcut")),
)


def of_images(suite: Suite) -> str:
    """Of what makes a suite's pixels, beyond its fingerprint."""
    if suite.code is None:
        return _code("benchmark/suites/images.py")
    files = sorted(file for file in suite.code.rglob("*") if "__pycache__" not in file.parts)
    data = [fingerprints.of_path(f) for f in files if f.is_file() and f.suffix != ".py"]
    code = sources.imports_of([file for file in files if file.suffix == ".py"], [_SUITES])
    return fingerprints.of(sources.of_code(code), data, _versions("numpy", "scipy", "pillow"))


def of_model(fingerprint: str, layers: Iterable[type], images: str) -> str:
    """Of the way from a sample to its logits. `layers` are the classes of the model's modules."""
    ours = {kind for kind in layers if kind.__module__.startswith("duckrabbit.")}
    files = {Path(inspect.getfile(kind)).resolve() for kind in ours}
    return fingerprints.of(fingerprint, images, sources.of_code(files), _code(*_TO_LOGITS))


def of_logits(model: str, suite: Suite, device: str) -> str:
    versions = _versions("torch", "timm", "open_clip_torch", "pillow")
    return fingerprints.of(model, suite.fingerprint, device, versions)


def of_method(info: ExplainerInfo, options: Any, seed: int, model: str, randomised: bool) -> str:
    """What the fit and the maps both depend on. `options` are as given, paths and all."""
    contract = _code(
        "explainers/*.py",
        "explainers/adapters/*.py",
        "support/weights.py",
        but=tuple(f"explainers/{name}.py" for name in ("catalogue", "conformance", "installed")),
    )
    shuffle = randomised and _code("benchmark/models/randomising.py")
    return fingerprints.of(info.fingerprint, options, seed, model, contract, shuffle)


def of_fit(method: str, suite: Suite, fold: int, device: str) -> str:
    data = suite.training_fingerprint or suite.fingerprint
    return fingerprints.of(method, data, fold, device, _code("benchmark/runner/fitting.py"))


def of_work(method: str, suite: Suite, precision: str, info: ExplainerInfo) -> str:
    """The part of the maps' key that all workers of a run must share."""
    fitting = info.fits and _code("benchmark/runner/fitting.py")
    asking = _code("benchmark/runner/asking.py")
    regions = info.registered in ANNOTATED and _code(*_TO_REGIONS)
    return fingerprints.of(method, suite.fingerprint, precision, fitting, asking, regions)


def of_maps(work: str, images: list[int], device: str) -> str:
    return fingerprints.of(work, images, device)


def of_scores() -> str:
    """Of any metric of ours. Scores are reused only with the very maps that they came from."""
    return _code("metrics/*.py", "benchmark/runner/scoring.py", "benchmark/suites/geometry.py")[:12]


def of_checks() -> str:
    return _code("explainers/conformance.py", "benchmark/models/randomising.py")


@cache
def _code(*patterns: str, but: tuple[str, ...] = ()) -> str:
    assert all(map(sources.ours, (*patterns, *but))), "A file that a key covers has moved."
    return sources.of_code(sources.ours(*patterns, but=but))


def _versions(*names: str) -> list[str | None]:
    return [libraries.versions().get(name) for name in names]
