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


def ours(published, version=None):
    return [
        filed
        for filed in published
        if filed.record.explainer.package == "duckrabbit"
        and version in (None, filed.record.metrics.version)
    ]


def test_every_method_of_ours_but_one_is_published(published):
    labels = {filed.record.explainer.label for filed in ours(published)}
    assert set(REGISTRY) - labels <= {"occlusion-contrast"}


@pytest.mark.parametrize("suite", ["drawn", "photos", "bistable"])
def test_every_result_of_ours_is_valid(published, suite, request):
    if suite == "photos":
        request.getfixturevalue(suite)
    results = [filed for filed in ours(published) if filed.record.suite.name == suite]
    assert results
    for filed in results:
        setting = inspection.setting_of(filed.record, None, None)
        assert inspection.faults_of(filed.path, filed.record, setting) == [], filed.path
        assert not standing.is_unchecked(filed)


@pytest.mark.parametrize("suite", ["drawn", "photos"])
def test_gradcam_scores_each_image_alike_under_both_versions(published, suite):
    old, new = (
        filed.record.images
        for version in (1, 2)
        for filed in ours(published, version)
        if (filed.record.explainer.label, filed.record.suite.name) == ("gradcam", suite)
    )
    for name, column in old.scores.items():
        assert new.scores[name] == pytest.approx(column, abs=1e-3 if name == "deletion" else 1e-6)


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
    tables = board.boards(ours(published, version=1))
    drawn, photos = ({entry.label: entry.scores for entry in each.entries} for each in tables)
    for name in set(drawn) - set(CONTROLS):
        (row,) = (line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
        assert row.split(" | ")[1::2] == [
            f"{drawn[name].mean(metric):.2f} / {photos[name].mean(metric):.2f}"
            for metric in ("separation", "score")
        ]
