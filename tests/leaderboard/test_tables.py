import csv
import io
import json
import subprocess
from itertools import pairwise

import numpy as np
import pytest
import toys
from markdown_it import MarkdownIt
from records import HOSTILE, NOISE, boards, changed, record, write

import duckrabbit
from duckrabbit.leaderboard.tables import data, latex, markdown

CENTRED = NOISE - NOISE[:, np.arange(80) % 4 > 0].mean(axis=1, keepdims=True)
RESULTS = [
    record("weak", 0.1 + CENTRED[0]),
    record("good", 0.5 + CENTRED[1]),
    record("oracle", np.ones(80), control=True),
]


@pytest.fixture(scope="module")
def hostile():
    return boards(record(name, NOISE[0] + index / 10) for index, name in enumerate(HOSTILE))


def test_every_format_gives_the_same_ranks_and_numbers():
    tables = boards(RESULTS)
    rows = json.loads(data.render_json(tables))[0]["rows"]
    lines = list(csv.DictReader(io.StringIO(data.render_csv(tables))))
    assert [(r["rank"], r["method"]) for r in rows] == [(1, "good"), (2, "weak"), (None, "oracle")]
    assert [float(line["score"]) for line in lines] == pytest.approx([0.5, 0.1, 1])
    _, low, high = rows[0]["scores"]["score"].values()
    assert low < 0.5 < high and float(lines[0]["score_low"]) == low
    assert float(lines[0]["separation:apart"]) == pytest.approx(0.5 + CENTRED[1, ::4].mean())
    interval = f"[{low:.2f}, {high:.2f}]"
    assert f"| 1 | good ‡ | **0.50** {interval} |" in markdown.render(tables)
    assert rf"1 & good \ddag{{}} & $\mathbf{{0.50}}$ ${interval}$ &" in latex.render(tables)


def test_a_control_is_set_apart_and_never_the_best():
    text = latex.render(boards(RESULTS))
    methods, controls = text.split("Controls")
    assert "weak" in methods and "oracle" in controls and r"\mathbf" not in controls


def test_a_preview_has_no_rank_and_no_best():
    previews = [changed(each, run=changed(each.run, preview=True)) for each in RESULTS]
    text = markdown.render(boards(previews))
    assert "**" not in text and "| 1 |" not in text and "not for citing" in text


def test_names_stay_text_in_markdown(hostile):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(hostile))
    cells = [t for before, t in pairwise(tokens) if before.type == "td_open"]
    for name, cell in zip(reversed(HOSTILE), cells[1::11], strict=True):
        assert [(c.type, c.content) for c in cell.children] == [
            ("text", f"{' '.join(name.split())} ‡")
        ]


def test_names_stay_text_in_csv(hostile):
    names = [line["method"] for line in csv.DictReader(io.StringIO(data.render_csv(hostile)))]
    assert names[2].startswith("'=HYPERLINK") and names[-1] == HOSTILE[0]


@pytest.mark.parametrize("names", ["plain", "hostile"])
def test_the_latex_compiles_within_the_margins(hostile, program, tmp_path, names):
    tables = hostile if names == "hostile" else boards(RESULTS)
    (tmp_path / "table.tex").write_text(latex.render(tables), "ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\input{table}\end{document}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout
    assert "(/etc/passwd" not in run.stdout


def test_out_fills_a_documents_markers_and_never_overwrites_a_result(tmp_path):
    runs = write(tmp_path / "runs", *RESULTS)
    page = tmp_path / "page.md"
    page.write_bytes(b"caf\xe9\r\n<!-- leaderboard -->old<!-- /leaderboard -->\r\nend")
    toys.cli("leaderboard", runs, "--out", page)
    content = page.read_bytes()
    assert content.startswith(b"caf\xe9\r\n<!--") and content.endswith(b"-->\r\nend")
    assert b"| good" in content and b"old<" not in content
    page.write_text("Mine\n<!-- leaderboard -->")
    with pytest.raises(duckrabbit.UserError, match="would be lost"):
        toys.cli("leaderboard", runs, "--out", page)
    for _ in range(2):
        assert toys.cli("leaderboard", runs, "--out", tmp_path / "table.md").exit_code == 0
    for folder, out in ((runs, runs / "table.json"), (runs / "0.json", runs / "1.json")):
        with pytest.raises(duckrabbit.UserError, match="is a result"):
            toys.cli("leaderboard", folder, "--out", out)
