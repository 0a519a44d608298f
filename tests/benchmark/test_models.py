import copy
import json

import pytest
import timm
import torch
import torchvision
import toys
from torch import nn

import duckrabbit
from duckrabbit import UserError, get_explainer, load_model
from duckrabbit.benchmark.models import backbones, imagenet
from duckrabbit.benchmark.models.layers import find_layers
from duckrabbit.support.storage import cache_folder

IMAGES = torch.rand(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))


def unaccelerated(model, images):
    return model.head(model.network((images - model.mean) / model.std))


def test_the_fast_route_gives_the_networks_logits_and_gradients(reference):
    images = IMAGES.clone().requires_grad_()
    first, rest = reference.stages()
    fast, slow = rest(first(images)), unaccelerated(reference, images)
    assert first(images).shape[1] == 64
    torch.testing.assert_close(reference(images), slow, atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(fast, slow, atol=1e-3, rtol=1e-4)
    ours, theirs = (torch.autograd.grad(logits[:, 0].sum(), images)[0] for logits in (fast, slow))
    assert ours.is_contiguous()
    assert (ours - theirs).norm() < 0.01 * theirs.norm()


@pytest.mark.parametrize(
    "change",
    [
        lambda net: net.layer1[0].conv1.weight.data.mul_(2),
        lambda net: net.bn1.running_mean.add_(1),
        lambda net: net.layer2[0].conv1.register_forward_hook(lambda m, i, out: out.flip(1)),
        lambda net: setattr(net.layer3[1], "act1", nn.Tanh()),
        lambda net: setattr(net.layer4[0].bn1, "forward", lambda x: x),
        lambda net: net.train(),
        lambda net: setattr(net, "forward_features", lambda x: x.new_ones(len(x), 512, 1, 1)),
    ],
)
def test_the_fast_route_never_hides_a_plugins_change(reference, change):
    model = copy.deepcopy(reference)
    before = model(IMAGES)
    change(model.network)
    assert (model(IMAGES) - before).abs().max() > 0.1
    torch.testing.assert_close(model(IMAGES), unaccelerated(model, IMAGES), atol=2e-3, rtol=1e-3)
    torch.testing.assert_close(reference(IMAGES), before)


def test_a_replaced_network_or_a_patched_relu_takes_effect(reference, monkeypatch):
    model = copy.deepcopy(reference)
    model(IMAGES)
    model.network = copy.deepcopy(model.network)
    model.network.bn1.bias.data += 1
    torch.testing.assert_close(model(IMAGES), unaccelerated(model, IMAGES))
    monkeypatch.setattr(nn.functional, "relu", lambda x, inplace=False: x.tanh())
    torch.testing.assert_close(reference(IMAGES), unaccelerated(reference, IMAGES))


@pytest.mark.parametrize("method", ["DeepLift", "GuidedBackprop", "LRP"])
def test_methods_that_read_the_structure_match_an_ordinary_model(reference, method):
    import captum.attr
    from captum.attr._utils.lrp_rules import EpsilonRule

    class Ordinary(nn.Module):
        def __init__(self):
            super().__init__()
            self.network, self.head = copy.deepcopy((reference.network, reference.head))

        def forward(self, images):
            return self.head(self.network((images - reference.mean) / reference.std))

    maps = []
    for model in (copy.deepcopy(reference), Ordinary()):
        for layer in model.modules():
            if isinstance(layer, nn.Identity | nn.Flatten):
                layer.rule = EpsilonRule()
        maps.append(
            getattr(captum.attr, method)(model).attribute(
                IMAGES[:1].clone().requires_grad_(), target=3
            )
        )
    assert maps[1].abs().max() > 0
    torch.testing.assert_close(*maps)


def test_pytorch_grad_cam_runs_on_the_frozen_model(reference):
    from pytorch_grad_cam import GradCAM
    from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

    with GradCAM(reference, [reference.spatial_layer]) as cam:
        theirs = cam(IMAGES, [ClassifierOutputTarget(1)] * 2)
    ours = get_explainer("gradcam")(reference, IMAGES, [1, 1])
    torch.testing.assert_close(ours, torch.from_numpy(theirs), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "spatial", "concept"),
    [
        ("resnet34", (512, 7, 7), "layer3"),
        ("resnet50", (2048, 7, 7), "layer3"),
        ("vgg13", (512, 7, 7), "features.23"),
        ("vgg16", (512, 7, 7), "features.29"),
        ("convnext_atto", (320, 7, 7), "stages.2"),
        ("vit_tiny_patch16_224", (192, 14, 14), "blocks.9"),
        ("deit_tiny_distilled_patch16_224", (192, 14, 14), "blocks.9"),
    ],
)
def test_each_family_gives_its_layers_and_preprocessing(name, spatial, concept):
    from duckrabbit.explainers import layers

    torch.manual_seed(0)
    network = timm.create_model(name, num_classes=3)
    model = backbones.classifier(network, toys.COLOURS, name=name)
    output, (slope,) = layers.gradients(model, model.spatial_layer, IMAGES[:1], torch.tensor([[0]]))
    assert model.reshape(output).shape[1:] == spatial
    assert model.reshape(slope).abs().sum() > 0
    assert model.concept_layer is network.get_submodule(concept)
    normalise = timm.data.create_transform(
        **timm.data.resolve_model_data_config(network)
    ).transforms[-1]
    torch.testing.assert_close(
        model(IMAGES[:1]), network(normalise(IMAGES[:1])), atol=1e-3, rtol=1e-3
    )


