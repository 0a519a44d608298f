import pytest
import toys
from PIL import Image
from typer.testing import CliRunner

from duckrabbit import UserError
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.showing import explain_picture, explain_sample
from duckrabbit.cli import app


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_maps_come_in_the_order_of_the_names(squares):
    jobs = [Job(toys.own_colour, squares, toys.Colours())]
    for index in range(4):
        shown = explain_sample(jobs, str(index))
        left, right = shown.maps["own_colour"]
        assert left[:, :16].max() == right[:, 16:].max() == 1 > left[:, 16:].max()
        picture = explain_picture(jobs, squares / f"{index:02}.png", shown.labels[::-1])
        assert (picture.maps["own_colour"][0] == right).all()


def test_show_draws_a_suites_image_or_any_picture(tmp_path):
    invoke("show", "nested-001", "-egradcam", "-eoracle", "--out", tmp_path / "a.png")
    Image.new("LA", (90, 60), (99, 255)).save(tmp_path / "grey.png")
    invoke("show", tmp_path / "grey.png", "duck", "rabbit", "-eedges", "--out", tmp_path / "b.png")
    assert Image.open(tmp_path / "a.png").width > Image.open(tmp_path / "b.png").width


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nested-01"], "Did you mean 'nested-0"),
        (["240"], "0 to 239"),
        ([__file__], "Name the two classes"),
        (["a.png", "duck"], "two different classes"),
        (["a.png", "duck", "cat", "--out", "a.png"], "would overwrite"),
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
