"""From a name, a reference or a function to an Explainer. Methods are imported when asked for."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from duckrabbit import loading, specs
from duckrabbit.errors import UserError, suggestion

if TYPE_CHECKING:
    from duckrabbit.explainers.contract import Explainer


class Entry(NamedTuple):
    reference: str
    description: str
    control: bool = False


_HERE = "duckrabbit.explainers"
REGISTRY = {
    "gradcam": Entry(f"{_HERE}.gradcam:GradCAM", "Grad-CAM (pytorch-grad-cam)"),
    "integrated-gradients": Entry(
        f"{_HERE}.integrated_gradients:IntegratedGradients", "Integrated Gradients (Captum)"
    ),
    "lime": Entry(f"{_HERE}.lime:Lime", "LIME on quickshift segments (lime)"),
    "pipnet": Entry(f"{_HERE}.pipnet:PIPNet", "PIP-Net prototypes; fits a model of its own"),
    "ace": Entry(f"{_HERE}.ace:ACE", "ACE concepts, scored by TCAV; fits"),
    "random": Entry(f"{_HERE}.controls:Random", "Noise", control=True),
    "center": Entry(f"{_HERE}.controls:Center", "A bump in the middle", control=True),
    "edges": Entry(f"{_HERE}.controls:Edges", "The image's edges", control=True),
    "oracle": Entry(f"{_HERE}.controls:Oracle", "The annotated box regions", control=True),
}
CONTROLS = [name for name, entry in REGISTRY.items() if entry.control]


def reference_of(spec: str) -> str:
    """The `file.py:name` or `module:name` behind a spec. Refuses bad names without importing."""
    name, _ = specs.parse(spec)
    if name in REGISTRY:
        return REGISTRY[name].reference
    if name.endswith(".py"):
        raise UserError(f"Say which function in {name} to run: {name}:NAME.")
    if ":" not in name:
        raise UserError(
            f"There is no explainer {name!r}. {suggestion(name, REGISTRY)} "
            "For your own, write file.py:name."
        )
    if (path := loading.file_of(name)) and not path.is_file():
        raise UserError(f"There is no file {path}.")
    return name


def registered_name(explainer: "Explainer") -> str | None:
    """Its name if it is one of ours. A subclass, or a plugin that borrows the name, is not."""
    kind = type(explainer)
    for name, entry in REGISTRY.items():
        if f"{kind.__module__}.".startswith(entry.reference.partition(":")[0] + ".") and (
            entry.reference.endswith(f":{kind.__qualname__}")
        ):
            return name
    return None


def get_explainer(
    spec: "str | Callable[..., Any]", *, preview: bool = False, **options: Any
) -> "Explainer":
    """An explainer from a registered name, `file.py:name`, `module:name`, a function or a class.

    Options come as keywords or in the text: `"lime,samples=200"`.
    """
    from duckrabbit.explainers.contract import Explainer
    from duckrabbit.explainers.function import wrap

    plugin: Any = spec
    name = None
    if isinstance(spec, str):
        written, found = specs.parse(spec)
        options = found | options
        plugin = loading.load_object(reference_of(spec))
        name = written.replace("\\", "/").rpartition("/")[2].replace(".py:", ":")

    if isinstance(plugin, Explainer):
        if options:
            raise UserError("An Explainer that is already built takes no options. Name its class.")
        explainer = plugin
    elif inspect.isclass(plugin) and issubclass(plugin, Explainer):
        options = {**plugin.preview_options, **options} if preview else options
        explainer = plugin(**specs.typed_options(plugin.__init__, options, name or "It", skip=1))
    else:
        explainer = wrap(plugin, options, name)
    name = name or registered_name(explainer) or type(explainer).__name__
    vars(explainer)["name"] = explainer.name or name
    return explainer
