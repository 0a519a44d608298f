"""Whatever a method reads may outdate its maps and its fit, and nothing else does."""

import os
import time

import pytest
import safetensors.torch
import torch
import toys

from duckrabbit.benchmark.runner import fits
from duckrabbit.support import sources
from duckrabbit.support.reads import Reads

FILES = {
    "plugin.py": """
import contextlib, importlib, pathlib, tempfile, safetensors.torch, duckrabbit
from tools import near
importlib.import_module("by" + "name")
HERE = pathlib.Path(__file__).parent

class Method(duckrabbit.Explainer):
    files = ["table.txt"]

    def __init__(self, power=1, source="", folder="", several=()):
        self.scale = safetensors.torch.load_file(HERE / "unseen.safetensors")["scale"]

    def fit(self, model, training):
        if not training.store.load("done"):
            (HERE / "fitted.txt").read_text()
            training.store.save("done", {"labels": training.examples[0][1]})

    def explain(self, model, images, targets):
        import late
        importlib.import_module("tools." + "picked")
        open("runs/weights.txt").read()
        with contextlib.chdir("moved"):
            open("relative.txt").read()
        with tempfile.TemporaryDirectory() as scratch:
            (file := pathlib.Path(scratch, "work")).write_text("work")
            file.read_text(), list(pathlib.Path(scratch).iterdir())
        (HERE / "debug.png").write_text(str(images.sum()))
        importlib.import_module("hid" + "den")
        open("undeclared.txt").read()
        list((HERE / "shards").glob("*"))
        with open(HERE / "log.txt", "a") as log:
            log.write("called")
        return images
""",
    "tools/__init__.py": "",
    "tools/near.py": "from . import far",
    "tools/far.py": "",
    "tools/picked.py": "",
    "runs/weights.txt": "",
    "moved/relative.txt": "",
    "debug.png": "",
    "byname.py": "",
    "late.py": "",
    "hidden.py": "",
    "table.txt": "",
    "fitted.txt": "",
    "undeclared.txt": "",
    "named.txt": "",
    "checkpoint/deep/weights.bin": "",
    "home/tilde.bin": "",
    "listed.bin": "",
    "shards/0": "",
    "unrelated.py": "",
}
SPEC = "plugin.py:Method,source=~/tilde.bin,folder=checkpoint,several=['named.txt', 'listed.bin']"


