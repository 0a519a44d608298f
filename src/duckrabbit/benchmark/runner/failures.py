"""Putting what went wrong in a plugin into words."""

import traceback
from pathlib import Path

import duckrabbit
from duckrabbit.records.record import Failure
from duckrabbit.support.errors import PluginError, UserError


def of(error: BaseException, image: str | None) -> Failure:
    """Our own errors are a sentence. Any other has its traceback, from the plugin's frame on."""
    if isinstance(error, UserError | PluginError):
        return Failure(image=image, kind="error", message=str(error))
    ours = str(Path(duckrabbit.__file__).parent)
    start = error.__traceback__
    while start and start.tb_frame.f_code.co_filename.startswith(ours):
        start = start.tb_next
    if not isinstance(error, SyntaxError):
        start = start or error.__traceback__
    lines = traceback.format_exception(type(error), error, start)
    return Failure(image=image, kind="error", message="".join(lines).rstrip())
