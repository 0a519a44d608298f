import numpy as np
import pytest
import toys
from PIL import Image
from typer.testing import CliRunner

from duckrabbit import UserError
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.showing import explain_picture, explain_sample
from duckrabbit.benchmark.tasks import Task
from duckrabbit.cli import app
from duckrabbit.records.sidecars import brightness


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_maps_come_in_the_order_of_the_names(squares):
    jobs = [Job(toys.own_colour, Task(squares, toys.Colours()))]
    for index in range(4):
        (shown,) = explain_sample(jobs, str(index))
        left, right = shown.maps["own_colour"]
        assert left[:, :16].max() == right[:, 16:].max() == 1 > left[:, 16:].max()
        picture = explain_picture(jobs, squares / f"{index:02}.png", shown.labels[::-1])
        assert (picture.maps["own_colour"][0] == right).all()


def test_a_dip_is_not_hidden_by_a_far_smaller_rise():
    values = np.zeros((10, 10))
    values[0], values[9, :2] = -1, 0.01
    assert brightness(values)[[0, 5], 0] == pytest.approx([0, 1], abs=0.02)
    assert brightness(-values)[[0, 5], 0].tolist() == [1, 0]


def test_a_named_model_needs_only_the_two_labels(squares, tmp_path):
    picture, model = squares / "00.png", f"{squares}/model.py:Colours"
    invoke(
        "show", picture, "red", "blue", "-egradcam", "--model", model, "--out", tmp_path / "a.png"
    )
    assert Image.open(tmp_path / "a.png").width > 300


def test_show_replaces_its_own_picture_and_no_other(squares, tmp_path):
    def show(*arguments):
        return invoke("show", *arguments, "-eedges", *toys.setting(squares))

    mine = tmp_path / "mine.png"
    Image.new("RGB", (9, 9)).save(mine)
    with pytest.raises(UserError, match="--force"):
        show("0", "--out", mine)
    for image, out in (([mine, "red", "blue"], mine), (["0"], squares / "05.png")):
        with pytest.raises(UserError, match="inputs"):
            show(*image, "--out", out, "--force")
    assert Image.open(mine).size == (9, 9)
    assert show("0", "--out", mine, "--force").exit_code == show("1", "--out", mine).exit_code == 0


def test_show_draws_a_suites_image_or_puts_any_picture_to_clip(tmp_path):
    invoke("show", "nested-001", "-egradcam", "-eoracle", "--out", tmp_path / "a.png")
    Image.new("LA", (90, 60), (99, 255)).save(tmp_path / "grey.png")
    run = invoke(
        "show", tmp_path / "grey.png", "duck", "rabbit", "-eedges", "--out", tmp_path / "b.png"
    )
    assert "Asking clip about duck and rabbit" in run.stderr
    assert Image.open(tmp_path / "a.png").width > Image.open(tmp_path / "b.png").width


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nested-01"], "Did you mean 'nested-0"),
        (["240"], "0 to 239"),
        ([__file__], "Name the two classes"),
        (["a.png", "duck"], "two different classes"),
        (["--out", "a.txt"], "picture format"),
    ],
)
def test_show_explains_a_mistake(arguments, message):
    with pytest.raises(UserError, match=message):
        invoke("show", *arguments)


def test_a_refitted_head_is_a_model(tmp_path):
    import duckrabbit

    invoke("fit-head", "--images", 8, "--out", tmp_path / "mine.safetensors")
    model = duckrabbit.load_model(tmp_path / "mine.safetensors", "drawn")
    assert model.name == "mine" and model.multilabel
    assert model.fingerprint() != duckrabbit.load_model(None, "drawn").fingerprint()
