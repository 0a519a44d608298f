"""The published results, and the pages that quote them."""

import subprocess
from pathlib import Path

import pytest

from duckrabbit.explainers.catalogue import CONTROLS, REGISTRY
from duckrabbit.leaderboard import board, reading, standing
from duckrabbit.leaderboard.tables import markdown
from duckrabbit.submitting import inspection

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def published():
    results, faults = reading.read_folders([ROOT / "results"])
    assert faults == []
    return results


def test_the_readme_shows_the_leaderboard(published):
    """If this fails, run `make leaderboard`."""
    readme = (ROOT / "README.md").read_text("utf-8")
    assert markdown.inserted(readme, markdown.render(board.boards(published))) == readme


def test_every_method_of_ours_is_published_in_full_and_is_valid(published, generated):
    ours = [
        filed
        for filed in published
        if (filed.record.suite.name, filed.record.explainer.package)
        == (generated.name, "duckrabbit")
    ]
    assert {filed.record.explainer.label for filed in ours} >= set(REGISTRY)
    for filed in ours:
        setting = inspection.setting_of(filed.record, None, None)
        assert inspection.faults_of(filed.path, filed.record, setting) == [], filed.path
        assert not standing.is_unchecked(filed)


def test_git_takes_pictures_of_our_drawings_alone():
    def ignored(path):
        return subprocess.run(["git", "check-ignore", "-q", path], cwd=ROOT).returncode == 0

    if not (ROOT / ".git").exists():
        pytest.skip("This is no clone.")
    for ending in (".thumbnails.npz", ".gallery.png"):
        assert ignored(f"results/photos/model/a{ending}")
        assert not ignored(f"results/drawn/model/a{ending}")
        assert not ignored(f"results/bistable/model/a{ending}")
    assert ignored("results/photos/model/maps.png") and not ignored("results/photos/model/a.json")


def test_the_findings_quote_the_results(published):
    page = (ROOT / "docs" / "findings.md").read_text("utf-8")
    ours = [filed for filed in published if filed.record.explainer.package == "duckrabbit"]
    drawn, photos = ({e.label: e.scores for e in each.entries} for each in board.boards(ours))
    for name in set(REGISTRY) - set(CONTROLS):
        (row,) = (line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
        assert row.split(" | ")[1::2] == [
            f"{drawn[name].mean(metric):.2f} / {photos[name].mean(metric):.2f}"
            for metric in ("separation", "score")
        ]
