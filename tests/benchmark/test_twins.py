"""The runner on a suite of twins."""

import pytest

import duckrabbit
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.showing import explain_sample
from duckrabbit.benchmark.suites.subset import spread
from duckrabbit.benchmark.tasks import Task


@pytest.fixture(scope="module")
def task():
    suite = duckrabbit.load_suite("bistable")
    return Task(suite, duckrabbit.load_model(None, suite))


def test_a_limit_keeps_twins_together_at_every_level():
    assert spread(list("aabbaabb"), 3, unit=2) == [0, 1, 2, 3]
    assert spread(list("aaaabbbb"), 4, unit=2) == [0, 1, 4, 5]


@pytest.mark.parametrize(("control", "score"), [("outline", 1), ("edges", 0), ("center", 0)])
def test_the_controls_score_as_they_must(task, control, score):
    result = duckrabbit.evaluate(control, task.suite, task.model, limit=3)
    assert list(result.scores.index) == ["pair-000a", "pair-000b", "pair-001a", "pair-001b"]
    assert (result.scores[["score", "contrast"]] == score).all(axis=None)
    assert set(result.scores["role_a"]) == {"chosen"} and result.record.suite.unit == 2


def test_a_fit_is_told_only_the_reading_that_the_eye_chooses(task):
    told = []

    class Learner(duckrabbit.Explainer):
        training_size = 2

        def fit(self, model, training):
            told.extend(labels.nonzero().flatten().tolist() for _, labels in training.examples)

        def explain(self, model, images, targets):
            return images

    duckrabbit.evaluate(Learner, task.suite, task.model, limit=2)
    assert told == [[task.suite.classes.index(s.animals[0].label)] for s in task.suite.training(2)]


def test_show_draws_both_twins_with_their_rows_in_one_order(task):
    twins = explain_sample([Job("outline", task)], "pair-000b")
    assert [twin.labels for twin in twins] == [("duck", "rabbit")] * 2
    for twin in twins:
        eye, body = sorted(range(2), key=lambda row: twin.maps["outline"][row].sum())
        assert twin.title.endswith(f"says {twin.labels[eye]}") and eye != body
