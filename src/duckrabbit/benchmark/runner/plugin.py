"""A job's explainer, and what is known of where it came from."""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import duckrabbit
from duckrabbit import fingerprints, loading, sources
from duckrabbit.benchmark.record import ExplainerInfo
from duckrabbit.explainers import registry
from duckrabbit.explainers.contract import Explainer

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
    def load(cls, spec: Any, preview: bool, fresh: bool) -> "Plugin":
        """`fresh` says that this process has run no user's code, so files are what will run."""
        with sources.watch() as imported:
            explainer = registry.get_explainer(spec, preview=preview)
        ours = registry.registered_name(explainer)
        reference = registry.reference_of(spec) if isinstance(spec, str) else None
        source = None
        if ours and not (reference and loading.file_of(reference)):
            module = registry.REGISTRY[ours].reference.partition(":")[0]
            home = Path(registry.__file__).resolve().parent
            source = sources.Source.of(sys.modules[module], home=[home])
        elif reference and fresh:
            source = sources.Source.of(loading.module_of(reference), imported, explainer.files)

        options = plain(explainer.options)
        usual = plain(explainer.defaults | (dict(explainer.preview_options) if preview else {}))
        changed = [f"{k}={v}" for k, v in options.items() if k not in usual or usual[k] != v]
        # An option that names a file stands for its content.
        named = [v for v in options.values() if isinstance(v, str) and _is_file(v)]
        contents = [fingerprints.of_path(Path(name)) for name in named]
        info = ExplainerInfo(
            name=explainer.name,
            label=explainer.name + (f" ({', '.join(changed)})" if changed else ""),
            options=options,
            fingerprint=fingerprints.of(source.fingerprint, contents) if source else None,
            control=ours in registry.CONTROLS,
            fits=explainer.defines("fit"),
        )
        origin = str(loading.file_of(reference) or reference) if reference and not ours else ""
        environment = fingerprints.of(libraries() if ours else _installed())
        return cls(explainer, info, origin, source.files if source else frozenset(), environment)


def plain(values: Any) -> Any:
    """As JSON can hold it."""

    def stand_in(value: Any) -> Any:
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
