"""Each adapted method against its library's documented call."""

import numpy as np
import pytest
import pytorch_grad_cam as cams
import torch
from captum import attr
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import nn

import duckrabbit
from duckrabbit.explainers import catalogue, conformance

TARGETS = torch.tensor([[0, 2], [1, 0]])


@pytest.fixture
def model(squares):
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Conv2d(8, 16, 3, 2), nn.ReLU()),
        *(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(16, 6)),
    )
    classes = ["red", "green", "blue", "a", "b", "c"]
    return duckrabbit.load_model(network, squares, classes=classes, input_size=32)


@pytest.fixture
def images():
    return torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(1))


def cam(method):
    def call(model, image, target):
        with method(model, [model.spatial_layer]) as built:
            return built(image, [ClassifierOutputTarget(target)])

    return call


def finer(model, image, target):
    with cams.FinerCAM(model, [model.spatial_layer]) as built:
        return built(image, target_idx=target)


def captum(build, baseline=False, **keywords):
    def call(model, image, target):
        extra = {"baselines": model.mean.expand_as(image)} if baseline else {}
        return build(model).attribute(image, target=target, **keywords, **extra).sum(1).detach()

    return call


DOCUMENTED = {
    "gradcam-plus-plus": cam(cams.GradCAMPlusPlus),
    "layercam": cam(cams.LayerCAM),
    "finer-cam": finer,
    "saliency": captum(attr.Saliency),
    "smoothgrad": captum(lambda m: attr.NoiseTunnel(attr.Saliency(m)), nt_samples=10, stdevs=0.15),
    "gradient-shap": captum(attr.GradientShap, True, n_samples=10),
    "guided-backprop": captum(attr.GuidedBackprop),
    "occlusion": captum(attr.Occlusion, True, sliding_window_shapes=(3, 8, 8), strides=(3, 4, 4)),
}


def assert_equal_to(documented, explainer, model, images):
    maps = explainer(model, images, TARGETS, [5, 6])
    assert maps.std() > 0
    for (row, column), target in np.ndenumerate(TARGETS.numpy()):
        torch.manual_seed(5 + row)
        np.random.seed(5 + row)
        expected = documented(model, images[[row]].requires_grad_(), int(target))[0]
        np.testing.assert_allclose(maps[row, column], expected, atol=1e-4 * float(maps.abs().max()))


@pytest.mark.filterwarnings("ignore:Setting")
@pytest.mark.parametrize("name", catalogue.names("adapted"))
def test_an_adapted_method_equals_its_library_and_keeps_the_contract(name, model, images):
    explainer = duckrabbit.get_explainer(name)
    findings = conformance.check(explainer, model, model, images, TARGETS)
    assert [f.status for f in findings] == ["passed"] * 7 + ["noted"]
    assert_equal_to(DOCUMENTED[name], explainer, model, images)


@pytest.mark.filterwarnings("ignore:Setting")
@pytest.mark.parametrize(
    ("adapted", "documented"),
    [
        (lambda: duckrabbit.from_grad_cam(cams.GradCAMElementWise), cam(cams.GradCAMElementWise)),
        (lambda: duckrabbit.from_captum(attr.DeepLift), captum(attr.DeepLift, True)),
        (
            lambda: duckrabbit.from_captum(attr.IntegratedGradients, n_steps=7),
            captum(attr.IntegratedGradients, True, n_steps=7),
        ),
        (
            lambda: duckrabbit.from_captum(attr.LayerGradCam),
            captum(lambda model: attr.LayerGradCam(model, model.spatial_layer)),
        ),
    ],
)
def test_one_line_adapts_other_classes(adapted, documented, model, images):
    assert_equal_to(documented, adapted(), model, images)


def test_methods_that_need_unfrozen_weights_or_two_baselines_run(model, images):
    shap, lift = (duckrabbit.from_captum(kind) for kind in (attr.DeepLiftShap, attr.DeepLift))
    torch.testing.assert_close(shap(model, images, TARGETS), lift(model, images, TARGETS))
    assert duckrabbit.from_grad_cam(cams.ShapleyCAM)(model, images, TARGETS).std() > 0
    assert not any(parameter.requires_grad for parameter in model.parameters())


def test_finer_cam_is_not_plain_grad_cam(model, images):
    maps = [duckrabbit.get_explainer(n)(model, images, TARGETS) for n in ("finer-cam", "gradcam")]
    assert (maps[0] - maps[1]).abs().max() > 0.1


def test_a_quantus_function_gets_arrays_whose_zero_is_the_mean_colour(model, images):
    import quantus

    adapted = duckrabbit.from_quantus(quantus.explain, method="IntegratedGradients")
    expected = captum(attr.IntegratedGradients, True, n_steps=10, method="riemann_trapezoid")
    assert_equal_to(expected, adapted, model, images)

    def strict(model, inputs, targets):
        assert isinstance(inputs, np.ndarray) and isinstance(targets, np.ndarray)
        return inputs

    grey = model.mean.expand(1, 3, 32, 32)
    assert not duckrabbit.from_quantus(strict)(model, grey, [0]).any()


def test_options_replace_the_defaults_and_leave_the_registered_method_alone():
    changed = duckrabbit.get_explainer("smoothgrad,nt_samples=3,abs=false")
    assert changed.options == {"abs": False, "nt_samples": 3, "stdevs": 0.15}
    assert duckrabbit.get_explainer("smoothgrad").options == changed.defaults != changed.options


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: duckrabbit.get_explainer("smoothgrad,stdev=1"), "Did you mean 'stdevs'"),
        (lambda: duckrabbit.get_explainer("layercam,eigen=true"), "no option 'eigen'"),
        (lambda: duckrabbit.from_captum(attr.Saliency(nn.Identity())), "takes a class"),
        (lambda: duckrabbit.from_grad_cam(attr.Saliency), "takes a class"),
    ],
)
def test_a_mistake_is_named_before_any_run(make, message):
    with pytest.raises(duckrabbit.UserError, match=message):
        make()
