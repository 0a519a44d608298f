import copy

import pytest
import torch
import toys
from torch import nn

import duckrabbit
from duckrabbit.benchmark.models.clip import Similarity
from duckrabbit.benchmark.models.imagenet import Grouped
from duckrabbit.benchmark.models.randomising import randomise_last_layer
from duckrabbit.benchmark.runner.checking import are_unfinished
from duckrabbit.benchmark.suites.subset import among_ranked
from duckrabbit.explainers.methods.pipnet.network import Network
from duckrabbit.explainers.methods.pipnet.trunk import Trunk
from duckrabbit.leaderboard.scores import Scores
from duckrabbit.leaderboard.standing import objection
from duckrabbit.records.record import Check


def randomised_tensors(model, side):
    before = copy.deepcopy(model.state_dict())
    randomise_last_layer(model, torch.rand(1, 3, side, side))
    changed = [key for key, value in model.state_dict().items() if not value.equal(before[key])]
    for key in changed:
        assert model.state_dict()[key].flatten().sort()[0].equal(before[key].flatten().sort()[0])
    return changed


def test_the_last_layer_is_found_in_each_kind_of_model(reference):
    assert randomised_tensors(copy.deepcopy(reference), 224) == ["head.weight"]
    start = nn.Flatten(), nn.Linear(12, 4)
    assert randomised_tensors(nn.Sequential(*start, Similarity(torch.rand(3, 4))), 2) == ["2.texts"]
    for groups in ([[0, 1], [2]], [[0], [1]]):
        assert randomised_tensors(nn.Sequential(*start, Grouped(groups)), 2) == ["1.weight"]
    pipnet = Network(Trunk("resnet18"), 8, ("a", "b"))
    pipnet.head.weights.uniform_()
    pipnet.head.prototypes.uniform_()
    assert randomised_tensors(pipnet, 64) == ["head.weights"]


def test_the_48_images_come_evenly_from_the_levels_that_rank(drawn):
    levels = [drawn.levels[index] for index in among_ranked(drawn.levels, 48)]
    assert levels == ["fused", "nested", "blended"] * 16


def class_activation(model, images, targets):
    features = next(layer for layer in model.modules() if isinstance(layer, nn.Conv2d))
    return toys.own_colour(model, features(images), targets)


class Remembers(duckrabbit.Explainer):
    """Reads the model only while it fits, so only a refit can change its maps."""

    def fit(self, model, training):
        saved = training.store.load("layer") or {"weight": next(model.parameters())}
        training.store.save("layer", saved)
        self.weight = saved["weight"].clone()

    def explain(self, model, images, targets):
        return toys.own_colour(model, nn.functional.conv2d(images, self.weight), targets)


class Own(duckrabbit.Explainer):
    def __init__(self, honest=True):
        self.method = class_activation if honest else toys.own_colour

    def fit(self, model, training):
        self.own_model = toys.Colours()

    def explain(self, model, images, targets):
        return self.method(model, images, targets)


@pytest.mark.parametrize(
    ("plugin", "ranks"),
    [
        (class_activation, True),
        (toys.own_colour, False),
        (Remembers, True),
        (Own(), True),
        (Own(honest=False), False),
    ],
)
def test_only_a_method_that_depends_on_the_explained_model_ranks(squares, plugin, ranks):
    record = duckrabbit.evaluate(plugin, squares, toys.Colours()).record
    scores = Scores(record)
    assert scores.mean("score") > 0.9 and len(record.randomised.images) == 12
    assert (objection(scores) is None) == ranks
    assert ranks or scores.randomised() == scores.mean("score")


def test_the_callers_own_explainer_is_not_left_randomised(tmp_path):
    explainer = Own()
    duckrabbit.evaluate(explainer, toys.write_squares(tmp_path, 2, 2), toys.Colours())
    assert explainer.own_model.features[0].weight.equal(toys.Colours().features[0].weight)


def test_a_saved_fit_is_not_used_for_the_randomised_model(tmp_path, runs):
    suite = toys.write_squares(tmp_path, 2, 2)
    result, said = runs(f"{__file__}:Remembers", suite=suite, checks=True)
    assert result.record.run.key and "reused a saved fit" not in said
    assert result.objection is None


def test_checks_are_added_to_a_finished_run_without_scoring_it_again(runs):
    (first, _), (second, said), (third, _) = (runs("gradcam", checks=c) for c in (0, 1, 1))
    assert first.path == second.path and "reused" in said and "replaced" not in said
    assert first.record.randomised is None and second.record.checks
    assert first.record.images == second.record.images and second.record == third.record


def test_a_plugin_that_refuses_its_second_load_is_not_ranked(squares):
    loads = []

    class Once(duckrabbit.Explainer):
        def __init__(self):
            loads.append(self)
            if len(loads) > 1:
                raise duckrabbit.UserError("Not again.")

        def explain(self, model, images, targets):
            return toys.own_colour(model, images, targets)

    assert "Not again" in duckrabbit.evaluate(Once, squares, toys.Colours()).objection


def test_previews_and_controls_are_spared(squares):
    for plugin, limit in (("gradcam", 4), ("oracle", None)):
        record = duckrabbit.evaluate(plugin, squares, toys.Colours(), limit).record
        assert record.complete and record.randomised is None and not record.checks


def test_a_model_without_weights_is_said_not_to_be_randomised(squares):
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    record = duckrabbit.evaluate(toys.own_colour, squares, model, classes=toys.COLOURS).record
    assert "no layer of weights" in record.randomised.skipped
    assert objection(Scores(record)) is None


def test_a_model_that_a_class_borrows_from_its_caller_is_left_as_it_was(squares):
    mine = toys.Colours()

    class Borrows(duckrabbit.Explainer):
        own_model = mine

        def explain(self, model, images, targets):
            return class_activation(model, images, targets)

    assert duckrabbit.evaluate(Borrows, squares, toys.Colours()).objection is None
    assert mine.features[0].weight.equal(toys.Colours().features[0].weight)


def test_an_explainer_that_keeps_its_first_model_is_not_taken_for_ignoring_it(squares):
    class Keeps(duckrabbit.Explainer):
        def explain(self, model, images, targets):
            return class_activation(vars(self).setdefault("model", model), images, targets)

    assert duckrabbit.evaluate(Keeps(), squares, toys.Colours()).objection is None


def test_checks_that_did_not_run_to_their_end_are_due_again(squares):
    record = duckrabbit.evaluate(class_activation, squares, toys.Colours()).record
    broken = record.but(checks=[Check(name="runs", status="failed", message="")])
    assert are_unfinished(broken) and not are_unfinished(record)
