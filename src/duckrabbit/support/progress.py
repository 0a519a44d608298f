"""Progress bars, on standard error so that tables can be piped."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich import progress
from rich.console import Console

T = TypeVar("T")


def console() -> Console:
    """For messages, which may hold users' text: none of it is read as markup."""
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console().print(message)


_still: ContextVar[bool] = ContextVar("still", default=False)


@contextmanager
def without_bars() -> Iterator[None]:
    """A bar would draw over a debugger's prompt."""
    token = _still.set(True)
    try:
        yield
    finally:
        _still.reset(token)


@contextmanager
def bar(description: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the bar."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console(),
        refresh_per_second=2,
        redirect_stdout=False,
        disable=_still.get(),
    ) as display:
        task = display.add_task(description[:40], total=total, completed=done)
        yield lambda steps: display.advance(task, steps)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate with a bar."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with bar(description, total) as advance:
        for item in items:
            yield item
            advance(1)
