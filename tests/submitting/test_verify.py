import json
import shutil

import numpy as np
import pytest
import toys
from records import NOISE, changed, record

import duckrabbit
from duckrabbit.benchmark.runner.workers import InProcess
from duckrabbit.leaderboard import reading, standing
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.submitting import agreement


@pytest.fixture(scope="module")
def honest(squares, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    return duckrabbit.evaluate("saliency", squares, f"{squares}/model.py:Colours", out=out).path


@pytest.fixture
def file(honest, tmp_path):
    return tmp_path / shutil.copy(honest, tmp_path)


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def drop_last(table):
    for column in table.values():
        drop_last(column) if isinstance(column, dict) else column.pop()


def status(file):
    return standing.status(reading.read_folders([file])[0][0])


def test_an_honest_file_is_valid_however_it_was_saved(squares, file):
    file.write_text(file.read_text(), "utf-8-sig", newline="\r\n")
    run = toys.cli("verify", file.parent, *toys.setting(squares))
    assert run.exit_code == 0 and "valid" in run.stdout and status(file) == "self-reported"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: c.pop("suite"), "is not a result: suite"),
        (lambda c: drop_last(c["images"]), "incomplete"),
        (lambda c: (drop_last(c["images"]), c["run"].update(planned=11)), "preview"),
        (lambda c: (drop_last(c["images"]), c["run"].update(planned=11),
                    c["suite"].update(size=11)), "not for the suite"),
        (lambda c: c["suite"].update(unit=2), "not for the suite"),
        (lambda c: c["metrics"]["rankings"]["score"].update(blurs={"difference": 0}), "What ranks"),
        (lambda c: c["metrics"]["listed"]["deletion"].update(best="low"), "is not ours"),
        (lambda c: c["suite"].update(fingerprint="0"), "not for the suite"),
        (lambda c: c["model"].update(fingerprint="0"), "Its model is not"),
        (lambda c: c["metrics"].update(version=0), "of the metrics"),
        (lambda c: c["images"]["ids"].reverse(), "in their order"),
        (lambda c: c["images"]["scores"].update(separation_8=[None] * 12), "separation_8 must be"),
        (lambda c: c["images"]["scores"].update(separation=[-1] * 12), "mean of its two"),
        (lambda c: c.update(randomised=None), "--skip-checks"),
        (lambda c: c["checks"].pop(0), "checks are left out"),
        (lambda c: drop_last(c["randomised"]["images"]), "randomised model"),
        (lambda c: c["explainer"].update(control=True), "controls"),
        (lambda c: c["explainer"].update(package="theirs 1.0"), "name of its own"),
        (lambda c: c["explainer"].update(label="gradcam"), "label"),
        (lambda c: c["explainer"].update(name="my", label="my", package="my 1"), "of its own"),
        (lambda c: c.update(verified=True), "Extra inputs"),
    ],
)  # fmt: skip
def test_each_fault_is_named(squares, file, change, reason):
    edit(file, change)
    run = toys.cli("verify", file, *toys.setting(squares))
    assert run.exit_code == 1 and reason in run.stdout


