"""The `NAME,option=value` syntax that names suites, models and explainers."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import pydantic

from duckrabbit.errors import UserError, suggestion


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
            typed[key] = _convert(value, named.get(key))
        except pydantic.ValidationError as error:
            reason = error.errors()[0]["msg"]
            raise UserError(f"{owner}: option {key}={value!r} is not valid. {reason}.") from None
    return typed


def _convert(value: Any, parameter: inspect.Parameter | None) -> Any:
    if parameter is not None and not (
        parameter.annotation is parameter.empty or isinstance(parameter.annotation, str)
    ):
        config = pydantic.ConfigDict(arbitrary_types_allowed=True)
        adapter = pydantic.TypeAdapter(tuple[parameter.annotation], config=config)  # type: ignore[name-defined]
        return adapter.validate_python((value,))[0]
    if not isinstance(value, str):
        return value
    spelling = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        return pydantic.TypeAdapter(Any).validate_json(spelling)
    except pydantic.ValidationError:
        return value
