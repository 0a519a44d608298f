import io
import json

import numpy as np
import pytest
from records import NOISE, STORED, boards, changed, record, told_the_rival, write
from rich.console import Console

from duckrabbit.leaderboard import board, notes, reading, standing
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.tables import terminal
from duckrabbit.records import verification
from duckrabbit.records.record import Check, Failure, Fit, Randomised, Record
from duckrabbit.records.verification import Verification

RANKED = np.arange(80) % 4 > 0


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


def test_twins_share_a_half():
    blurred = [0.9, 0.9, -0.5, -0.5] * 20
    single = record("a", [0.1] * 80, [None] * 80, blurred=blurred)
    assert Scores(single).mean("score") == pytest.approx(0.2)
    twins = Scores(single.but(suite=single.suite.but(unit=2)))
    assert twins.mean("score") == pytest.approx(-0.2)
    assert "twins" in " ".join(notes.notes(boards([twins.record])[0]))


def test_a_board_takes_twins_as_one():
    lead = np.repeat(NOISE[0, :40] - NOISE[0, :40].mean(), 2) + 0.021
    pair = [record("a", lead, [None] * 80), record("b", [0.0] * 80, [None] * 80)]
    single, twins = (
        boards(each.but(suite=each.suite.but(unit=unit)) for each in pair)[0].first
        for unit in (1, 2)
    )
    assert (single.places["score"], twins.places["score"]) == ((1, 1, 1), (1, 1, 2))
    assert twins.scores.estimate("score").low < 0 < single.scores.estimate("score").low


def test_an_interval_stays_within_the_metrics_range():
    assert Scores(record("a", [1, 1, 1, -1], [None] * 4)).estimate("score")[1:3] == (-1, 1)


def test_places_go_by_the_mean_and_their_ranges_by_the_tests():
    own = Fit(images=1, seconds=1, own_model=True, facts={}, notes=[], concepts=[])
    (table,) = boards(
        [
            record("weak", 0.1 + NOISE[0]),
            record("good", 0.505 + NOISE[1] - NOISE[1, RANKED].mean()),
            record("also good", 0.5 + NOISE[2] - NOISE[2, RANKED].mean()),
            record("oracle", np.ones(80), control=True),
            record("own", NOISE[3], fits=[own]),
            record("broken", np.ones(80), failures=[Failure(image="0", kind="error", message="")]),
        ]
    )
    assert ranks(table.methods) == {"good": 1, "also good": 2, "weak": 3}
    assert [e.places["score"] for e in table.methods] == [(1, 1, 2), (2, 1, 2), (3, 3, 3)]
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
    assert "images.scores.separation.1" in faults[2]


def test_rows_of_one_name_are_told_apart():
    base = record("twin", NOISE[0])
    (table,) = boards(changed(base, run=changed(base.run, digest=d)) for d in ("aa", "bb"))
    labels = [entry.label for entry in table.entries]
    assert labels == ["twin #aa", "twin #bb"]


def test_contrast_has_its_own_places_and_alone_ranks_a_method_that_is_told_the_rival():
    (table,) = boards(
        [
            told_the_rival(record("told", 0.7 + NOISE[0], contrast=0.4 + NOISE[0])),
            record("subtracts", 0.6 + NOISE[1], contrast=0.2 + NOISE[1]),
            record("plain", 0.3 + NOISE[2], contrast=0.6 + NOISE[2]),
        ]
    )
    assert [(entry.label, entry.places) for entry in table.methods] == [
        ("subtracts", {"score": (1, 1, 1), "contrast": (3, 3, 3)}),
        ("plain", {"score": (2, 2, 2), "contrast": (1, 1, 1)}),
        ("told", {"contrast": (2, 2, 2)}),
    ]