def test_no_code_that_a_file_names_is_run(squares, file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    spec = "trap.py:explain"
    names = dict.fromkeys(("name", "label", "registered"), spec) | {"package": None}
    edit(file, lambda c: c["explainer"].update(names))
    assert toys.cli("verify", file, *toys.setting(squares)).exit_code == 0
    assert "with -e" in toys.cli("verify", file, "--rerun", *toys.setting(squares)).stdout
    edit(file, lambda c: (c["suite"].update(name=spec), c["model"].update(name=spec)))
    assert "with --suite" in toys.cli("verify", file).stdout
    assert not (tmp_path / "sprung").exists()


def test_a_rerun_verifies_an_honest_file_and_fails_an_edited_score(squares, file):
    def rerun():
        return toys.cli("verify", file, "--rerun", *toys.setting(squares))

    assert rerun().exit_code == 0 and status(file) == "verified"

    def flatter(content):
        scores = content["images"]["scores"]
        scores["separation_32"] = [value - 0.05 for value in scores["separation_32"]]

    edit(file, flatter)
    assert status(file) == "self-reported"
    assert toys.cli("verify", file, *toys.setting(squares)).exit_code == 0
    run = rerun()
    assert run.exit_code == 1 and "separation_32 is" in run.stdout
    assert not file.with_suffix(".verified").exists()


OPTIONS = """
def explain(model, images, targets, needed, layer: str = None, size=(7, 7), other=(1, 2)):
    assert isinstance(size, tuple) and other == (3, 4) and needed == 5
    return images[range(len(images)), targets]
"""


def test_a_rerun_has_the_files_options_as_they_were(squares, tmp_path, monkeypatch):
    monkeypatch.setattr("duckrabbit.submitting.rerun.Child", InProcess)
    (tmp_path / "mine.py").write_text(OPTIONS)
    spec, model = f"{tmp_path}/mine.py:explain", f"{squares}/model.py:Colours"
    explainer = duckrabbit.get_explainer(f"{spec},needed=5,other=(3,4)")
    path = duckrabbit.evaluate(explainer, squares, model, out=tmp_path).path
    arguments = "verify", path, "--rerun", "-e", f"{spec},needed=5", *toys.setting(squares)
    assert "verified by a rerun" in toys.cli(*arguments).stdout
    edit(path, lambda c: c["explainer"].update(label="mine:explain (needed=1)"))
    assert "the options in its label" in toys.cli(*arguments).stdout


@pytest.mark.parametrize(
    ("shift", "agrees"),
    [
        ([0.009] * 80, True),
        ([0.011] * 80, False),
        ([0.05, -0.05] * 2 + [0] * 76, True),
        ([0.05, -0.05] * 2 + [0.021] + [0] * 75, False),
    ],
)
def test_agreement_is_the_mean_within_001_and_95_percent_of_images_within_002(shift, agrees):
    pair = (Scores(record("a", values)) for values in (NOISE[0] + np.array(shift), NOISE[0]))
    assert (not list(agreement.disagreements(*pair))) == agrees


NOISY = """
import os, torch

def explain(model, images, targets):
    torch.randn(int(os.environ["OTHER_NOISE"]))
    return images[range(len(images)), targets] + 2 * torch.randn(len(images), 32, 32)
"""


def test_a_stochastic_method_is_compared_by_its_means(runs, tmp_path, monkeypatch):
    monkeypatch.setattr("duckrabbit.submitting.rerun.Child", InProcess)
    (tmp_path / "noisy.py").write_text(NOISY)
    suite = toys.write_squares(tmp_path, 40)
    monkeypatch.setenv("OTHER_NOISE", "16")
    result, _ = runs("noisy.py:explain", suite, checks=True)
    assert result.record.explainer.stochastic
    monkeypatch.setenv("OTHER_NOISE", "1600")
    arguments = "verify", result.path, "--rerun", "-enoisy.py:explain", *toys.setting(suite)
    run = toys.cli(*arguments)
    assert "verified by a rerun" in run.stdout and "paired tests" in run.stderr

    # A gain of 0.12, under so much noise that a plain paired test would pass it.
    hidden = np.tile([0.52, -0.28], 20) + result.scores["discrimination"]
    edit(result.path, lambda c: c["images"]["scores"].update(discrimination=hidden.tolist()))
    assert "discrimination is" in toys.cli(*arguments).stdout


def test_only_a_method_whose_maps_follow_the_seed_is_recorded_as_stochastic(runs, honest):
    assert runs("gradient-shap", checks=True)[0].record.explainer.stochastic is True
    assert duckrabbit.Result.load(honest).record.explainer.stochastic is False


def test_a_file_may_not_hide_that_its_method_fits():
    claimed = record("a", NOISE[0])
    rerun = changed(claimed, explainer=changed(claimed.explainer, fits=True))
    assert "whether it fits" in next(agreement.disagreements(Scores(claimed), Scores(rerun)))


def test_other_images_alone_are_not_taken_for_tuning():
    public, private = (Scores(record("a", 0.5 + noise)) for noise in NOISE[:2])
    assert not agreement.is_tuned(public, private) and not agreement.is_tuned(private, public)


MEMORISER = """
import numpy as np, duckrabbit
SUITE = duckrabbit.load_suite("drawn,size=8")
KNOWN = {np.asarray(sample.image).tobytes(): sample for sample in SUITE}

def explain(model, images, targets):
    maps = np.zeros((len(images), 224, 224))
    for one, image, target in zip(maps, images, targets):
        sample = KNOWN.get((image * 255).round().byte().permute(1, 2, 0).numpy().tobytes())
        for animal, mask in zip(sample.animals, sample.masks) if sample else ():
            one += mask * (animal.label == SUITE.classes[target])
    return maps
"""


def test_a_private_seed_exposes_a_method_that_memorised_the_test_images(tmp_path, monkeypatch):
    monkeypatch.setattr("duckrabbit.submitting.rerun.Child", InProcess)
    (tmp_path / "memory.py").write_text(MEMORISER)
    spec = f"{tmp_path}/memory.py:explain"
    result = duckrabbit.evaluate(duckrabbit.get_explainer(spec), "drawn,size=8", out=tmp_path)
    run = toys.cli("verify", result.path, "--rerun", "-e", spec, "--private-seed", 918273)
    assert run.exit_code == 1 and "0.000 on new ones, which suggests tuning" in run.stdout


def test_a_private_seed_must_give_new_images(file, squares, tmp_path):
    setting = "--suite", squares, "--model", f"{squares}/model.py:Colours"
    run = toys.cli("verify", file, *setting, "--rerun", "--private-seed", 1)
    assert run.exit_code and "needs a method to run, and a generated suite" in run.output

    path = duckrabbit.evaluate("center", "drawn,seed=12,size=8", out=tmp_path).path
    run = toys.cli("verify", path, "--rerun", "--private-seed", 12)
    assert run.exit_code and "must differ from the suite's" in run.output
