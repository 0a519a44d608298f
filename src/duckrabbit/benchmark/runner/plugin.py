"""A job's explainer, and what is known of where it came from."""

import enum
import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import duckrabbit
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.explainers import installed, registry
from duckrabbit.explainers.catalogue import CONTROLS, REGISTRY
from duckrabbit.explainers.contract import Explainer
from duckrabbit.explainers.saved import SavedMaps
from duckrabbit.records.record import ExplainerInfo
from duckrabbit.support import fingerprints, loading, sources, specs
from duckrabbit.support.errors import UserError

_LIBRARIES = (
    "torch torchvision timm open_clip_torch captum grad-cam lime numpy scipy pillow scikit-image "
    "scikit-learn"
)


@dataclass(frozen=True)
class Plugin:
    explainer: Explainer
    info: ExplainerInfo
    origin: str
    """Tells apart two plugins of one name."""
    files: frozenset[Path]
    environment: str
    """Of the installed code that it may use."""

    @classmethod
    def load(cls, job: Job, fresh: bool) -> "Plugin":
        """`fresh` says that this process has run no user's code, so files are what will run."""
        spec, preview = job.explainer, job.preview
        with sources.watch() as imported:
            explainer = (
                _as_stored(job) if job.options else registry.get_explainer(spec, preview=preview)
            )
        reference = registry.reference_of(spec) if isinstance(spec, str) else ""
        name, written = specs.parse(spec) if reference else ("", {})
        ours = name if name in REGISTRY else registry.registered_name(explainer)
        file, attribute = loading.file_of(reference), reference.rpartition(":")[2]
        source = None
        if isinstance(explainer, SavedMaps):
            source = sources.Source(frozenset(), fingerprints.of_path(explainer.path))
            attribute, written = "", {}
        elif reference.startswith(f"{registry.__package__}."):
            home = [Path(registry.__file__).resolve().parent]
            source = sources.Source.of(loading.module_of(reference), home=home)
        elif reference and fresh:
            source = sources.Source.of(loading.module_of(reference), imported, explainer.files)

        options = plain(explainer.options)
        # What JSON cannot hold is known by the text that it was made from.
        options |= {k: text for k, text in written.items() if str(options.get(k, "<"))[:1] == "<"}
        usual = plain(explainer.defaults | (dict(explainer.preview_options) if preview else {}))
        changed = [f"{k}={v}" for k, v in options.items() if k not in usual or usual[k] != v]
        # An option that names a file stands for its content.
        texts = [v for v in [*options.values(), *written.values()] if isinstance(v, str)]
        contents = sorted({fingerprints.of_path(Path(text)) for text in texts if _is_file(text)})
        info = ExplainerInfo(
            name=explainer.name,
            label=explainer.name + (f" ({', '.join(changed)})" if changed else ""),
            options=options,
            fingerprint=fingerprints.of(source.fingerprint, attribute, contents)
            if source
            else None,
            control=ours in CONTROLS,
            fits=explainer.defines("fit"),
            own_model=explainer.own_model is not None,
            handed_in=isinstance(explainer, SavedMaps),
            **_provenance(explainer, name, ours),
        )
        origin = f"{file.resolve()}:{attribute}" if file else reference
        environment = fingerprints.of(
            libraries() if ours else _installed(), sources.own_fingerprint()
        )
        return cls(explainer, info, origin, source.files if source else frozenset(), environment)


def _as_stored(job: Job) -> Explainer:
    """JSON changes some values, so the only options passed are those that were not the defaults."""

    def revived(value: Any) -> Any:
        return tuple(map(revived, value)) if isinstance(value, list) else value

    try:
        usual = plain(registry.get_explainer(job.explainer).options)
    except (TypeError, UserError):
        usual = {}  # It has an option without a default.
    written = specs.parse(job.explainer)[1]
    changed = {
        key: revived(value)
        for key, value in job.options.items()
        if key not in written and (key not in usual or usual[key] != value)
    }
    return registry.get_explainer(job.explainer, **changed)


def _provenance(explainer: Explainer, name: str, ours: str | None) -> dict[str, Any]:
    if ours:
        entry = REGISTRY[ours]
        about = {"description": entry.description, "citation": entry.citation}
        return about | {"registered": ours, "package": "duckrabbit"}
    about = {"description": str(explainer.description), "citation": str(explainer.citation)}
    if point := installed.find(name):
        about["description"] = about["description"] or installed.summary_of(point)
        about |= {"registered": name, "package": installed.package_of(point)}
    return about


def plain(values: Any) -> Any:
    """As JSON can hold it."""

    def stand_in(value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return value.value
        if getattr(value, "ndim", None) == 0:
            return value.item()
        return str(value) if isinstance(value, Path) else f"<{type(value).__name__}>"

    text = json.dumps(dict(values), default=stand_in, skipkeys=True)
    return json.loads(text, parse_constant=str)


@cache
def libraries() -> dict[str, str]:
    versions = {"duckrabbit": duckrabbit.__version__, "python": sys.version.split()[0]}
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _installed() -> list[str]:
    return sorted({found.name for folder in sys.path for found in Path(folder).glob("*.dist-info")})


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False
