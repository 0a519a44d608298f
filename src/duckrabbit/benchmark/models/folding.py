"""A faster route through a network, taken only while no plugin could tell the difference.

Images go through channels last, and a ResNet's batch norms may be folded into its convolutions,
from the current weights at every call. The network is never altered, and once a plugin hooks,
swaps or patches any layer, it runs as it is.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional
from torch.nn.modules import module as torch_module

Stage = Callable[[Tensor], Tensor]
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


class Folded:
    def __init__(self, network: nn.Module) -> None:
        self._structure = _structure(network)
        self._stages: tuple[Stage, Stage] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy traces its own network: this one's stages are bound to this one's layers."""
        return vars(self) | {"_stages": None}

    def stages(self, network: nn.Module, fold: bool) -> tuple[Stage, Stage] | None:
        """An affine start and the rest, or None where the network must run as it is."""
        if (
            torch.jit.is_tracing()  # type: ignore[attr-defined]
            or torch.compiler.is_compiling()
            or _structure(network) != self._structure
        ):
            return None
        unfolded = (lambda images: images), network
        if fold and self._stages is None:
            # Other families vary too much for a trace to be trusted unseen.
            traced = _trace(network) if type(network).__name__ == "ResNet" else None
            self._stages = traced or unfolded
        return self._stages if fold else unfolded


def hooked(network: nn.Module) -> bool:
    return any(getattr(torch_module, f"_global{kind}") for kind in _HOOKS) or any(
        vars(module)[kind] for module in network.modules() for kind in _HOOKS
    )


def _structure(network: nn.Module) -> list[Any]:
    """All that a trace depends on: the layers, their mode, and the code that they run."""
    modules = list(network.modules())
    owners = [*modules, *dict.fromkeys(map(type, modules))]
    return [
        [(module, module.training) for module in modules],
        [[value for value in vars(owner).values() if callable(value)] for owner in owners],
        [functional.conv2d, functional.batch_norm, functional.relu],
    ]


def _trace(network: nn.Module) -> tuple[Stage, Stage] | None:
    try:
        traced = fx.symbolic_trace(network)
    except (fx.proxy.TraceError, TypeError):
        return None
    graph = traced.graph

    def layer(node: Any, kind: type) -> bool:
        return node.op == "call_module" and type(traced.get_submodule(node.target)) is kind

    for node in list(graph.nodes):
        source = node.args[0] if node.args else None
        if not isinstance(source, fx.Node) or len(source.users) > 1:
            continue
        if layer(node, nn.BatchNorm2d) and layer(source, nn.Conv2d):
            with graph.inserting_before(node):
                pair = graph.get_attr(str(source.target)), graph.get_attr(str(node.target))
            node.op, node.target, node.args = "call_function", _convolve, (source.args[0], *pair)
            graph.erase_node(source)
        elif layer(node, nn.Identity):
            node.replace_all_uses_with(source)
            graph.erase_node(node)
        elif layer(node, nn.ReLU) and source.target in (_convolve, operator.add):
            node.op, node.target = "call_function", torch.relu_

    start = next(iter(graph.nodes))
    first = next(iter(start.users))
    if len(start.users) > 1 or first.target is not _convolve:
        return None
    convolution, norm = (network.get_submodule(part.target) for part in first.args[1:])
    for relu in [user for user in first.users if user.target is torch.relu_]:
        relu.target = torch.relu  # The second stage's input is the caller's tensor.
        pool = next(iter(relu.users))
        if len(relu.users) == 1 and layer(pool, nn.MaxPool2d):
            # The two commute, and pooling first leaves a quarter of the values to clip.
            relu.op, relu.target, pool.op, pool.target = pool.op, pool.target, relu.op, relu.target
    first.replace_all_uses_with(start)
    graph.erase_node(first)
    traced.recompile()
    return lambda images: _convolve(images, convolution, norm), traced.forward


def _convolve(values: Tensor, convolution: Any, norm: Any) -> Tensor:
    scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
    shift = -norm.running_mean if convolution.bias is None else convolution.bias - norm.running_mean
    weight = convolution.weight * scale[:, None, None, None]
    output: Tensor = convolution._conv_forward(values, weight, norm.bias + shift * scale)
    return output
