"""The `NAME,option=value` syntax that names suites, models and explainers."""

import ast
import inspect
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pydantic

from duckrabbit.support.errors import UserError, suggestion

_SEPARATOR = re.compile(r",\s*([A-Za-z_][\w-]*)=")


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """Split off the options. Only a comma before `word=` separates, so values may hold commas.

    Nor does a comma inside a path, such as a sweep's `runs/lr=0.1,wd=0.01/model.py`.
    """
    keys: list[str] = []
    parts: list[str] = []
    start = 0
    for separator in _SEPARATOR.finditer(spec):
        if not _in_path(spec[start : separator.start()], spec[separator.start() :], not parts):
            parts.append(spec[start : separator.start()])
            keys.append(separator[1].replace("-", "_"))
            start = separator.end()
    name, *values = [*parts, spec[start:]]
    return name, dict(zip(keys, values, strict=True))


def _in_path(before: str, after: str, is_name: bool) -> bool:
    """Does the name of one file or folder run on from `before` into `after`?"""
    rest, *beyond = re.split(r"[/\\]", after, maxsplit=1)
    if is_name and beyond and re.search(r"=[^/\\]*$", before) and not _exists(before):
        return True  # A sweep's folder that is missing, which the error should name in full.
    # A value may list several paths, and a file may be followed by `:name` or by more options.
    starts = [0, *(mark.end() for mark in re.finditer(r"""[,\[("' ]""", before))]
    ends = [len(rest), *(mark.start() for mark in re.finditer(r"""[,:\])"']""", rest))]
    return any(_exists(before[start:] + rest[:end]) for start in starts for end in ends if end)


def _exists(text: str) -> bool:
    # Unlike pathlib's, these raise for no text, however long or odd.
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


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
