import random
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import timm
import torch
import toys

import duckrabbit
from duckrabbit import PluginError, UserError, get_explainer
from duckrabbit.benchmark.models.hooks import hooked
from duckrabbit.explainers.methods.gradcam import GradCAM

METHODS = [
    "gradcam",
    "integrated-gradients,steps=7",
    "lime,samples=30",
    "random",
    "center",
    "edges",
]
IMAGES = torch.nn.functional.interpolate(
    torch.rand(3, 3, 4, 4, generator=torch.Generator().manual_seed(0)), 64
)
TARGETS = torch.tensor([[0, 1], [2, 0], [1, 2]])


@pytest.fixture(scope="module", params=["resnet10t", "vit_tiny_patch16_224"])
def model(request, squares):
    torch.manual_seed(0)
    small = {"img_size": 64, "depth": 3} if "vit" in request.param else {}
    network = timm.create_model(request.param, num_classes=3, **small)
    return duckrabbit.load_model(network, squares, classes=toys.COLOURS, input_size=64)


def close(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=2e-3 * float(second.abs().max()))


@pytest.mark.parametrize("spec", METHODS)
def test_a_map_depends_on_its_image_target_and_seed_alone(spec, model):
    explainer, before = get_explainer(spec), model.fingerprint()
    together = explainer(model, IMAGES, TARGETS, [4, 5, 6])
    assert together.std(dim=(2, 3)).max() > 0
    close(explainer(model, IMAGES.flip(0), TARGETS.flip(0, 1), [6, 5, 4]).flip(0, 1), together)
    close(explainer(model, IMAGES[1:2], TARGETS[1:2, 1], [5]), together[1:2, 1])
    assert model.fingerprint() == before
    assert not hooked(model)
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize("spec", METHODS)
@pytest.mark.parametrize("targets", [[0, 1], [0, 1, 3], [0, 1, -1], [0.5, 1, 1]])
def test_too_few_or_unknown_targets_are_refused(spec, targets):
    with pytest.raises(UserError, match="target"):
        get_explainer(spec)(toys.Colours(), IMAGES, targets)


def test_a_failing_model_keeps_no_hook(model):
    with pytest.raises((RuntimeError, AssertionError)):
        get_explainer("gradcam")(model, IMAGES.double(), TARGETS)
    assert not hooked(model)
    assert torch.is_grad_enabled()


@pytest.mark.parametrize("spec", METHODS[1:3])
def test_running_out_of_memory_changes_no_map(spec, model):
    expected = get_explainer(spec)(model, IMAGES, TARGETS)

    def cramped(module, inputs):
        if len(inputs[0]) > 3:
            raise torch.OutOfMemoryError

    with model.network.register_forward_pre_hook(cramped):
        close(get_explainer(spec)(model, IMAGES, TARGETS), expected)


@pytest.mark.parametrize("draw", [random.random, np.random.rand, lambda: torch.rand(1).item()])
def test_a_plugin_that_draws_global_random_numbers_is_seeded_for_each_image(draw):
    def noisy(model, images, targets):
        return torch.tensor([[[draw()]] for _ in images])

    state = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    batch = get_explainer(noisy)(None, IMAGES, TARGETS[:, 0], [1, 2, 3])
    assert len(batch.unique()) == 3
    assert get_explainer(noisy)(None, IMAGES[2:], TARGETS[2:, 0], [3]) == batch[2]
    assert state == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        torch.get_rng_state().tolist(),
    )


def test_channels_are_summed_with_their_sign():
    maps = get_explainer(lambda m, x, t: (x - 1).half().numpy()[..., ::-1])(None, IMAGES, [0, 0, 0])
    close(maps, (IMAGES - 1).sum(dim=1).flip(2))


def test_a_plugin_that_reuses_or_overwrites_memory_spoils_nothing():
    buffer = torch.zeros(3, 64, 64)

    def thrifty(model, images, targets):
        buffer[: len(images)] = toys.own_colour(model, images, targets)
        images.zero_()
        return buffer[: len(images)]

    close(
        get_explainer(thrifty)(None, IMAGES, TARGETS),
        get_explainer(toys.own_colour)(None, IMAGES, TARGETS),
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (None, "returned NoneType"),
        (torch.zeros(2, 49), r"expected \(2, h, w\)"),
        (torch.zeros(3, 7, 7), r"shape \(3, 7, 7\)"),
        (np.zeros((2, 64, 64, 3)), "channels last"),
        (torch.full((2, 7, 7), torch.inf), "NaN or infinity"),
    ],
)
def test_bad_maps_are_named(output, message):
    with pytest.raises(PluginError, match=message):
        get_explainer(lambda model, images, targets: output)(None, IMAGES[:2], TARGETS[:2])


def test_a_subclass_of_a_built_in_runs_its_own_explain(model):
    class Negated(GradCAM):
        def explain(self, model, images, targets):
            return -super().explain(model, images, targets)

    close(Negated()(model, IMAGES, TARGETS), -GradCAM()(model, IMAGES, TARGETS))


def test_options_are_typed_and_recorded():
    @dataclass(frozen=True)
    class Mine(duckrabbit.Explainer):
        power: float = 1
        mode: str = "a"

    def plain(model, images, targets, size=3, flag=False, seeds=None):
        pass

    assert get_explainer(Mine, power="2.5", mode="7").options == {"power": 2.5, "mode": "7"}
    assert get_explainer(plain, flag="True").options == {"size": 3, "flag": True}
    assert get_explainer(partial(plain, size=5)).options == {"size": 5, "flag": False}
    assert get_explainer("lime").samples == 1000
    assert get_explainer("lime,samples=20", preview=True).samples == 20
    assert get_explainer("integrated-gradients").steps == 50


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("grad-cam", "Did you mean 'gradcam'"),
        ("lime,sample=5", "Did you mean 'samples'"),
        ("lime,samples=many", "valid integer"),
        ("integrated-gradients,steps=0", "greater than 0"),
        ("gradcam,layer=3", "takes none"),
        ("absent.py:explain", "no file"),
        ("mine.py", "mine.py:NAME"),
        ("absent.module:explain", "no module"),
        ("toys:own_color", "Did you mean 'own_colour'"),
        ("toys:Colours", "not an explainer"),
        (lambda images: images, r"\(model, images, targets\)"),
    ],
)
def test_a_bad_spec_says_how_to_fix_it(spec, message):
    with pytest.raises(UserError, match=message):
        get_explainer(spec)
