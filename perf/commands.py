"""Time whole commands beside an earlier commit's, and scoring on its own.

    python perf/commands.py [--against 0ea666c] [--explainer gradcam center] [--repeats 2]

Each command is `duckrabbit run -e NAME`, in full and with its checks, into an empty folder. The
two versions take turns, and the quickest of the repeats counts. Caches are warmed first.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
NEW_IN_VERSION_2 = ("discrimination", "difference")


def seconds_of(source: Path, out: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "duckrabbit", "run", "--out", out, *arguments],
        env=os.environ | {"PYTHONPATH": str(source)},
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start


def scoring(result_file: Path, suite: str) -> None:
    """Milliseconds an image for a result's stored maps, without the model's passes."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    import duckrabbit
    from duckrabbit.benchmark.runner.loaded import LoadedTask
    from duckrabbit.benchmark.runner.scoring import Scoring
    from duckrabbit.benchmark.tasks import Task
    from duckrabbit.metrics import METRICS

    stored = duckrabbit.Result.load(result_file).maps
    task = LoadedTask(Task(suite), "cpu")
    groups = [{i: stored[task.suite.ids[i]] for i in range(n, n + 10)} for n in range(0, 60, 10)]
    task.predict = lambda model, pixels: np.zeros((len(pixels), len(task.suite.classes)))
    task.logits = lambda indices, model: task.predict(model, indices)

    def measure(threads: int, wanted: list) -> float:
        task.pool, times = ThreadPoolExecutor(threads), []
        for _ in range(3):
            start = time.perf_counter()
            for group in groups:
                Scoring(task, group, wanted).finish(task.model)
            times.append(time.perf_counter() - start)
        return 1000 * min(times) / sum(map(len, groups))

    every = list(METRICS.values())
    earlier = [metric for metric in every if not metric.name.startswith(NEW_IN_VERSION_2)]
    print("\n| Scoring, ms an image | Without what ranks | All metrics |\n|---|--:|--:|")
    with threadpool_limits(1):
        for threads in sorted({1, task.cores}):
            cells = " | ".join(f"{measure(threads, wanted):.1f}" for wanted in (earlier, every))
            print(f"| On {threads} core{'s' * (threads > 1)} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="0ea666c", help="A commit of this repository.")
    parser.add_argument("--explainer", nargs="+", default=["gradcam", "center"])
    parser.add_argument("--suite", default="drawn")
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", given.against, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sources = folder / "src", ROOT / "src"
        seconds_of(sources[0], folder / "warm", "-ecenter", "--limit=1", "--suite", given.suite)
        seconds_of(sources[1], folder / "warm", "-ecenter", "--suite", given.suite)
        print(f"| Command | At {given.against}, s | Now, s | Share |\n|---|--:|--:|--:|")
        for explainer in given.explainer:
            arguments = "-e", explainer, "--suite", given.suite
            rounds = [
                [
                    seconds_of(source, folder / f"{explainer}-{turn}-{side}", *arguments)
                    for side, source in enumerate(sources)
                ]
                for turn in range(given.repeats)
            ]
            then, now = map(min, zip(*rounds, strict=True))
            print(
                f"| `run -e {explainer}` | {then:.1f} | {now:.1f} | {now / then:.0%} |", flush=True
            )
        scoring(next(folder.glob(f"{given.explainer[0]}-0-1/*/*/*.json")), given.suite)


if __name__ == "__main__":
    main()
