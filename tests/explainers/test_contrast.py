"""A class's map, minus that of the strongest other class."""

import sys
from dataclasses import dataclass
from typing import ClassVar

import pytest
import torch
import toys
from torch import nn

import duckrabbit
from duckrabbit.explainers import catalogue, conformance

# By their logits, the classes come as 0, 1, 2 in the first image, and as 2, 0, 1 in the second.
LEVELS = torch.tensor([[0.9, 0.7, 0.5], [0.7, 0.5, 0.9]])[:, :, None, None]
IMAGES = LEVELS * (1 - 0.2 * torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0)))
TARGETS = torch.tensor([[1, 0], [0, 1]])
RIVALS = torch.tensor([[0, 1], [2, 2]])


@pytest.fixture
def model(squares):
    return duckrabbit.load_model(toys.Colours(), squares)


def noisy(model, images, targets):
    return toys.own_colour(model, images, targets) * torch.rand(len(images), 32, 32)


def with_seeds(model, images, targets, seeds):
    return toys.own_colour(model, images, targets) * (1 + torch.tensor(seeds))[:, None, None]


@dataclass
class Power(duckrabbit.Explainer):
    power: float = 2
    preview_options: ClassVar = {"power": 1}

    def explain(self, model, images, targets):
        return toys.own_colour(model, images, targets) ** self.power


@pytest.mark.parametrize(
    "method", [toys.own_colour, noisy, with_seeds, Power, Power(3), "gradcam", "smoothgrad"]
)
def test_any_method_loses_its_strongest_rivals_map_and_keeps_the_contract(method, model):
    inner, wrapped = duckrabbit.get_explainer(method), duckrabbit.contrastive(method)
    expected = inner(model, IMAGES, TARGETS, [5, 6]) - inner(model, IMAGES, RIVALS, [5, 6])
    assert expected.std() > 0
    torch.testing.assert_close(wrapped(model, IMAGES, TARGETS, [5, 6]), expected)
    findings = conformance.check(wrapped, model, model, IMAGES, TARGETS)
    assert [f.name for f in findings if f.status in ("failed", "skipped")] == []


@pytest.mark.parametrize("name", catalogue.names("contrastive"))
def test_a_registered_one_wraps_the_method_of_its_name(name, model):
    inner = duckrabbit.get_explainer(name.removesuffix("-contrast"))
    expected = inner(model, IMAGES, TARGETS) - inner(model, IMAGES, RIVALS)
    assert expected.std() > 0
    torch.testing.assert_close(duckrabbit.get_explainer(name)(model, IMAGES, TARGETS), expected)
    assert f"  {name} " in toys.cli("list").output


def test_the_method_is_asked_once_for_each_image_and_distinct_class(model):
    asked = []

    def counting(model, images, targets, seeds):
        asked.extend(zip(seeds, targets.tolist(), strict=True))
        return images

    duckrabbit.contrastive(counting)(model, IMAGES, TARGETS, [5, 6])
    assert sorted(asked) == [(5, 0), (5, 1), (6, 0), (6, 1), (6, 2)]


def test_a_spec_and_a_preview_set_the_wrapped_methods_options(model, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mine.py").write_text(
        "import duckrabbit, toys\n"
        "def scaled(model, images, targets, by: float):\n"
        "    return by * toys.own_colour(model, images, targets)\n"
        "wrapped = duckrabbit.contrastive(scaled)\n"
    )
    twice = duckrabbit.get_explainer(f"{tmp_path}/mine.py:wrapped,by=2")
    once = duckrabbit.contrastive(toys.own_colour)
    assert (twice.name, twice.options) == ("mine:wrapped", {"by": 2})
    assert torch.equal(twice(model, IMAGES, TARGETS), 2 * once(model, IMAGES, TARGETS))

    wrapped = duckrabbit.contrastive(Power)
    assert duckrabbit.get_explainer(wrapped, preview=True).options == {"power": 1}
    assert duckrabbit.get_explainer(wrapped).options == {"power": 2}
    with pytest.raises(duckrabbit.UserError, match="Did you mean 'strides'"):
        duckrabbit.get_explainer("occlusion-contrast,stride=2")


class Backwards(duckrabbit.Explainer):
    """Its own model prefers the classes that the given model likes least."""

    training_size = 3

    def fit(self, model, training):
        self.seen = len(training)
        self.own_model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3))
        self.own_model[2].weight.data, self.own_model[2].bias.data = -torch.eye(3), torch.zeros(3)

    def explain(self, model, images, targets):
        assert model is self.own_model
        return toys.own_colour(model, images, targets)

    def facts(self):
        return {"seen": self.seen}


def test_a_method_that_fits_is_fitted_and_its_own_model_names_the_rival(tmp_path):
    suite = toys.write_squares(tmp_path, 2, training=5)
    result = duckrabbit.evaluate(duckrabbit.contrastive(Backwards), suite, toys.Colours())
    assert result.complete and result.record.explainer.label == "Backwards-contrast"
    (fit,) = result.record.fits
    assert fit.own_model and fit.facts == {"seen": 3}

    wrapped = duckrabbit.contrastive(Backwards)
    wrapped.fit(None, duckrabbit.Training([], tuple(toys.COLOURS)))
    assert torch.equal(wrapped(wrapped.own_model, IMAGES[:1], [0]), IMAGES[:1, 0] - IMAGES[:1, 2])
    assert not duckrabbit.contrastive(Power).defines("fit")


def test_a_model_of_one_class_is_refused():
    with pytest.raises(duckrabbit.UserError, match="at least two classes"):
        duckrabbit.contrastive(toys.own_colour)(lambda x: x[:, :1, 0, 0], IMAGES, [0, 0])


def test_a_method_that_takes_rivals_is_refused():
    wrapped = duckrabbit.contrastive(lambda model, images, targets, rivals: images)
    with pytest.raises(duckrabbit.UserError, match="already compares two classes"):
        duckrabbit.get_explainer(wrapped)
