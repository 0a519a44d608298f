"""Every figure that docs/speed.md wants from a GPU, in one Markdown file, within 8 minutes.

    python perf/gpu_report.py [--device cuda:1] [--minutes 8] [--out runs]

The parts run in a worker, most important first, and the file is written after each. One that fails,
or takes over a quarter of the time, is named in the file, and the next gets a new worker.
Exits with 1 if a part is missing.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import closing
from functools import partial
from pathlib import Path

import gpu_figures as figures
import loky

from duckrabbit.support.storage import write_atomically

_CLOSING_SECONDS = 10
# loky would take a model's memory for a leak, and replace the worker.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class Worker:
    """One process for as long as all goes well, since importing torch takes seconds."""

    def __init__(self, seconds: float, longest: float) -> None:
        self._deadline, self._longest = time.monotonic() + seconds, longest
        self._pool: loky.ProcessPoolExecutor | None = None

    def run(self, work: Callable[[], str]) -> str:
        seconds = min(self._longest, self._deadline - time.monotonic())
        if seconds <= 0:
            raise TimeoutError("no time was left for it")
        self._pool = self._pool or loky.ProcessPoolExecutor(1, env=_NO_RESTARTS)
        future = self._pool.submit(work)
        if not wait([future], seconds).done:
            self.close()
            raise TimeoutError(f"stopped after {seconds:.0f} s")
        if future.exception():
            self.close()  # An error may leave CUDA unusable in that process.
        return future.result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


def report(machine: str, parts: Sequence[figures.Part], worker: Worker, path: Path) -> bool:
    """Writes the file as the parts end. Were all of them measured?"""
    sections: dict[str, list[str]] = {part.section: [] for part in parts}
    missing = dict.fromkeys((part.name for part in parts), "not reached")

    def write() -> None:
        blocks = ["\n".join([head, *rows]) for head, rows in sections.items() if rows]
        if missing:
            blocks += ["## Missing", "\n".join(f"- {name}: {why}" for name, why in missing.items())]
        write_atomically(path, "\n\n".join(["# GPU report", machine, *blocks]).encode() + b"\n")

    write()
    for part in parts:
        try:
            sections[part.section].append(line := worker.run(part.measure))
            del missing[part.name]
        except Exception as error:
            line = missing[part.name] = " ".join(f"{type(error).__name__}: {error}".split())
        write()
        print(f"{part.name}: {line}", flush=True)
    return not missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--out", type=Path, default=Path("runs"), help="a folder")
    parser.add_argument(
        "--suites", nargs="+", default=["drawn", "photos"], help="timings are of the first"
    )
    parser.add_argument("--model")
    parser.add_argument("--fits", nargs="+", default=["pipnet", "ace"])
    arguments = parser.parse_args()
    setting = figures.Setting(arguments.device, arguments.suites[0], arguments.model)
    parts = list(figures.parts(setting, arguments.suites, arguments.fits))
    path = arguments.out / time.strftime("gpu-report-%Y%m%d-%H%M%S.md")
    seconds = 60 * arguments.minutes

    worker = Worker(seconds - _CLOSING_SECONDS, seconds / 4)
    with tempfile.TemporaryDirectory() as cache, closing(worker):
        os.environ["DUCKRABBIT_CACHE"] = cache  # A fit that is reused has no time.
        try:
            machine = worker.run(partial(figures.machine, setting))
        except Exception as error:
            parser.exit(2, f"Error: {error}\n")
        whole = report(machine, parts, worker, path)
    print(f"Report: {path}")
    raise SystemExit(0 if whole else 1)


if __name__ == "__main__":
    main()
