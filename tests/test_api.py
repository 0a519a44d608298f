import itertools
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import toys

import duckrabbit
from duckrabbit import Concept, Patch, PluginError, Result, UserError, metrics


@pytest.fixture
def evaluate(squares):
    def evaluate(explainer, suite=squares, **options):
        return duckrabbit.evaluate(explainer, suite, toys.Colours(), **options)

    return evaluate


def without_time(result):
    """Nor what ranks, whose blur is chosen on the other images."""
    return result.scores.drop(columns=["seconds", *metrics.RANKINGS])


def test_right_and_wrong_explainers_get_their_due(evaluate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right = evaluate(toys.own_colour)
    wrong = evaluate(
        lambda model, images, targets: images.sum(1) - 2 * toys.own_colour(0, images, targets)
    )
    assert list(right.scores.index) == [f"{index:02}" for index in range(12)]
    assert {*metrics.METRICS, "level", "seconds"} <= set(right.scores)
    assert right.summary.loc["separation", ["mean", "low", "high", "n"]].tolist() == [1, 1, 1, 12]
    assert right.summary.loc["mask_separation", "missing"] == 12
    assert (right.scores["deletion"] > 0).all() and right.scores["top_two"].all()
    assert (wrong.scores["separation"] == -1).all() and (wrong.scores["deletion"] < 0).all()
    assert "own_colour on" in right._repr_html_()
    assert not list(tmp_path.iterdir())


def test_controls_and_gradcam_on_photographs(photos):
    results = {
        name: duckrabbit.evaluate(name, photos, limit=12)
        for name in ("gradcam", "oracle", "outline", "center", "edges", "random")
    }
    assert results["gradcam"].scores["level"].value_counts().tolist() == [3] * 4
    assert results["gradcam"].breakdown.loc[("apart", "separation"), "mean"] > 0.6
    assert (results["oracle"].scores["separation"] == 1).all()
    ranking = ["score", "contrast"]
    assert (results["outline"].scores[ranking] == 1).all(axis=None)
    for blind in ("center", "edges"):
        assert (results[blind].scores[[*ranking, "separation"]] == 0).all(axis=None)
    noise = results["random"].summary
    assert noise.loc["separation", "low"] < 0 < noise.loc["separation", "high"]
    assert noise.loc["distinctiveness", "mean"] > 0.7


def test_the_order_of_targets_does_not_tell_host_from_hidden(drawn):
    asked = []

    class Spy(duckrabbit.Explainer):
        def explain_many(self, model, images, targets):
            asked.extend(targets.tolist())
            return torch.zeros(len(images), 2, 1, 1)

    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 16 * 16, 12))
    model = duckrabbit.load_model(model, drawn, classes=drawn.classes, input_size=16)
    result = duckrabbit.evaluate(Spy(), drawn, model, limit=24)
    hosts = [drawn.classes.index(label) for label in result.scores["label_a"]]
    pairs = zip(asked[-24:], hosts, strict=True)
    assert 6 <= sum(first == host for (first, _), host in pairs) <= 18
    assert (result.scores["flat_maps"] == 2).all()


def noisy(model, images, targets):
    return toys.own_colour(model, images, targets) + torch.randn(len(images), 32, 32)


@pytest.mark.parametrize("explainer", [noisy, "random", "lime,samples=20", "gradcam"])
def test_batch_size_and_limit_change_no_score(evaluate, explainer):
    whole = without_time(evaluate(explainer, batch_size=12))
    pd.testing.assert_frame_equal(without_time(evaluate(explainer, batch_size=5)), whole, atol=1e-5)
    pd.testing.assert_frame_equal(without_time(evaluate(explainer, limit=3)), whole[:3], atol=1e-5)


def test_the_seed_changes_a_stochastic_method(evaluate):
    assert not without_time(evaluate(noisy, seed=1)).equals(without_time(evaluate(noisy)))


