"""Users' modules as they come: wrapped, hooked, and built in any mode."""

import copy
import threading
import weakref

import pytest
import timm
import torch
import torchvision
import toys
from torch import nn
from torch.nn import functional

import duckrabbit
from duckrabbit import UserError, get_explainer
from duckrabbit.benchmark.models import for_classes, hooks
from duckrabbit.benchmark.models.randomising import randomise_last_layer

IMAGES = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
HALVES = {"mean": (0.5,) * 3, "std": (0.5,) * 3}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def load(module, **options):
    return for_classes(
        module, toys.COLOURS, None, {"classes": toys.COLOURS, "input_size": 32} | options
    )


def normalise(images, mean, std):
    return torchvision.transforms.Normalize(mean, std)(images)


class Wrapper(nn.Module):
    def __init__(self, inner, run=lambda inner, images: inner(images)):
        super().__init__()
        self.inner, self.run = inner, run

    def forward(self, images):
        return self.run(self.inner, images)


def from_timm():
    return timm.create_model("test_resnet", num_classes=3, zero_init_last=False).eval()


def from_torchvision():
    block = torchvision.models.resnet.BasicBlock
    return torchvision.models.ResNet(block, [1] * 4, num_classes=3).eval()


def from_transformers(folder=None):
    import transformers

    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[8, 8], depths=[1, 1], id2label=dict(enumerate(toys.COLOURS))
    )
    network = transformers.ResNetForImageClassification(config).eval()
    if folder is None:
        return network
    network.save_pretrained(folder)
    transformers.ConvNextImageProcessor(
        size={"shortest_edge": 48}, image_mean=[0.1, 0.2, 0.3], image_std=[0.3, 0.4, 0.5]
    ).save_pretrained(folder)
    return transformers.ResNetForImageClassification.from_pretrained(folder)


@pytest.mark.parametrize(
    "wrap",
    [
        nn.DataParallel,
        lambda net: nn.Sequential(nn.DataParallel(net)),
        lambda net: torch.compile(net, backend="eager"),
        lambda net: Wrapper(net, lambda net, x: net.forward_head(net.forward_features(x))),
        lambda net: Wrapper(net, lambda net, x: {"logits": net(x=x)}),
        lambda net: Wrapper(net, lambda net, x: net(2 * x - 1)),
        lambda net: nn.Sequential(torchvision.transforms.Normalize(**HALVES), net),
    ],
)
def test_a_timm_network_is_normalised_once_in_any_wrapper(wrap):
    network = from_timm()
    assert network.pretrained_cfg["mean"] == HALVES["mean"]
    network.pretrained_cfg["interpolation"] = "bicubic"
    model = load(wrap(network))
    torch.testing.assert_close(model(IMAGES), network(normalise(IMAGES, **HALVES)))
    assert model.mean.flatten().tolist() == [0.5] * 3 and model.interpolation == "bicubic"


def test_data_parallel_changes_neither_the_fingerprint_nor_the_layers_names():
    network = from_timm()
    wrapped = load(nn.DataParallel(network), spatial_layer="module.layer3")
    assert wrapped.fingerprint() == load(network, spatial_layer="layer3").fingerprint()


@pytest.mark.parametrize(
    "wrap",
    [
        nn.DataParallel,
        Wrapper,
        lambda net: nn.Sequential(*[*net.children()][:-1], nn.Flatten(), net.fc),
    ],
)
def test_a_torchvision_network_is_refused_until_its_input_is_known(wrap):
    network = from_torchvision()
    with pytest.raises(UserError, match=r"does not normalise.*raw_pixels=true"):
        load(wrap(network))
    expected = network(normalise(IMAGES, **IMAGENET))
    torch.testing.assert_close(load(wrap(network), **IMAGENET)(IMAGES), expected)
    torch.testing.assert_close(load(wrap(network), raw_pixels="true")(IMAGES), network(IMAGES))
    whole = nn.Sequential(torchvision.transforms.Normalize(**IMAGENET), wrap(network))
    torch.testing.assert_close(load(whole)(IMAGES), expected)
    with pytest.raises(UserError, match="twice"):
        load(whole, **IMAGENET)


