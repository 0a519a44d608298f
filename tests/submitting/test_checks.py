"""Each deliberately bad plugin fails its own check, and no other."""

import numpy as np
import pytest
import torch
import toys
from toys import own_colour

import duckrabbit


def flattened(model, images, targets):
    return images.flatten(1)


def squeezed(model, images, targets):
    return own_colour(model, images, targets).squeeze()


def divides_by_zero(model, images, targets):
    return images * 0 / 0


def unseeded(model, images, targets):
    return 1000 + np.random.default_rng().random((len(images), 8, 8))


def batch_mean(model, images, targets):
    return own_colour(model, images, targets) - images.mean(dim=(0, 1))


def first_seed_only(model, images, targets, seeds):
    return np.random.default_rng(seeds[0]).random((len(images), 8, 8))


class Contrast(duckrabbit.Explainer):
    def explain_many(self, model, images, targets):
        maps = torch.stack([own_colour(model, images, column) for column in targets.T], 1)
        return maps - 0.2 * maps.roll(1, 1) * (targets.shape[1] > 1)


def edits_weights(model, images, targets):
    next(model.parameters()).data.clamp_(min=0)
    return own_colour(model, images, targets)


def leaves_a_hook(model, images, targets):
    model.spatial_layer.register_forward_hook(lambda *_: None)
    return own_colour(model, images, targets)


def leaves_training_mode(model, images, targets):
    return own_colour(model.train(), images, targets)


class EditsInFit(duckrabbit.Explainer):
    def fit(self, model, training):
        next(model.parameters()).data.neg_()

    def explain(self, model, images, targets):
        return own_colour(model, images, targets)


def edits_images(model, images, targets):
    images -= 0.5
    return own_colour(model, images, targets)


def edits_targets(model, images, targets):
    return own_colour(model, images, targets.add_(1).remainder_(3))


def raises(model, images, targets):
    raise KeyError("its own fault")


@pytest.mark.parametrize(
    ("plugin", "check", "advice"),
    [
        (flattened, "shape", "expected (2, h, w)"),
        (squeezed, "shape", "expected (1, h, w)"),
        (divides_by_zero, "finite", "divide"),
        (unseeded, "seed", "`seeds`"),
        (batch_mean, "batch", "for each image"),
        (first_seed_only, "batch", "its own seed"),
        (Contrast, "other-target", "asked alone"),
        (edits_weights, "model", "weights changed"),
        (leaves_a_hook, "model", "hooks changed"),
        (leaves_training_mode, "model", "mode changed"),
        (EditsInFit, "model", "weights changed"),
        (edits_images, "inputs", "clone"),
        (edits_targets, "inputs", "targets"),
        (raises, "runs", "in raises"),
    ],
)
def test_a_bad_plugin_fails_the_right_check(squares, plugin, check, advice):
    report = duckrabbit.check(plugin, squares, toys.Colours())
    assert report.failed == [check] and not report
    assert advice in report[check].message and f"fails: {check}" in repr(report)


def test_good_plugins_pass_and_a_class_blind_one_is_only_told(squares):
    def noisy(model, images, targets):
        return own_colour(model, images.requires_grad_(), targets) + torch.randn(32, 32)

    for plugin, said in ((noisy, "change with the class"), ("edges", "the same map")):
        report = duckrabbit.check(plugin, squares, toys.Colours())
        assert report.passed and said in report["class"].message


def test_the_command_exits_with_1_and_says_how_to_mend_it(squares, tmp_path):
    (tmp_path / "bad.py").write_text("def explain(model, images, _):\n    return images.mul_(2)\n")
    run = toys.cli("check", f"{tmp_path}/bad.py:explain", *toys.setting(squares))
    assert run.exit_code == 1 and "FAILED   inputs" in run.stdout and "clone()" in run.stdout


def test_a_full_run_does_not_rank_a_plugin_that_subtracts_the_rival(squares):
    result = duckrabbit.evaluate(Contrast, squares, toys.Colours())
    assert result.objection == "it fails the check other-target"


def test_a_method_that_asks_for_one_image_at_a_time_never_gets_two(squares):
    class Single(duckrabbit.Explainer):
        def batch_size(self, device):
            return 1

        def explain(self, model, images, targets):
            return images[:, targets.item()]

    assert duckrabbit.check(Single, squares, toys.Colours()).passed