def test_an_exported_suite_scores_the_same(drawn, reference, tmp_path):
    from duckrabbit.benchmark.suites.files.export import export

    export(tmp_path / "copy", drawn.classes, drawn[:4], ())
    for name in ("gradcam", "random"):
        original = without_time(duckrabbit.evaluate(name, drawn, reference, limit=4))
        copy = without_time(duckrabbit.evaluate(name, tmp_path / "copy", "resnet18-drawn"))
        roles = ["role_a", "role_b"]
        pd.testing.assert_frame_equal(copy.drop(columns=roles), original.drop(columns=roles))


def test_running_out_of_memory_halves_the_batch(evaluate, capfd):
    def greedy(model, images, targets):
        if len(images) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return toys.own_colour(model, images, targets)

    assert without_time(evaluate(greedy, checks=False)).equals(
        without_time(evaluate(toys.own_colour))
    )
    assert capfd.readouterr().err.count("Out of memory") == 2


def test_a_plugin_that_always_fails_raises_its_own_error(evaluate):
    with pytest.raises(ZeroDivisionError):
        evaluate(lambda model, images, targets: 1 / 0)
    with pytest.raises(PluginError, match="NaN"):
        evaluate(lambda model, images, targets: images * np.nan)


def test_failing_on_one_image_keeps_the_rest_and_gives_no_mean(evaluate, squares, tmp_path):
    from duckrabbit.benchmark.inputs import Examples

    suite = duckrabbit.load_suite(squares)
    cursed = Examples(suite, suite.classes, duckrabbit.load_model(toys.Colours(), suite))[5][0]

    def fussy(model, images, targets):
        if any(image.equal(cursed) for image in images):
            raise KeyError("not this one")
        return images

    with pytest.warns(UserWarning, match="11 of 12"):
        result = evaluate(fussy, out=tmp_path)
    (failure,) = result.record.failures
    assert failure.image == "05" and "in fussy" in failure.message
    assert len(result.scores) == 11 and not result.complete
    assert result.summary["mean"].isna().all()


def test_a_plugin_cannot_change_the_model_that_scores_it(evaluate):
    def vandal(model, images, targets):
        model.network.features[0].weight.data.zero_()
        return toys.own_colour(model, images, targets)

    assert without_time(evaluate(vandal)).equals(without_time(evaluate(toys.own_colour)))


def test_closures_are_never_reused_and_never_overwrite_each_other(evaluate, tmp_path):
    calls = []

    def signed(sign):
        def explain(model, images, targets):
            calls.append(sign)
            return sign * toys.own_colour(model, images, targets)

        return explain

    results = [
        evaluate(signed(sign), out=tmp_path, batch_size=12, checks=False) for sign in (1, -1, 1)
    ]
    assert [sign for sign, _ in itertools.groupby(calls)] == [1, -1, 1]
    assert [Result.load(r.path).scores["box_hit"].mean() for r in results] == [1, 0, 1]
    assert [Result.load(r.path).maps["00"].max() > 0 for r in results] == [True, False, True]
    assert len(list(tmp_path.glob("*/*/*.maps/*/"))) == 2


def test_a_built_in_is_reused_only_for_the_very_same_run(tmp_path, capfd):
    def reused(spec="lime,samples=4", suite="drawn,size=1", **options):
        duckrabbit.evaluate(spec, suite, out=tmp_path, **options)
        return ": reused " in capfd.readouterr().err

    assert [reused(), reused(), reused(force=True)] == [False, True, False]
    assert not reused("lime,samples=5")
    assert not reused(seed=1)
    assert not reused(suite="drawn,size=1,seed=1")
    assert reused()
    assert len(list(tmp_path.glob("*/*/*.json"))) == 4


def test_a_full_disk_leaves_the_old_result_whole(evaluate, tmp_path, monkeypatch):
    path = evaluate("edges", out=tmp_path).path
    before = {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()}

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        evaluate("edges", out=tmp_path)
    assert {file: file.read_bytes() for file in before} == before


def test_a_name_never_becomes_a_path(evaluate, tmp_path):
    class Sly(duckrabbit.Explainer):
        name = "../../../oracle"

        def explain(self, model, images, targets):
            return images

    result = evaluate(Sly(), out=tmp_path / "runs")
    assert result.path.resolve().parents[2] == tmp_path / "runs"
    assert not result.record.explainer.control


