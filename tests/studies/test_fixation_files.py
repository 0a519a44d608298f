import numpy as np
import pytest

from duckrabbit.studies.scanpaths import reading
from duckrabbit.studies.scanpaths.reading import read_fixations
from duckrabbit.support.errors import UserError

HEADER = "participant,trial,label,time,x,y,pupil"
ROWS = [
    f"{person},{trial},{label},{time},{x},20,3.5"
    for person in ("P1", "P2", "P3")
    for trial, label in ((1, "read"), (2, "search"))
    for time, x in ((0, 10.5), (100, 30), (500, 50))
]


def read(folder, lines, further=()):
    (folder / "eyes.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_fixations(folder / "eyes.csv", further)


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *ROWS],
        [HEADER, *ROWS[::-1]],
        ["\ufeffExport", "", HEADER.title(), *ROWS, ",,,,,,"],
        [line.replace(",", ";").replace(".", ",") for line in (HEADER, *ROWS)],
        [HEADER, *ROWS[:-1], ROWS[-1].replace("P3,2,", " p3,2.0,")],
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, lines):
    data, notes = read(tmp_path, lines, ["pupil"])
    assert data.classes == ("read", "search") and data.labels.tolist() == [0, 1] * 3
    assert data.participants.tolist() == ["P1", "P1", "P2", "P2", "P3", "P3"]
    trial = [[10.5, 20, np.log(100), 3.5], [30, 20, np.log(400), 3.5], [50, 20, np.log(200), 3.5]]
    assert data.values == pytest.approx(np.array(trial * 6))
    assert notes == []


def test_what_is_left_out_is_named_and_a_lost_fixation_still_ends_the_last(tmp_path):
    lost = ["P1,1,read,40,NA,NA,", "P1,1,read,900,.,   .,.", "P1,3,read,0,,,"]
    data, notes = read(tmp_path, [HEADER, *ROWS, *lost])
    assert np.exp(data.values[:3, 2]) == pytest.approx([40, 400, 400])
    assert [note.split(": ")[1].split(".")[0] for note in notes] == ["1", "1", "pupil"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER], "holds no fixation"),
        ([HEADER.replace("time", "onset"), *ROWS], "lacks time"),
        ([HEADER, *ROWS, ROWS[0]], "line 20: Trial 1 of P1 has this time twice"),
        ([HEADER, *ROWS, "P1,1,search,7,1,1,1"], "line 20: Trial 1 of P1 has a second label"),
        ([HEADER, *ROWS, "P1,1,read,0:07,1,1,1"], "line 20: time is '0:07'"),
        ([HEADER, *ROWS, ",1,read,7,1,1,1"], "line 20: participant is empty"),
        ([HEADER, *ROWS, "P1,3,.,7,1,1,1"], "line 20: label is empty"),
        ([HEADER, *ROWS, "P1,1,read,7,1,5,1,1"], "line 20: The row has 8 cells"),
        ([HEADER, *ROWS, "P1,3,raed,7,1,1,1"], "Only P1 had the label 'raed'"),
        ([HEADER, *ROWS[:3]], "needs 2 to 8 labels, and found 1"),
        (
            [HEADER, *(f"P1,1,read,{t},{t % 2},1,1" for t in range(2001))],
            "line 2002: .* over 2,000",
        ),
    ],
)
def test_a_fault_is_named(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, lines)


