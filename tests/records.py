"""Results with chosen scores, for the leaderboard's tests."""

from pathlib import Path

import numpy as np

from duckrabbit import metrics
from duckrabbit.leaderboard import board
from duckrabbit.leaderboard.reading import Filed
from duckrabbit.records.record import Record

STORED = Path(__file__).parent / "stored" / "format-1.json"
LEVELS = ["apart", "fused", "nested", "blended"] * 20
NOISE = np.random.default_rng(0).normal(0, 0.1, (4, 80))


def changed(part, **values):
    return part.model_copy(update=values)


def record(name, values, levels=LEVELS, control=False, blurred=None, **fields):
    base = Record.read(STORED)
    rows = [
        changed(
            base.images[0],
            id=str(index),
            level=level,
            scores=dict.fromkeys(metrics.METRICS, value)
            | ({} if blurred is None else {"separation_16": blurred[index]}),
        )
        for index, (level, value) in enumerate(zip(levels, values, strict=True))
    ]
    parts = {
        "explainer": changed(base.explainer, name=name, label=name, control=control),
        "suite": changed(base.suite, size=len(rows)),
        "run": changed(base.run, planned=len(rows)),
    }
    return changed(base, images=rows, **parts | fields)


def boards(records):
    return board.boards(map(Filed, records))


def write(folder, *records):
    folder.mkdir(parents=True, exist_ok=True)
    for index, each in enumerate(records):
        (folder / f"{index}.json").write_text(each.model_dump_json(), "utf-8")
    return folder


HOSTILE = [
    "<img src=x onerror=alert(1)></script><script>alert(2)</script>",
    r"\input{/etc/passwd} 100% $x^2$ a_b & #1 ~ }",
    "=HYPERLINK(1) | **bold** [a](b) www.x.org `c` &amp;\nnext",
    '../../ε-LRP é 解释 🦆 -- "q"',
    "_1. x",
]