class Memoriser(duckrabbit.Explainer):
    """Fails if it is asked about an image that it was fitted on."""

    seen = ()

    def fit(self, model, training):
        self.seen = [*self.seen, *(image for image, _ in training.examples)]
        assert all(labels.sum() == 2 for _, labels in training.examples)

    def explain(self, model, images, targets):
        assert self.seen and not any(image.equal(old) for image in images for old in self.seen)
        return images


def test_no_image_is_scored_by_a_fit_that_saw_it(evaluate, tmp_path):
    crossed = evaluate(Memoriser())
    assert crossed.complete and [fit.images for fit in crossed.record.fits] == [9, 9, 10, 10, 10]

    (tmp_path / "twins").mkdir()
    twins = toys.write_squares(tmp_path / "twins", 4)
    (twins / "01.png").write_bytes((twins / "00.png").read_bytes())
    assert evaluate(Memoriser(), twins).complete

    split = evaluate(Memoriser(), toys.write_squares(tmp_path, 3, training=7))
    assert split.complete and [fit.images for fit in split.record.fits] == [7]


def test_patches_are_scored_and_an_own_model_is_the_one_explained(evaluate, tmp_path):
    suite = duckrabbit.load_suite(toys.write_squares(tmp_path, 3, training=2))
    first, second = suite.training()[0].animals
    x1, y1, x2, y2 = (int(value) for value in np.array(first.box) / [2, 1, 2, 1])

    class Abstainer(torch.nn.Module):
        def forward(self, images):
            return torch.zeros(len(images), 3)

    class Prototypes(duckrabbit.Explainer):
        def fit(self, model, training):
            self.own_model = Abstainer()

        def explain(self, model, images, targets):
            assert model is self.own_model
            return toys.own_colour(model, images, targets)

        def concepts(self):
            patches = [Patch(0, (x1, y1, x2, y2)), Patch(0, (0, 0, 2, 2), np.eye(2, dtype=bool))]
            return [
                Concept(suite.classes.index(a.label), "$p$", 1, patches) for a in (first, second)
            ]

    result = evaluate(Prototypes(), suite, out=tmp_path / "runs")
    assert result.concepts[["own", "rival"]].to_numpy().tolist() == [[0.5, 0], [0, 0.5]]
    assert result.concepts["own_chance"].tolist() == [12 * 16 / 32**2] * 2
    assert result.concepts["eye"][0] * 2 * 12 * 16 == pytest.approx(
        result.concepts["eye_chance"][0] * 32**2 / 2
    )
    assert result.gallery.startswith(b"\x89PNG")
    assert (result.scores["deletion"] == 0).all() and not result.scores["sees_both"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"limit": 0}, "limit"), ({"seed": -1}, "seed"), ({"device": "gpu"}, "Use cpu, cuda")],
)
def test_bad_arguments_are_refused(evaluate, options, message):
    with pytest.raises(UserError, match=message):
        evaluate("edges", **options)


@pytest.mark.parametrize("version", [1, 3])
def test_the_metrics_have_not_drifted(squares, version):
    """If this fails on purpose, raise metrics.VERSION."""
    stored = Result.load(Path(__file__).parent / "stored" / f"format-{version}.json")
    fresh = duckrabbit.evaluate("random", squares, toys.Colours(), limit=3)
    names = [*stored.record.metrics.listed, "top_two", "sees_both", "contested", "flat_maps"]
    pd.testing.assert_frame_equal(fresh.scores[names], stored.scores[names], atol=1e-5)
    if stored.record.metrics.version == metrics.VERSION:
        assert fresh.record.metrics.fingerprint == stored.record.metrics.fingerprint


def test_the_summary_has_the_boards_numbers():
    from duckrabbit.leaderboard import board, columns, reading

    (path,) = Path(__file__).parents[1].glob("results/drawn/*/gradcam-9fda50d7.json")
    result = Result.load(path)
    assert result.summary.loc["separation", "mean"] == pytest.approx(0.503, abs=5e-4)
    assert result.breakdown.loc[("all", "separation"), "mean"] == pytest.approx(0.571, abs=5e-4)
    (table,) = board.boards([reading.Filed(result.record)])
    for column in columns.Columns.of(table).every:
        on_the_board = column.estimate(table.methods[0].scores)
        assert result.summary.loc[column.name, "mean"] == on_the_board.mean