def gaze(person, hertz=60, noise=0, blink=(), tick=1):
    """Rows for two trials of 12 fixations, and each trial's onsets and positions."""
    rng, rows = np.random.default_rng(0), []
    counts = np.arange(12) * 7 % 12 * 3 + 5
    places = np.repeat(rng.integers(0, 1000, (12, 2)), counts * hertz // 60, axis=0)
    onsets = np.flatnonzero(np.diff(places[:, 0], prepend=-1))
    seen = np.round(places + rng.normal(0, noise, places.shape))
    seen[list(blink)] = np.nan
    for trial, label in ((1, "read"), (2, "search")):
        rows += [
            f"{person},{trial},{label},{n * tick},{x},{y},{n}" for n, (x, y) in enumerate(seen)
        ]
    return rows, onsets, places[onsets]


def test_samples_that_repeat_their_fixations_position_are_merged(tmp_path):
    rows, onsets, places = gaze("P0", blink=[2, 30, 31])
    refixation = "P1,1,read,700,50,20,3.5"
    data, notes = read(tmp_path, [HEADER, *rows[::-1], *ROWS, refixation], ["pupil"])
    assert data.lengths.tolist() == [12, 12, 4, 3, 3, 3, 3, 3]
    onsets[2] += onsets[2] == 31
    assert data.times[:12].tolist() == onsets.tolist()
    assert data.values[:12, :2].tolist() == places.tolist()
    assert np.exp(data.values[:12, 2]) == pytest.approx(np.diff(onsets, append=257))
    assert data.values[[0, 24], 3].tolist() == [2, 3.5]
    assert len(notes) == 1 and notes[0].endswith("510 rows gave 24.")


@pytest.mark.parametrize(("hertz", "noise", "tick"), [(60, 100, 16), (1000, 3, 1), (1000, 0.22, 1)])
def test_raw_samples_are_refused(tmp_path, hertz, noise, tick):
    with pytest.raises(UserError, match="line 20: The rows of P4 are raw gaze samples"):
        read(tmp_path, [HEADER, *ROWS, *gaze("P4", hertz, noise, tick=tick)[0]])


def test_fixations_of_similar_lengths_are_no_samples(tmp_path):
    rng = np.random.default_rng(0)
    times, places = rng.lognormal(5.5, 0.2, 200).cumsum(), rng.integers(0, 999, (200, 2))
    rows = [f"P4,1,read,{time},{x},{y},1" for time, (x, y) in zip(times, places, strict=True)]
    data, notes = read(tmp_path, [HEADER, *ROWS, *rows], ["pupil"])
    assert (data.lengths[-1], notes) == (200, [])


def test_numbered_rows_that_jump_are_fixations_with_a_note(tmp_path):
    rows = [f"P4,1,read,{n},{n * 37 % 100},{n * 59 % 100},1" for n in range(30)]
    data, notes = read(tmp_path, [HEADER, *ROWS, *rows], ["pupil"])
    assert data.lengths[-1] == 30 and "only counts" in notes[0]


def test_limits_and_columns_are_checked(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="none of participant"):
        read(tmp_path, [HEADER, *ROWS], ["Label"])
    with pytest.raises(UserError, match="pupil holds no number"):
        read(tmp_path, [HEADER, *(row.removesuffix("3.5") for row in ROWS)], ["pupil"])
    with pytest.raises(UserError, match="folder without"):
        read_fixations(tmp_path)
    monkeypatch.setattr(reading, "MAX_MEGABYTES", 0)
    with pytest.raises(UserError, match="over the limit"):
        read(tmp_path, [HEADER, *ROWS])


def test_the_taskvis_layout(tmp_path):
    header = "RecordingTimestamp\tFixationIndex\tFixationPointX (MCSpx)\tFixationPointY (MCSpx)\r\n"
    listing = "user\t1\t2\t3\r\n" + "".join(f"P0{n}\tC\tB\tA\r\n" for n in range(1, 5))
    (tmp_path / "tasktypes.txt").write_text(listing)
    (tmp_path / "fixations").mkdir()
    for person in (1, 2, 3):
        for image in (1, 2, 3):
            body = "" if image == 2 else f"10\t1\t{image}\t6\r\n60\t2\t\t\r\n200\t3\t7\t8\r\n"
            path = tmp_path / "fixations" / f"rec_p0{person}_fix_{image}.tsv"
            path.write_text(f"{header}{body}Duration\t500\r\n")
    data, notes = read_fixations(tmp_path)
    assert [data.classes[i] for i in data.labels] == ["find extremum", "retrieve value"] * 3
    assert data.values[2:4] == pytest.approx(np.array([[3, 6, np.log(50)], [7, 8, np.log(300)]]))
    assert notes[0].endswith("no fixation: 3.") and notes[1].endswith("no position: 6.")
    (tmp_path / "fixations" / "rec_p09_fix_1.tsv").write_text(header)
    with pytest.raises(UserError, match="no task A, B or C for rec_p09_fix_1"):
        read_fixations(tmp_path)
