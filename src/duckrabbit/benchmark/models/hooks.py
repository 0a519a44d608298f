"""The hooks on a network, and networks that add hooks while they run."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module
from torch.overrides import TorchFunctionMode
from torch.utils.hooks import RemovableHandle

_KINDS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def tables(network: nn.Module) -> list[dict[int, Any]]:
    """Each layer's hooks of each kind, by their ids."""
    return [vars(module)[kind] for module in network.modules() for kind in _KINDS]


def hooked(network: nn.Module) -> bool:
    return any(getattr(torch_module, f"_global{kind}") for kind in _KINDS) or any(tables(network))


@contextmanager
def tidied(network: nn.Module, lenient: bool = True) -> Iterator[list[tuple[dict[int, Any], Any]]]:
    """Removes the hooks that a pass adds to layers. The list then holds them, each with its table.

    If `lenient`, the pass may also ask for gradients where none will flow.
    """
    before = [(table, set(table)) for table in tables(network)]
    added: list[tuple[dict[int, Any], Any]] = []
    try:
        with Lenient() if lenient else nullcontext():
            yield added
    finally:
        added += [(table, table.pop(key)) for table, old in before for key in set(table) - old]


@torch.no_grad()
def settle(network: nn.Module, images: Tensor) -> Any:
    """Keep the hooks that only a first pass adds, and drop those that every pass has added.

    Returns the first pass's output.
    """
    before = list(map(set, tables(network)))
    output = network(images.clone())
    if before != list(map(set, tables(network))):
        with tidied(network, lenient=False) as added:
            network(images.clone())
        for table, hook in added:
            for key in [key for key, other in table.items() if _code(other) is _code(hook)]:
                del table[key]
    return output


def forward_hooks(network: nn.Module) -> frozenset[int]:
    return frozenset(key for layer in network.modules() for key in layer._forward_hooks)


def put_last(network: nn.Module, keys: frozenset[int]) -> None:
    """A network that reads a layer through a hook must get what a plugin's hook made of it."""
    for layer in network.modules():
        table: Any = layer._forward_hooks
        for key in [key for key in table if key in keys]:
            table.move_to_end(key)


def _code(hook: Any) -> object:
    """What two hooks made by the same line have in common."""
    function = getattr(hook, "func", hook)
    return getattr(function, "__code__", type(function))


class Lenient(TorchFunctionMode):
    """Lets a network hook a tensor that has no gradient, as none has under frozen weights."""

    needed = False

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in (Tensor.register_hook, Tensor.retain_grad) and not args[0].requires_grad:
            self.needed = True
            return RemovableHandle(OrderedDict())
        return function(*args, **(kwargs or {}))