def test_scores_name_each_animal_and_its_role(drawn):
    scores = duckrabbit.evaluate("center", drawn, limit=3).scores
    host, hidden = drawn[2].animals
    columns = ["label_a", "role_a", "label_b", "role_b"]
    assert scores.loc["nested-000", columns].tolist() == [
        host.label,
        "host",
        hidden.label,
        "hidden",
    ]
    assert scores.loc["apart-000", "role_a"] == "first"


def test_options_and_a_name_are_given_in_the_call(evaluate):
    def signed(model, images, targets, sign=1):
        return sign * toys.own_colour(model, images, targets)

    result = evaluate(signed, options={"sign": -1}, name="Ours", limit=2)
    assert result.record.explainer.label == "Ours (sign=-1)"
    assert result.summary.loc["score", "mean"] < 0


@pytest.mark.parametrize("spec", ["gradcam", "integrated-gradients,steps=2", "saliency"])
def test_a_callers_inference_mode_and_autocast_change_nothing(evaluate, spec):
    with torch.inference_mode(), torch.autocast("cpu"):
        inside = evaluate(spec, limit=2)
    assert without_time(inside).equals(without_time(evaluate(spec, limit=2)))


def test_the_first_error_is_not_hidden_by_what_it_left_behind(evaluate):
    def untidy(model, images, targets):
        assert not hasattr(model, "used"), "a later error"
        model.used = True
        raise KeyError("the real error")

    with pytest.raises(KeyError, match="the real error"):
        evaluate(untidy)


def test_a_method_that_takes_rivals_is_told_the_other_class(evaluate):
    def compares(model, images, targets, rivals):
        assert (targets != rivals).all()
        return toys.own_colour(model, images, targets) - toys.own_colour(model, images, rivals)

    result = evaluate(compares)
    assert result.record.explainer.rivals and result.record.explainer.options == {}
    assert all(check.status != "failed" for check in result.record.checks)
    assert all((pair[0] == -pair[1]).all() and pair.any() for pair in result.maps.values())
    assert not evaluate(lambda m, x, t, rivals=3: x, limit=1).record.explainer.rivals


def test_the_time_of_a_first_call_is_not_counted(evaluate):
    def slow_start(model, images, targets, started=[]):  # noqa: B006
        time.sleep(0 if started else 1)
        started.append(True)
        return images

    for limit in (4, 12):
        slow_start.__defaults__[0].clear()
        assert evaluate(slow_start, limit=limit, checks=False).scores["seconds"].max() < 0.08


def test_the_readmes_plugin_runs(tmp_path, monkeypatch):
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    (tmp_path / "my_method.py").write_text(readme.split("```python\n")[1].split("```")[0])
    monkeypatch.setattr(sys, "path", [*sys.path])
    result = duckrabbit.evaluate(f"{tmp_path}/my_method.py:explain", limit=2)
    assert result.complete and result.scores["distinctiveness"].min() > 0


def test_a_pretrained_own_model_is_marked_and_in_eval_mode(evaluate):
    class Pretrained(duckrabbit.Explainer):
        def __init__(self):
            self.own_model = toys.Colours()

        def explain(self, model, images, targets):
            assert model is self.own_model and not model.training
            return images

    assert evaluate(Pretrained()).record.own_model


def test_two_plugins_each_get_their_own_helper(evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    for folder, sign in (("a", 1), ("b", -1)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "sign_helper.py").write_text(f"SIGN = {sign}")
        (tmp_path / folder / "method.py").write_text(
            "import toys\nfrom sign_helper import SIGN\n"
            "explain = lambda model, x, t: SIGN * toys.own_colour(model, x, t)"
        )
    hits = [evaluate(f"{tmp_path}/{f}/method.py:explain").scores["box_hit"].mean() for f in "aba"]
    assert hits == [1, 0, 1]


def test_a_built_in_passed_as_an_object_is_never_reused():
    assert duckrabbit.evaluate(duckrabbit.get_explainer("edges"), limit=1).record.run.key is None
