"""A model as Captum's LRP needs it: every step a layer of its own, used once, with a rule.

Captum sees only layers. Relevance that passes any other step, such as a ResNet's `x + shortcut`,
is treated as a gradient, and the map is wrong without an error.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from captum.attr._utils.lrp_rules import EpsilonRule
from torch import Tensor, fx, nn

from duckrabbit.explainers import layers
from duckrabbit.support.errors import UserError

Rules = Mapping[type, Callable[[], Any]]

_WEIGHTED = (nn.Conv2d, nn.Linear, nn.BatchNorm2d)
# Layers and functions that are linear, at least piece by piece, as the epsilon rule requires.
_LINEAR = {
    *("ReLU", "LeakyReLU", "relu", "leaky_relu", "Identity", "Dropout", "Dropout2d", "dropout"),
    *("MaxPool2d", "AdaptiveMaxPool2d", "max_pool2d", "adaptive_max_pool2d", "amax"),
    *("AvgPool2d", "AdaptiveAvgPool2d", "avg_pool2d", "adaptive_avg_pool2d", "mean", "sum"),
    *("Flatten", "flatten", "view", "reshape", "squeeze", "permute", "contiguous", "getitem"),
    *("add", "sub", "cat"),
}
_ADVICE = "DeepLift and InputXGradient are its nearest kin, and need no rules."


def inputs(model: Any, images: Tensor) -> Tensor:
    """What the network itself gets: relevance is in proportion to an input, so its zero matters."""
    return images if model.std is None else (images - model.mean) / model.std


def with_rules(model: Any, rules: Rules, layer: nn.Module | None) -> list[nn.Module]:
    """A copy of the model that starts at `inputs`, and then the last step of `layer`, if any."""
    parts = layers.need(model, "network"), model.head
    whole, tracer = nn.Sequential(*(part for part in parts if part is not None)), _Tracer(layer)
    try:
        graph = tracer.trace(whole)
    except (fx.proxy.TraceError, RuntimeError, TypeError) as error:
        raise UserError(
            f"LRP needs each step of the model, and torch.fx cannot trace it ({error}). {_ADVICE}"
        ) from None

    steps: dict[str, Any] = {}
    varying: set[fx.Node] = set()
    for node in graph.nodes:
        sources = tuple(source for source in node.all_input_nodes if source in varying)
        if node.op == "get_attr":
            owner, _, name = node.target.rpartition(".")
            steps[node.name] = getattr(whole.get_submodule(owner), name).detach()
            node.target = node.name
        elif node.op == "placeholder":
            varying.add(node)
        elif node.op != "output" and sources and node.target not in ("size", "dim", getattr):
            varying.add(node)
            steps[node.name] = _step(whole, node, sources, rules)
            node.op, node.target = "call_module", node.name
    network = fx.GraphModule(steps, graph)
    return [network] if layer is None else [network, steps[tracer.end.name]]


def _step(whole: nn.Module, node: fx.Node, sources: tuple[fx.Node, ...], rules: Rules) -> nn.Module:
    """The layer that does the node's work. The node's arguments are changed to suit it."""
    function: Any = node.target
    step: Any
    if node.op == "call_module":
        module = whole.get_submodule(function)
        if type(module) in (*rules, *_WEIGHTED, nn.Tanh) or hasattr(module, "rule"):
            step = copy.deepcopy(module)
            if type(module) in rules:
                step.rule = rules[type(module)]()
            return step  # type: ignore[no-any-return]
        name, function = type(module).__name__, module.__call__
    else:
        name = getattr(function, "__name__", function)
        function = getattr(Tensor, name) if node.op == "call_method" else function
    factors = [operand in sources for operand in node.args]
    scales = (name == "mul" and not all(factors)) or (name == "truediv" and not factors[1])
    if name not in _LINEAR and not scales:
        own = f"If you know one, pass rules={{nn.{name}: RULE}}. " * (node.op == "call_module")
        raise UserError(f"LRP has no rule for this model's {name}. {own}{_ADVICE}")
    node.args, node.kwargs = sources, {"operands": node.args, "named": node.kwargs}
    return _Linear(function)


class _Linear(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function, self.rule = function, EpsilonRule()

    def forward(self, *sources: Tensor, operands: Any, named: Any) -> Tensor:
        """Captum's hooks see `sources` alone: those operands that depend on the image."""
        return self.function(*operands, **named).clone()


class _Tracer(fx.Tracer):
    """Also notes the node at which one layer ends."""

    end: fx.Node

    def __init__(self, layer: nn.Module | None) -> None:
        super().__init__()
        self._layer = layer

    def call_module(self, m: nn.Module, *arguments: Any, **keywords: Any) -> Any:
        output = super().call_module(m, *arguments, **keywords)
        if m is self._layer:
            self.end = output.node
        return output