@pytest.fixture
def again(runs, tmp_path, monkeypatch):
    """Runs the plugin, and says whether it was asked for maps, and what was said."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    safetensors.torch.save_file({"scale": torch.ones(1)}, tmp_path / "unseen.safetensors")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    suite = toys.write_squares(tmp_path, 2, training=2)

    def again(options="", **settings):
        (tmp_path / "log.txt").unlink(missing_ok=True)
        result, said = runs(SPEC + options, suite, **settings)
        assert result.complete, result.record.failures
        return (tmp_path / "log.txt").exists(), said

    assert again()[0]
    return again


def test_maps_follow_exactly_the_files_that_are_read(again, tmp_path):
    assert not again()[0]
    for name in [*FILES, "model.py", "shards/new"]:
        with (tmp_path / name).open("a") as file:
            file.write("\nedited = True\n")
        assert again()[0] == (name not in ("unrelated.py", "shards/0", "debug.png")), name
    safetensors.torch.save_file({"scale": torch.zeros(1)}, tmp_path / "unseen.safetensors")
    explained, said = again()
    assert explained and "unseen.safetensors has changed" in said


def test_comments_docstrings_and_the_plugins_own_output_redo_nothing(again, tmp_path):
    for name in ("plugin.py", "tools/far.py", "model.py"):
        (tmp_path / name).write_text(f'"""About."""\n{(tmp_path / name).read_text()}\n# More.\n')
    (tmp_path / "notes.txt").touch()
    explained, said = again()
    assert not explained and "reused" in said


def test_maps_follow_options_seed_data_and_weights(again, tmp_path):
    assert again(",power=2")[0] and again(seed=1)[0] and again(limit=1)[0]
    assert not again()[0]
    for name, old, new in (("annotations.csv", ",4,", ",5,"), ("model.py", "1.5 *", "1.51 *")):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
        assert again()[0]


def test_a_fit_is_reused_unless_forced_changed_or_damaged(again, tmp_path):
    def reused(**settings):
        return "reused a saved fit" in again(**settings)[1]

    assert [reused(limit=1), reused(force=True), reused(seed=1)] == [True, False, False]
    (tmp_path / "undeclared.txt").write_text("only the maps read this")
    assert reused()
    # A run that took the fit from the cache still depends on what the fit read.
    (tmp_path / "fitted.txt").write_text("edited")
    assert "made again, because " in (said := again()[1]) and "fitted.txt has changed" in said

    for saved in (tmp_path / os.environ["DUCKRABBIT_CACHE"]).glob("fits/*/done.*"):
        saved.write_bytes(saved.read_bytes()[:-9] + b"!" + saved.read_bytes()[-8:])
    assert "because it is damaged" in again(limit=1, preview=True)[1]


def test_a_fit_that_another_worker_takes_over_still_depends_on_what_it_read(tmp_path):
    (weights := tmp_path / "weights").write_text("first")
    store, first = tmp_path / "fits" / "key", Reads(tmp_path / "fits")
    with fits.store_in(store, first, None, {}) as kept, first.watching():
        kept.save("done", {"size": torch.tensor(len(weights.read_text()))})
    with fits.store_in(store, Reads(tmp_path / "fits"), None, fits.shared(store)) as kept:
        assert kept.load("done")
    weights.write_text("second")
    with fits.store_in(store, Reads(tmp_path / "fits"), None, {}) as kept:
        assert kept.load("done") is None


def test_a_process_that_may_hold_stale_code_reuses_nothing(again, tmp_path):
    import duckrabbit

    assert duckrabbit.evaluate(SPEC, tmp_path, toys.Colours(), limit=1).record.run.key is None


@pytest.fixture
def library(tmp_path, monkeypatch, runs):
    """Reached as through PYTHONPATH or a .pth file, and used by the plugin."""
    folder = tmp_path / "elsewhere" / "biglibrary"
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text("from biglibrary.inner import SIGN")
    (folder / "inner.py").write_text("SIGN = +1")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "signed.py").write_text(
        "import biglibrary\nexplain = lambda model, x, t: biglibrary.SIGN * x[range(len(x)), t]"
    )
    monkeypatch.syspath_prepend(folder.parent)
    return folder


def test_a_library_that_changes_under_one_version_is_noticed(runs, library):
    def score():
        result, said = runs("mine/signed.py:explain", limit=2)
        return result.summary.loc["score", "mean"], "reused" in said

    assert score() == (1, False)
    time.sleep(0.02)
    (library / "inner.py").write_text("SIGN = +1")
    assert score() == (1, True)
    (library / "inner.py").write_text("SIGN = -1")
    assert score() == (-1, False)


def test_a_library_outside_site_packages_is_not_the_plugins_source(runs, library, monkeypatch):
    parsed, parse = [], sources._parsed
    monkeypatch.setattr(sources, "_parsed", lambda code: parsed.append(code) or parse(code))
    runs("mine/signed.py:explain", limit=1)
    assert any(b"import biglibrary" in code for code in parsed)
    assert not any(b"inner import SIGN" in code for code in parsed)


SIBLINGS = """
from __future__ import annotations
import enum, torch, duckrabbit

class Mode(enum.Enum):
    A = "a"
    B = "b"

class First(duckrabbit.Explainer):
    name = "mine"
    def __init__(self, mode: Mode = Mode.A, flag: bool = True, batch_size=SIZE):
        self.table, self.flag, self.batch_size = torch.rand(3, 3), flag, batch_size

    def explain(self, model, images, targets):
        return (self.table * (1 if self.flag is True else -1)).expand(len(images), 3, 3)

class Second(First):
    pass
"""


@pytest.fixture
def sibling(runs, tmp_path):
    def sibling(spec, size=32, **settings):
        (tmp_path / "siblings.py").write_text(SIBLINGS.replace("SIZE", str(size)))
        return runs(f"siblings.py:{spec}", limit=1, **settings)[0]

    return sibling


def test_classes_of_one_file_and_options_of_any_type_are_told_apart(sibling):
    runs = [sibling(spec).record.run for spec in ("First", "Second", "First,mode=b")]
    assert len({run.key for run in runs}) == len({run.digest for run in runs}) == 3


def test_an_edited_default_replaces_the_old_result(sibling):
    old, new = (sibling("First", size).record.run for size in (1, 2))
    assert old.key != new.key and old.digest == new.digest


def test_construction_is_seeded_and_postponed_annotations_count(sibling):
    first = sibling("First").maps["00"]
    assert (sibling("First", force=True).maps["00"] == first).all()
    assert (sibling("First,flag=no").maps["00"] == -first).all()