def test_a_method_that_is_told_the_rival_is_judged_by_contrast_on_the_randomised_model():
    def objection(score, contrast):
        again = Randomised(images=record("a", [score] * 80, contrast=[contrast] * 80).images)
        made = told_the_rival(record("a", 0.6 + NOISE[0], randomised=again))
        return standing.objection(Scores(made))

    assert objection(0.5, 0.1) is None
    assert "keeps 0.50 of its contrast" in objection(0.1, 0.5)


def test_versions_stand_apart_and_say_why():
    old, new = record("a", NOISE[0], version=1), record("a", NOISE[0])
    tables = boards([old, new])
    assert [notes.heading(table)[-9:] for table in tables] == ["version 2", "version 1"]
    assert "version 1 stand in another table" in " ".join(notes.notes(tables[0]))
    assert "another table" not in " ".join(notes.notes(boards([new])[0]))


def test_version_1_is_ranked_by_separation():
    rows = json.loads(STORED.read_text())["images"]
    scores = Scores(Record.read(STORED))
    assert scores.mean("separation") == pytest.approx(
        np.mean([row["scores"]["separation"] for row in rows])
    )
    scores = Scores(record("a", [0.1] * 80, blurred=[0.4] * 80, version=1))
    assert scores.blurs == {"score": ("separation_16", "separation_16")}


def randomised(name, real, kept, **fields):
    again = Randomised(images=record(name, np.full(80, kept)).images.take(range(48)))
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
    again = Randomised(images=record("a", [0.0] * 80, blurred=[0.4] * 80).images.take(range(48)))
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
        (lambda rows: rows[0]["scores"].update(separation=7), "above its greatest"),
        (lambda rows: rows[0].update(seconds=-1), "seconds"),
    ],
)
def test_impossible_rows_are_refused(tmp_path, edit, reason):
    content = json.loads(STORED.read_text())
    edit(content["images"])
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert reason in reading.read_folders([tmp_path])[1][0]


def rows_of(*folders):
    (table,) = board.boards(reading.read_folders(folders)[0])
    return {e.label: (e.filed.folder, bool(e.filed.verified)) for e in table.entries}


def test_two_versions_of_one_plugin_are_two_rows_and_a_copy_is_none(tmp_path):
    one = record("mine", NOISE[0])
    two = record("mine", NOISE[2], explainer=changed(one.explainer, fingerprint="second"))
    folders = write(tmp_path / "v1", one, one), write(tmp_path / "v2", two)
    (folders[1] / "copy.json").write_text(json.dumps(json.loads(one.encoded())), "utf-8-sig")
    (folders[0] / "0.verified").touch()
    found, faults = reading.read_folders(folders)
    assert "0.verified is not the mark" in faults[0]
    assert sorted(rows_of(*folders).values()) == [("v1", False), ("v2", False)]
    assert "from the folder v2" in " ".join(notes.notes(board.boards(found)[0]))


@pytest.mark.parametrize("name", ["results", "published"])
def test_a_copy_or_a_rerun_takes_nothing_from_a_published_row(tmp_path, name):
    checked, plain = record("checked", NOISE[0]), record("plain", NOISE[1])
    published = write(tmp_path / name, checked, plain)
    mark = {"device": "cpu", "precision": "float32", "score": 0}
    verification.write(published / "0.json", Verification(result=checked.content, **mark))
    reruns = record("checked", NOISE[2]), record("plain", NOISE[3])
    edited = [record(f"edited {i}", NOISE[0], ["fused"] * 80) for i in range(5)]
    runs = write(tmp_path / "runs", checked, plain, *reruns, *edited)
    rows = rows_of(runs, published)
    assert rows == rows_of(published, runs) and len(rows) == 4
    assert (rows["checked"], rows["plain"]) == ((name, True), (name, False))


def test_a_row_in_the_results_folder_keeps_its_name_without_any_mark(tmp_path):
    folders = write(tmp_path / "runs", record("a", NOISE[0])), tmp_path / "results"
    write(folders[1] / "suite" / "model", record("a", NOISE[1]))
    assert rows_of(*folders)["a"] == ("results", False)
