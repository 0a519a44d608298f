import io
import json
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console
from scipy import stats

from duckrabbit import metrics
from duckrabbit.benchmark.record import Failure, Fit, Record
from duckrabbit.leaderboard import board, notes, statistics, terminal
from duckrabbit.leaderboard.scores import Scores

STORED = Path(__file__).parents[1] / "stored" / "format-1.json"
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


def ranks(entries):
    return {entry.scores.record.explainer.name: entry.rank for entry in entries}


def test_score_weighs_the_three_levels_equally_and_leaves_out_apart():
    levels = ["apart"] * 2 + ["fused"] * 6 + ["nested"] * 2 + ["blended"] * 2
    scores = Scores(record("a", [1] * 2 + [0.6] * 6 + [0.3] * 2 + [0] * 2, levels))
    assert scores.estimate("score") == pytest.approx((0.3, 0.3, 0.3, 10))
    assert Scores(record("a", [1, 0, 0, 0], [None] * 4)).mean("score") == 0.25


def test_the_blur_is_chosen_on_the_other_half():
    assert Scores(record("a", [0.1] * 80, blurred=[0.4] * 80)).mean("score") == pytest.approx(0.4)
    # Blur helps one half and harms the other, so each half gets the choice that is worse for it.
    blurred = ([0.9] * 4 + [-0.5] * 4) * 10
    assert Scores(record("a", [0.1] * 80, blurred=blurred)).mean("score") == pytest.approx(-0.2)


def test_the_interval_and_the_test_agree_with_scipy():
    values = NOISE[0] + 0.02
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    assert statistics.estimate(values)[1:3] == pytest.approx(
        expected.confidence_interval, abs=0.002
    )
    exact = stats.permutation_test([values[:12]], np.mean, permutation_type="samples")
    assert statistics.p_value(values[:12], np.zeros(12, int)) == pytest.approx(
        exact.pvalue, abs=0.01
    )
    assert np.isnan(statistics.estimate(values[:1]).low)


def test_holms_correction_withholds_a_win_that_one_test_would_give():
    groups, worse = np.zeros(6, int), np.zeros(6)
    better = worse + 1  # p = 2/64
    assert statistics.ranks([better, worse], groups) == [1, 2]
    assert statistics.ranks([better, worse, worse], groups) == [1, 1, 1]


def test_methods_tie_unless_they_differ_significantly():
    own = Fit(images=1, seconds=1, own_model=True, facts={}, notes=[], concepts=[])
    (table,) = board.boards(
        [
            record("weak", 0.1 + NOISE[0]),
            record("good", 0.5 + NOISE[1]),
            record("also good", 0.5 + NOISE[2]),
            record("oracle", np.ones(80), control=True),
            record("own", NOISE[3], fits=[own]),
            record("broken", np.ones(80), failures=[Failure(image="0", kind="error", message="")]),
        ]
    )
    assert ranks(table.methods) == {"good": 1, "also good": 1, "weak": 3}
    assert ranks(table.own_models) == {"own": 1}
    assert ranks(table.controls + table.incomplete) == {"oracle": None, "broken": None}


def test_only_comparable_results_share_a_board_and_previews_do_not_rank():
    base = record("a", NOISE[0])
    others = [
        changed(base, **{part: changed(getattr(base, part), fingerprint="other")})
        for part in ("suite", "model", "metrics")
    ]
    assert len(board.boards([base, *others])) == 4
    for unranked in (
        changed(base, run=changed(base.run, preview=True)),
        changed(base, suite=changed(base.suite, size=240)),
        changed(base, suite=changed(base.suite, unranked="marked")),
    ):
        assert ranks(board.boards([unranked])[0].methods) == {"a": None}


def test_a_name_stays_text_in_the_terminal():
    output = io.StringIO()
    terminal.show(
        board.boards([record("[red]:duck:\x1b[2J", NOISE[0])])[0], Console(file=output, width=80)
    )
    assert "[red]:duck:?[2J" in output.getvalue()


def test_a_malformed_file_is_named_and_the_rest_are_read(tmp_path):
    good = json.loads(STORED.read_text())
    (tmp_path / "good.json").write_text(json.dumps(good), "utf-8-sig", newline="\r\n")
    (tmp_path / "cut.json").write_text(json.dumps(good)[:200])
    (tmp_path / "later.json").write_text(json.dumps(good | {"format": 99, "new": 1}))
    good["images"][1]["scores"]["separation"] = "high"
    (tmp_path / "word.json").write_text(json.dumps(good))
    records, faults = board.read_folder(tmp_path)
    assert len(records) == 1
    assert "cut.json is not a result" in faults[0]
    assert "later duckrabbit" in faults[1]
    assert "images.1.scores.separation" in faults[2]


def test_rows_of_one_name_are_told_apart():
    base = record("twin", NOISE[0])
    (table,) = board.boards(changed(base, run=changed(base.run, digest=d)) for d in ("aa", "bb"))
    labels = [notes.label_of(entry.scores.record, table) for entry in table.entries]
    assert labels == ["twin #aa", "twin #bb"]