def test_an_input_that_cannot_be_told_is_refused():
    flipped = Wrapper(from_timm(), lambda net, x: net(x.flip(1)))
    with pytest.raises(UserError, match="not a normalisation"):
        load(flipped)
    torch.testing.assert_close(load(flipped, raw_pixels=True)(IMAGES), flipped(IMAGES))
    pair = nn.ModuleList([from_timm(), from_timm()])
    pair[1].pretrained_cfg |= IMAGENET
    with pytest.raises(UserError, match="different normalisations"):
        load(Wrapper(pair, lambda nets, x: nets[0](x) + nets[1](x)))


def test_open_clips_preprocessing_is_used():
    import open_clip

    clip = open_clip.create_model(
        "ViT-B-32",
        embed_dim=3,
        vision_cfg={"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
        text_cfg={"vocab_size": 8, "width": 8, "heads": 1, "layers": 1},
    ).eval()
    model = load(Wrapper(clip, lambda clip, x: clip.encode_image(x)), input_size=None)
    pixels = normalise(IMAGES, open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
    torch.testing.assert_close(model(IMAGES), clip.encode_image(pixels))
    assert model.input_size == 32


def test_a_transformers_classifier_gets_its_processors_settings(tmp_path):
    network = from_transformers(tmp_path)
    model = load(nn.DataParallel(network), classes=None, input_size=None)
    pixels = normalise(IMAGES, (0.1, 0.2, 0.3), (0.3, 0.4, 0.5))
    torch.testing.assert_close(model(IMAGES), network(pixels).logits)
    assert (model.input_size, model.interpolation) == (48, "bicubic")
    assert get_explainer("gradcam")(model, IMAGES, [[0, 1, 2]] * 2).abs().max() > 0
    with pytest.raises(UserError, match="does not normalise"):
        load(from_transformers())


class Small(nn.Module):
    def __init__(self, between=None, stride=2):
        super().__init__()
        self.conv, self.last = nn.Conv2d(3, 4, 3, stride), nn.Linear(4, 3)
        self.between = between or nn.ReLU()
        for weights in self.parameters():
            weights.data = torch.arange(weights.numel()).view_as(weights) % 7 / 8 - 0.375

    def forward(self, images):
        return self.last(self.between(self.conv(images)).mean((2, 3)))


def halve_a_channel(x):
    x[:, 0].mul_(0.5)
    return x


def test_equal_weights_that_compute_otherwise_get_other_fingerprints():
    changes = [
        nn.ReLU(),
        nn.GELU(),
        nn.GELU("tanh"),
        nn.LeakyReLU(0.1),
        nn.LeakyReLU(0.2),
        functional.silu,
        lambda x: x,
        halve_a_channel,
        lambda x: x.relu() + x,
        lambda x: x.relu() + x.relu(),
        lambda x: x * torch.tensor(2.0),
        lambda x: x * torch.tensor(3.0),
        lambda x: x.mT[:, :, :3],
        lambda x: x.mT[:, :, :4],
    ]
    modules = [*map(Small, changes), Small(stride=1)]
    found = {load(module, spatial_layer="conv").fingerprint() for module in modules}
    assert len(found) == len(modules)


def test_a_fingerprint_is_the_same_everywhere():
    model = load(Small(nn.Sequential(nn.ReLU(), nn.Dropout())))
    assert model.fingerprint() == "a83ab6dd6c68f529ddaae38521f90f13"
    with torch.inference_mode():
        assert copy.deepcopy(model).train().fingerprint() == "a83ab6dd6c68f529ddaae38521f90f13"


class Keeps(Small):
    def forward(self, images):
        self.kept = {"features": [self.between(self.conv(images))]}
        return self.last(self.kept["features"][0].mean((2, 3)))


class HooksATensor(Small):
    def forward(self, images):
        self.features = self.between(self.conv(images))
        self.features.retain_grad()
        self.features.register_hook(lambda slope: setattr(self, "slope", slope))
        return self.last(self.features.mean((2, 3)))


class HooksEachPass(Small):
    def watch(self):
        self.between.register_forward_hook(lambda layer, _, output: setattr(self, "seen", output))

    def forward(self, images):
        self.watch()
        self.between(self.conv(images))
        return self.last(self.seen.mean((2, 3)))


class HooksOnce(HooksEachPass):
    def watch(self):
        if not hasattr(self, "seen"):
            super().watch()


def weight_normed(apply):
    module = Small()
    apply(module.conv), apply(module.last)
    return module


def in_inference_mode():
    with torch.inference_mode():
        return Keeps()


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize(
    "build",
    [
        Keeps,
        HooksATensor,
        HooksEachPass,
        HooksOnce,
        in_inference_mode,
        lambda: weight_normed(nn.utils.weight_norm),
        lambda: weight_normed(nn.utils.parametrizations.weight_norm),
    ],
)
def test_a_research_model_is_explained_as_its_plain_twin_is(build):
    module, plain = build(), load(Small())
    if build is not in_inference_mode:
        module(torch.rand(2, 3, 32, 32))
    with torch.inference_mode():
        model = load(module)
    count, fingerprint = sum(map(len, hooks.tables(model))), model.fingerprint()
    for spec in ("gradcam", "integrated-gradients,steps=2"):
        explain = get_explainer(spec)
        maps = explain(model, IMAGES, [0, 1])
        torch.testing.assert_close(maps, explain(plain, IMAGES, [0, 1]), atol=1e-4, rtol=1e-3)
        model(IMAGES.clone().requires_grad_())
        model = copy.deepcopy(model)
    assert sum(map(len, hooks.tables(model))) == count and model.fingerprint() == fingerprint

    first = weakref.ref(images := IMAGES.clone().requires_grad_())
    model(images).sum().backward()
    del images
    model(IMAGES.clone().requires_grad_())
    assert first() is None

    randomise_last_layer(model, IMAGES)
    assert not torch.allclose(model(IMAGES), plain(IMAGES), atol=1e-3)


def test_a_model_that_hooks_itself_fails_no_honest_method(squares):
    result = duckrabbit.evaluate("gradcam", squares, load(HooksEachPass()))
    assert {check.name: check.status for check in result.record.checks}["model"] == "passed"


def test_what_cannot_be_copied_or_repeated_is_named():
    module = Small()
    module.conv.lock = threading.Lock()
    with pytest.raises(UserError, match=r"its attribute conv\.lock"):
        load(module)
    overwrites = Wrapper(nn.ReLU(inplace=True), lambda relu, x: (relu(x), x)[1])
    with pytest.raises(UserError, match="in-place"):
        load(Small(overwrites))


def test_deeplift_is_right_through_torchvisions_shared_relus():
    from captum import attr

    class Block(torchvision.models.resnet.BasicBlock):
        def forward(self, x):
            inner = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
            return self.second(inner + (x if self.downsample is None else self.downsample(x)))

    network = from_torchvision()
    network.maxpool = nn.AvgPool2d(2)  # Captum's rule for max pooling does not sum exactly.
    by_hand = copy.deepcopy(network)
    for block in by_hand.modules():
        if isinstance(block, torchvision.models.resnet.BasicBlock):
            block.__class__, block.second = Block, nn.ReLU()
    model, explain = load(network, **HALVES), duckrabbit.from_captum(attr.DeepLift)
    maps = explain(model, IMAGES, [0, 0])
    torch.testing.assert_close(maps, explain(load(by_hand, **HALVES), IMAGES, [0, 0]))
    gain = model(IMAGES) - model(model.mean.expand_as(IMAGES))
    torch.testing.assert_close(maps.flatten(1).sum(1), gain[:, 0], atol=1e-4, rtol=1e-3)
