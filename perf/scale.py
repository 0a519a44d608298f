"""Time and peak memory of a whole command, from start to table, as a suite grows.

    python perf/scale.py [--sizes 240 2400] [--suite 'photos,size={}'] [--explainer gradcam]

`{}` in the suite stands for the size. Memory is the sum over the command and its workers.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time

import psutil


def measure(arguments: list[str]) -> tuple[float, float]:
    """Seconds, and MiB."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "duckrabbit", "run", "--out", out, *arguments]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)
        if process.returncode:
            raise SystemExit(process.returncode)
        return time.perf_counter() - start, peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[240, 2400])
    parser.add_argument("--suite", default="photos,size={}")
    parser.add_argument("--explainer", default="gradcam")
    arguments, further = parser.parse_known_args()
    print("| Images | Seconds | Peak MiB |\n|--:|--:|--:|")
    for size in arguments.sizes:
        suite = arguments.suite.format(size)
        seconds, memory = measure(["--suite", suite, "-e", arguments.explainer, *further])
        print(f"| {size:,} | {seconds:.1f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
