"""What a worker takes a run's key from. Whatever changes the key is never served from the cache."""

import sys

import pytest
import toys

from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.session import Session
from duckrabbit.benchmark.runner.stage import Stage

FILES = {
    "plugin.py": (
        "import importlib\nimport duckrabbit\nfrom tools import near\n"
        "importlib.import_module('by' + 'name')\n"
        "class Method(duckrabbit.Explainer):\n"
        "    files = ['table.txt']\n"
        "    def __init__(self, power=1, source='', secret=False):\n"
        "        self.secret = secret\n"
        "    def fit(self, model, training):\n"
        "        if not training.store.load('done'):\n"
        "            training.store.save('done', {'labels': training.examples[0][1]})\n"
        "    def explain(self, model, images, targets):\n"
        "        import late\n"
        "        if self.secret:\n"
        "            importlib.import_module('unrel' + 'ated')\n"
        "        return images\n"
    ),
    "tools/__init__.py": "",
    "tools/near.py": "from . import far",
    "tools/far.py": "",
    "byname.py": "",
    "late.py": "",
    "table.txt": "",
    "named.txt": "",
    "unrelated.py": "",
}


@pytest.fixture
def session(tmp_path, monkeypatch):
    (tmp_path / "tools").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    toys.write_squares(tmp_path, 2, training=2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def forget():
        for name in ("tools", "tools.near", "tools.far", "byname", "late", "unrelated"):
            sys.modules.pop(name, None)

    def session(options="", **settings):
        forget()
        job = Job(
            f"plugin.py:Method,source=named.txt{options}", ".", "model.py:Colours", **settings
        )
        return Session(job, Stage(job), isolated=True)

    yield session
    forget()


def key(session):
    return session.plan().header.run.key


@pytest.mark.parametrize("name", [*FILES, "model.py"])
def test_the_key_follows_exactly_the_files_that_matter(session, tmp_path, name):
    before = key(session())
    with (tmp_path / name).open("a") as file:
        file.write("\n# edited\n")
    assert (key(session()) == before) == (name == "unrelated.py")


def test_the_key_follows_options_seed_data_and_weights(session, tmp_path):
    keys = [key(session()), key(session(",power=2")), key(session(seed=1)), key(session(limit=1))]
    table = tmp_path / "annotations.csv"
    table.write_text(table.read_text().replace(",4,", ",5,", 1))
    keys.append(key(session()))
    job = session().job
    stage = Stage(job)
    stage.model.network.features[0].weight.data[0] += 1e-6
    keys.append(key(Session(job, Stage(job, stage.model), isolated=True)))
    assert None not in keys and len(set(keys)) == len(keys)


def test_a_process_that_may_hold_stale_code_has_no_key(session):
    job = session().job
    assert key(Session(job, Stage(job), isolated=False)) is None


def test_an_import_that_the_source_does_not_show_is_noticed(session):
    for options, untracked in (("", False), (",secret=true", True)):
        running = session(options)
        assert running.score([0]).untracked == untracked


def test_a_fit_is_reused_and_announced_unless_forced_or_changed(session, capfd):
    def reused(force=False, **settings):
        _, seconds = session(**settings).learn(0, force)
        assert ("reused a saved fit" in capfd.readouterr().err) == (seconds is None)
        return seconds is None

    assert [reused(), reused(), reused(limit=1), reused(force=True), reused(seed=1)] == [
        False, True, True, False, False,
    ]  # fmt: skip


SIBLINGS = """
from __future__ import annotations
import enum, torch, duckrabbit

class Mode(enum.Enum):
    A = "a"
    B = "b"

class First(duckrabbit.Explainer):
    name = "mine"
    def __init__(self, mode: Mode = Mode.A, table="late.py", flag: bool = True, batch_size=SIZE):
        self.table, self.flag, self.batch_size = torch.rand(3), flag, batch_size

class Second(First):
    pass
"""


@pytest.fixture
def sibling(session, tmp_path):
    def sibling(spec, size=32):
        (tmp_path / "siblings.py").write_text(SIBLINGS.replace("SIZE", str(size)))
        job = Job(f"siblings.py:{spec}", ".", "model.py:Colours")
        return Session(job, Stage(job), isolated=True)

    return sibling


def test_classes_of_one_file_and_options_of_any_type_are_told_apart(sibling, tmp_path):
    specs = ["First", "Second", "First,mode=b", "First,table=table.txt", "First,table=named.txt"]
    runs = [sibling(spec).plan().header.run for spec in specs]
    assert len({run.key for run in runs}) == len({run.digest for run in runs}) == len(specs)
    (tmp_path / "named.txt").write_text("edited")
    assert key(sibling(specs[-1])) != runs[-1].key


def test_an_edited_default_replaces_the_old_result(sibling):
    old, new = (sibling("First", size).plan().header.run for size in (1, 2))
    assert old.key != new.key and old.digest == new.digest


def test_construction_is_seeded_and_postponed_annotations_count(sibling):
    assert sibling("First").explainer.table.equal(sibling("First").explainer.table)
    assert sibling("First,flag=no").explainer.flag is False
