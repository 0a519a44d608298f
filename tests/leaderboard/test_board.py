import io
import json

import numpy as np
import pytest
from records import NOISE, STORED, boards, changed, record, write
from rich.console import Console
from scipy import stats

from duckrabbit.leaderboard import board, notes, reading, statistics
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.tables import terminal
from duckrabbit.records.record import FORMAT, Check, Failure, Fit, Randomised, Record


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
    assert statistics.p_values([values[:12]], np.zeros(12, int))[0] == pytest.approx(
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
    (table,) = boards(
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
    assert len(boards([base, *others])) == 4
    for unranked in (
        changed(base, run=changed(base.run, preview=True)),
        changed(base, suite=changed(base.suite, size=240)),
        changed(base, suite=changed(base.suite, unranked="marked")),
    ):
        assert ranks(boards([unranked])[0].methods) == {"a": None}


def test_a_name_stays_text_in_the_terminal():
    output = io.StringIO()
    terminal.show(
        boards([record("[red]:duck:\x1b[2J", NOISE[0])])[0], Console(file=output, width=80)
    )
    assert "[red]:duck:?[2J" in output.getvalue()


def test_a_malformed_file_is_named_and_the_rest_are_read(tmp_path):
    good = json.loads(STORED.read_text())
    (tmp_path / "good.json").write_text(json.dumps(good), "utf-8-sig", newline="\r\n")
    (tmp_path / "cut.json").write_text(json.dumps(good)[:200])
    (tmp_path / "later.json").write_text(json.dumps(good | {"format": 99, "new": 1}))
    good["images"][1]["scores"]["separation"] = "high"
    (tmp_path / "word.json").write_text(json.dumps(good))
    records, faults = reading.read_folders([tmp_path])
    assert len(records) == 1
    assert "cut.json is not a result" in faults[0]
    assert "later duckrabbit" in faults[1]
    assert "images.1.scores.separation" in faults[2]


def test_rows_of_one_name_are_told_apart():
    base = record("twin", NOISE[0])
    (table,) = boards(changed(base, run=changed(base.run, digest=d)) for d in ("aa", "bb"))
    labels = [entry.label for entry in table.entries]
    assert labels == ["twin #aa", "twin #bb"]


def test_a_large_board_still_tells_methods_apart():
    """With 50 methods, Holm's first bar is below the least p of 20,000 flips."""
    scores = [np.full(30, index / 50) for index in range(50)]
    assert statistics.ranks(scores, np.zeros(30, int)) == list(range(50, 0, -1))


def test_shared_resamples_give_the_intervals_of_plain_ones(monkeypatch):
    shared = statistics.estimate(NOISE[0])
    monkeypatch.setattr(statistics, "_CELLS", statistics.RESAMPLES * 80 - 1)
    assert statistics.estimate(NOISE[0]) == pytest.approx(shared, abs=1e-4)


def randomised(name, real, kept, **fields):
    again = Randomised(images=record(name, np.full(80, kept)).images[:48])
    return record(name, real + NOISE[0] - NOISE[0].mean(), **{"randomised": again} | fields)


def test_a_method_that_keeps_over_half_its_score_is_listed_but_not_ranked():
    crash = Randomised(failures=[Failure(image=None, kind="error", message="a\nKeyError: 1")])
    cheat = [Check(name="other-target", status="failed", message="")]
    (table,) = boards(
        [
            randomised("keeps", 0.6, 0.33),
            randomised("loses", 0.6, 0.27),
            randomised("at chance", 0.01, 0.2),
            randomised("crashes", 0.6, 0, randomised=crash),
            randomised("cheats", 0.6, 0, checks=cheat),
        ]
    )
    assert ranks(table.methods) == {"loses": 1, "at chance": 2}
    assert ranks(table.unranked) == {"keeps": None, "crashes": None, "cheats": None}
    said = "\n".join(notes.notes(table))
    assert "it keeps 0.33 of its" in said and "KeyError: 1" in said and "other-target" in said


def test_the_randomised_score_is_taken_at_the_blur_of_the_real_one():
    again = Randomised(images=record("a", [0.0] * 80, blurred=[0.4] * 80).images[:48])
    scores = Scores(record("a", [0.1] * 80, blurred=[0.5] * 80, randomised=again))
    assert scores.randomised() == pytest.approx(0.4)


def test_a_result_on_other_images_is_named_and_the_rest_are_ranked(tmp_path):
    odd = record("odd", NOISE[0], levels=["fused"] * 80)
    folder = write(tmp_path, odd, record("a", NOISE[1]), record("b", NOISE[2]))
    (table,) = board.boards(reading.read_folders([folder])[0])
    assert set(ranks(table.methods)) == {"a", "b"}
    assert "0.json lists other images" in table.faults[0]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda rows: rows.append(rows[0]), "listed twice"),
        (lambda rows: rows[0]["scores"].update(separation=7), "outside -1 to 1"),
        (lambda rows: rows[0].update(seconds=-1), "seconds"),
    ],
)
def test_impossible_rows_are_refused(tmp_path, edit, reason):
    content = json.loads(STORED.read_text())
    edit(content["images"])
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert reason in reading.read_folders([tmp_path])[1][0]


def test_a_run_that_two_folders_hold_is_one_row(tmp_path):
    shared = record("shared", NOISE[0])
    older = record("shared", NOISE[2], explainer=changed(shared.explainer, fingerprint="older"))
    folders = [
        write(tmp_path / "a", shared, shared),
        write(tmp_path / "b", older, record("b", NOISE[1])),
    ]
    (tmp_path / "a" / "0.verified").touch()
    found, faults = reading.read_folders(folders)
    assert "0.verified is not the mark" in faults[0]
    assert [filed.path.parent.name for filed in found] == ["a", "b"]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_stored_format_opens_whole(version):
    path = STORED.with_name(f"format-{version}.json")
    opened = Record.read(path)
    assert opened.format == version and opened.complete
    assert opened.model_dump(mode="json", exclude_unset=True) == json.loads(path.read_text())
