import ast
import re
import sys
from pathlib import Path

import pytest
import toys

import duckrabbit

ROOT = Path(__file__).parents[1]
SHARED = "support"


@pytest.mark.parametrize(
    ("part", "allowed"),
    [
        ("metrics", "metrics"),
        ("explainers", f"explainers|{SHARED}"),
        ("benchmark", f"benchmark|metrics|explainers|records|{SHARED}"),
        ("leaderboard", f"leaderboard|metrics|records|{SHARED}"),
    ],
)
def test_imports_go_one_way(part, allowed):
    imported = {
        f"{node.module}.{alias.name}"
        for path in (ROOT / "src" / "duckrabbit" / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("duckrabbit")
        for alias in node.names
    }
    assert imported
    assert [name for name in imported if not re.match(rf"duckrabbit\.({allowed})\b", name)] == []


def test_only_the_command_line_imports_the_studies():
    package = ROOT / "src" / "duckrabbit"
    users = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if re.search(r"duckrabbit(\.| import .*)studies", path.read_text())
    }
    assert users == {"cli", "studies"}


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("code", examples("models.md"))
def test_the_examples_on_models_run(code):
    names = {}
    exec(code, names)
    assert names["result"].complete


def test_the_example_explainer_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "example.py").write_text(examples("plugins.md")[-1])
    suite = toys.write_squares(tmp_path, 2, training=9)
    result = duckrabbit.evaluate(f"{tmp_path}/example.py:MeanImage", suite, toys.Colours())
    assert result.complete and result.record.fits[0].images == 9
