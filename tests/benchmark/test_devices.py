import pytest
import torch
import toys

import duckrabbit
from duckrabbit.benchmark import devices


def arithmetic():
    return torch.backends.cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision


def test_fitting_explaining_checking_and_scoring_all_run_without_tf32(squares):
    seen, before = set(), arithmetic()

    def watch(model, images, targets):
        seen.add((*arithmetic(), torch.backends.cudnn.allow_tf32))
        return images

    def metric(maps):
        return watch(None, maps, None).sum(axis=(1, 2, 3))

    assert duckrabbit.evaluate(watch, squares, toys.Colours(), metrics=[metric]).record.checks
    assert seen == {("ieee", "ieee", False)} and arithmetic() == before


def test_a_plugin_that_chooses_its_own_arithmetic_passes_the_checks_and_changes_nothing(squares):
    def chooses(model, images, targets):
        torch.backends.cudnn.conv.fp32_precision = "tf32"
        torch.set_float32_matmul_precision("high")
        return images

    before = arithmetic()
    checks = duckrabbit.evaluate(chooses, squares, toys.Colours()).record.checks
    assert {check.status for check in checks} == {"passed", "noted"} and arithmetic() == before
    with devices.float32() as chose_tf32:
        assert not chose_tf32()
        chooses(None, None, None)
        assert chose_tf32()


def test_a_numbered_gpu_is_made_current(monkeypatch):
    current = []
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setattr(torch, "zeros", lambda *_, **__: torch.ones(1))
    assert [devices.choose_device("cuda:3")] == current == [torch.device("cuda:3")]


def test_a_method_is_probed_for_randomness_on_one_image():
    sizes = []

    def noisy(model, images, targets):
        sizes.append(len(images))
        return torch.rand(len(images), 2, 2)

    duckrabbit.get_explainer(noisy)(None, torch.zeros(5, 3, 4, 4), [0] * 5)
    assert sizes == [1] * 5


def test_generated_images_and_logits_come_from_the_cache(drawn, monkeypatch):
    first = duckrabbit.evaluate("outline", drawn, limit=2)
    monkeypatch.setattr(drawn, "_make", pytest.fail)
    passes = []
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda module, inputs: passes.append(len(inputs[0])) if hasattr(module, "classes") else None
    ):
        again = duckrabbit.evaluate("outline", drawn, limit=2)
    assert again.scores["deletion"].tolist() == pytest.approx(
        first.scores["deletion"].tolist(), 1e-4
    )
    # Only deletion's two passes an image.
    assert sum(passes) == 4 and again.record.images.top_two == [1, 1]