def test_a_module_is_copied_and_put_in_the_suites_order(squares):
    module = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 4))
    suite = duckrabbit.load_suite(squares)
    names = ["mauve", *suite.classes[::-1]]
    model = load_model(module, suite, classes=names)
    assert model.classes == (*suite.classes, "mauve")
    torch.testing.assert_close(model(IMAGES), module(IMAGES).flip(1))
    assert module.training and module[2].weight.requires_grad
    with pytest.raises(UserError, match="spatial_layer=LAYER"):
        get_explainer("gradcam")(model, IMAGES, [0, 0])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (toys.Colours(), {"classes": ["red", "green", "teal"]}, "lacks the label 'blue'"),
        (toys.Colours(), {"classes": [*toys.COLOURS, "teal"]}, "each of its 4 classes"),
        (toys.Colours(), {"classes": ["red", "red", "blue"]}, "red more than once"),
        (toys.Colours(), {"mean": (0.5, 0.5, 0.5)}, "both mean and std"),
        (toys.Colours(), {"spatial_layer": "feature"}, "Did you mean 'features'"),
        (toys.Colours(), {"mean": "1,1,1", "std": "1,1,1", "raw_pixels": True}, "not both"),
        (nn.Flatten(), {}, "class names are not known"),
        (nn.Linear(5, 3), {"classes": toys.COLOURS}, "input_size"),
        (torchvision.models.squeezenet1_1(), {}, "does not normalise"),
        ("resnet18-drawn", {}, "lacks the labels 'red', 'green', 'blue'"),
        ("resnet81", {}, "Did you mean"),
        ("resnet18.tv_in1k", {}, "no training split"),
        ("torch.nn:Linear", {}, "takes no arguments"),
        ("absent.safetensors", {}, "is not a head"),
        ("clip,prompt=a picture", {}, "where the class name goes"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(squares, model, options, message):
    with pytest.raises(UserError, match=message):
        load_model(model, squares, **options)


def test_a_head_is_fitted_once_on_the_training_split(tmp_path, capfd):
    suite = duckrabbit.load_suite(toys.write_squares(tmp_path, 4, training=48))
    model = load_model("resnet18.tv_in1k", suite)
    assert duckrabbit.evaluate("center", suite, model).scores["top_two"].all()
    assert load_model("resnet18.tv_in1k", suite).fingerprint() == model.fingerprint()
    assert "Reusing the head" in capfd.readouterr().err


def test_a_damaged_head_in_the_cache_is_fitted_again(tmp_path, capfd):
    suite = duckrabbit.load_suite(toys.write_squares(tmp_path, 1, training=2))
    fingerprint = load_model("resnet18.tv_in1k", suite).fingerprint()
    (path,) = cache_folder().glob("heads/*/*.safetensors")
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    assert load_model("resnet18.tv_in1k", suite).fingerprint() == fingerprint
    assert "is damaged; fitting it again" in capfd.readouterr().err


def test_the_reference_keeps_its_published_fingerprint_until_it_is_altered(reference):
    published = "c815a664d4fada71647eb766cefc05c5"
    assert reference.fingerprint() == published
    assert find_layers(reference.network, IMAGES[:, :, :64, :64]) == ("layer4", "layer3")
    model = copy.deepcopy(reference)
    model.spatial_layer.register_full_backward_hook(lambda *_: None).remove()
    model.input_size = 32
    found = [model.fingerprint()]
    with model.spatial_layer.register_forward_hook(lambda *_: None):
        assert model.fingerprint() == found[0]
    with model.spatial_layer.register_forward_hook(lambda layer, given, output: -output):
        found.append(model.fingerprint())
    model.network.conv1.stride = (1, 1)
    found.append(model.fingerprint())
    model.network.layer1[0].act1 = nn.GELU()
    assert len({*found, model.fingerprint()}) == 4


def test_imagenets_head_sums_the_probability_of_a_labels_classes(squares, tmp_path):
    labels = tmp_path / "labels.json"
    labels.write_text(
        json.dumps({"red": "Drake", "green": [330, "n02326432"], "blue": 1}), "utf-16"
    )
    model = load_model(f"resnet18.tv_in1k,labels={labels}", squares)
    ours, theirs = (
        model(IMAGES).softmax(1),
        model.network((IMAGES - model.mean) / model.std).softmax(1),
    )
    for label, members in {"red": [97], "green": [330, 331], "blue": [1]}.items():
        torch.testing.assert_close(
            ours[:, model.classes.index(label)], theirs[:, members].sum(1), rtol=1e-3, atol=0
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": "crane"}', r"any of \[134, 517\]"),
        ('{"a": 1000}', "0 to 999"),
        ('{"a": "drak"}', "Did you mean 'drake'"),
        ('{"a": 1, "a": 2}', "given twice"),
        ("a,1", "should be JSON"),
        ("[1]", "another form"),
    ],
)
def test_a_bad_label_file_says_why(tmp_path, text, message):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(UserError, match=message):
        imagenet.read_labels(tmp_path / "labels.json")


def test_clip_matches_open_clip_and_every_method_runs_on_it(drawn):
    import open_clip

    from duckrabbit.benchmark.inputs import batch_of, pixels_of

    model = load_model("clip", drawn)
    assert model.fingerprint() == "2a165a3a91ee4ef130f4e7d8aea4843e"
    clip, _, transform = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    texts = open_clip.tokenize([f"an illustration of a {name}." for name in drawn.classes])
    picture = drawn[0].image.resize((300, 300))
    images = batch_of([pixels_of(picture, model)])
    with torch.no_grad():
        expected = clip.eval().get_logits(transform(picture)[None], texts)[0]
    torch.testing.assert_close(model(images), expected, atol=1e-3, rtol=0)
    for spec in ("gradcam", "integrated-gradients,steps=2", "lime,samples=6"):
        maps = get_explainer(spec)(model, images, expected.topk(2).indices)
        assert (maps[0, 0] - maps[0, 1]).abs().max() > 0
