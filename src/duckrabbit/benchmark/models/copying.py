"""Copying a module in whatever state research code has left it."""

import copy
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from duckrabbit.benchmark.models import hooks
from duckrabbit.support.errors import UserError


def copy_of(module: nn.Module) -> nn.Module:
    memo: dict[int, Any] = {}
    try:
        twin: nn.Module = deep(module, memo)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise UserError(
            f"{type(module).__name__} cannot be copied ({error}). Delete "
            f"{_culprit(module)} before passing the model."
        ) from None
    rebind(twin, memo)
    return twin


@torch.inference_mode(False)
def deep(value: Any, memo: dict[int, Any]) -> Any:
    """As `copy.deepcopy`, but activations lose their graph, and no tensor is inference-only."""
    with _Detaching():
        return copy.deepcopy(value, memo)


def rebind(twin: nn.Module, memo: dict[int, Any]) -> None:
    """Point a copy's closures at the copy. Else its hooks would write into the original."""
    tables: list[dict[Any, Any]] = [*hooks.tables(twin), *map(vars, twin.modules())]
    for table in tables:
        table.update({key: _rebound(value, memo) for key, value in table.items()})


def _rebound(value: Any, memo: dict[int, Any]) -> Any:
    if not isinstance(value, FunctionType):
        return value

    def twin_of(held: Any) -> Any:
        if isinstance(held, MethodType) and id(held.__self__) in memo:
            return MethodType(held.__func__, memo[id(held.__self__)])
        return memo.get(id(held), held)

    def cell_of(cell: CellType) -> CellType:
        with suppress(ValueError):  # A cell may be empty.
            if (held := twin_of(cell.cell_contents)) is not cell.cell_contents:
                return memo.setdefault(id(cell), CellType(held))  # type: ignore[no-any-return]
        return cell

    closure = tuple(map(cell_of, value.__closure__ or ()))
    defaults = tuple(map(twin_of, value.__defaults__ or ()))
    old = [*(value.__closure__ or ()), *(value.__defaults__ or ())]
    if all(a is b for a, b in zip(old, [*closure, *defaults], strict=True)):
        return value
    function = FunctionType(value.__code__, value.__globals__, value.__name__, defaults, closure)
    function.__kwdefaults__ = value.__kwdefaults__
    return function


def _culprit(module: nn.Module) -> str:
    for path, layer in module.named_modules():
        # The layers stand for themselves, so that each attribute is tried alone.
        memo: dict[int, Any] = {id(other): other for other in module.modules()}
        for name, value in vars(layer).items():
            try:
                deep(value, memo)
            except (TypeError, RuntimeError, copy.Error):
                return f"its attribute {f'{path}.{name}'.lstrip('.')}"
    return "what cannot be copied"


class _Detaching(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))
