"""The `NAME,option=value` syntax that names suites, models and explainers."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pydantic

from duckrabbit.support.errors import UserError, suggestion


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """Split off the options. Only a comma before `word=` separates, so values may hold commas."""
    name, *pairs = re.split(r",\s*(?=[A-Za-z_][\w-]*=)", spec)
    options = {}
    for pair in pairs:
        key, value = pair.split("=", 1)
        options[key.replace("-", "_")] = value
    return name, options


def typed_options(
    target: Callable[..., Any], options: Mapping[str, Any], owner: str, skip: int = 0
) -> dict[str, Any]:
    """Check options against `target`'s parameters after the first `skip`, and convert text."""
    parameters = list(inspect.signature(target).parameters.values())
    open_ended = target is not object.__init__ and any(p.kind is p.VAR_KEYWORD for p in parameters)
    named = {
        p.name: p for p in parameters[skip:] if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }
    typed = {}
    for key, value in options.items():
        if key not in named and not open_ended:
            hint = suggestion(key, named) if named else "It takes none."
            raise UserError(f"{owner} has no option {key!r}. {hint}")
        try:
            typed[key] = _convert(value, named.get(key), target)
        except pydantic.ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise UserError(f"{owner}: option {key}={value!r} is not valid. {reason}.") from None
    return typed


def _convert(value: Any, parameter: inspect.Parameter | None, target: Callable[..., Any]) -> Any:
    kind = Any if parameter is None else _type_of(parameter, target)
    if kind is not Any:
        config = pydantic.ConfigDict(arbitrary_types_allowed=True)
        adapter = pydantic.TypeAdapter(tuple[kind], config=config)  # type: ignore[valid-type]
        return adapter.validate_python((value,))[0]
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.title() if value in ("true", "false", "none") else value)
    except (ValueError, SyntaxError):
        return value


def _type_of(parameter: inspect.Parameter, target: Callable[..., Any]) -> Any:
    """Its annotation; failing that the type of a default that is a flag or text; or else Any."""
    if isinstance(parameter.annotation, str):
        # Postponed annotations are text, and may name what only a type checker imports.
        with suppress(NameError):
            function = inspect.unwrap(getattr(target, "func", target))
            return eval(parameter.annotation, getattr(function, "__globals__", {}))
    elif parameter.annotation is not parameter.empty:
        return parameter.annotation
    return type(parameter.default) if isinstance(parameter.default, bool | str) else Any
