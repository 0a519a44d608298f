"""What the adapters share: a library's method, and the keywords to call it with."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

from duckrabbit.explainers.contract import Explainer
from duckrabbit.support import specs
from duckrabbit.support.errors import UserError, suggestion


class Adapter(Explainer):
    """The keywords of the adapting line are its defaults, and a spec's options replace them."""

    def __init__(self, method: Any, keywords: dict[str, Any]) -> None:
        self.method, self._usual, self.keywords = method, keywords, keywords
        self._check_names()

    def accepted(self) -> Collection[str] | None:
        """The keywords that the method takes, or None if it takes any."""
        raise NotImplementedError

    def with_options(self, options: Mapping[str, Any]) -> Self:
        changed = copy.copy(self)
        changed.keywords = self.keywords | specs.typed_options(lambda **_: None, options, "It")
        changed._check_names()
        return changed

    @property
    def method_name(self) -> str:
        return str(getattr(self.method, "__name__", type(self.method).__name__))

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.keywords)

    @property
    def defaults(self) -> dict[str, Any]:
        return dict(self._usual)

    def _check_names(self) -> None:
        accepted = self.accepted()
        for key in self.keywords:
            if accepted is not None and key not in accepted:
                hint = suggestion(key, accepted)
                raise UserError(f"{self.method_name} has no option {key!r}. {hint}")


def parameters_of(function: Callable[..., Any]) -> set[str]:
    found = inspect.signature(function).parameters.values()
    return {p.name for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)} - {"self"}


def is_open_ended(function: Callable[..., Any]) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())
