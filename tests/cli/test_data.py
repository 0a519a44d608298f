import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from suite_files import HEADER, pair, write_image, write_table
from typer.testing import CliRunner

from duckrabbit.benchmark.suites import load_suite
from duckrabbit.cli.data import data
from duckrabbit.support.errors import UserError

MANUAL = Path(__file__).parents[2] / "docs" / "data-formats.md"


def run(*arguments):
    app = typer.Typer()
    app.command()(data)
    result = CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_report_names_what_cannot_be_scored(tmp_path):
    rows = [
        *pair("fine.png"),
        *pair("copy.png"),
        *("blind.png,dog,2,4,30,40", "blind.png,[b]fox,34,5,60,44"),
        *("same.png,dog,2,4,30,40,10,12,0,0", "same.png,cat,2,4,30,40,10,12,0,0"),
        *("inside.png,dog,0,0,64,48,20,20", "inside.png,cat,10,10,40,40,35,35"),
    ]
    write_table(tmp_path, HEADER, *rows, images={row.split(",")[0] for row in rows})
    shutil.copy(tmp_path / "fine.png", tmp_path / "copy.png")
    output = run(tmp_path)
    assert output == run("--suite", tmp_path)
    assert "Test images: 5\nTraining images: none\n" in output
    assert "[b]fox 1, cat 4, dog 5" in output
    assert dict(re.findall(r"(?m)^([\w ]+): 1 \(.*\): (\w+)$", output)) == {
        "Missing eyes": "blind",
        "Missing gaze": "inside",
        "Unscorable boxes": "same",
        "Unscorable eyes": "same",
        "Unscorable gaze": "same",
        "Contested": "inside",
        "Repeated": "copy",
    }


def test_the_limit_spreads_over_levels_in_the_export_and_the_sheet(tmp_path):
    kinds = {"a": "x,test", "b": "x,test", "c": "y,test", "d": "x,train", "e": "x,train"}
    rows = [row for name, kind in kinds.items() for row in pair(f"{name}.png", f",{kind}")]
    write_table(tmp_path, f"{HEADER},level,split", *rows, images=[f"{name}.png" for name in kinds])
    out = tmp_path / "out"
    output = run(tmp_path, "--limit", 2, "--export", out, "--training", 1, "--sheet", out / "s.pdf")
    assert "Test images: 3 (2 checked)" in output
    assert (load_suite(out).ids, len(load_suite(out).training())) == (["a", "c"], 1)
    assert (out / "s.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["drawn", "--suite", "photos"], "Two suites"), (["--training", 3], "Add --export")],
)
def test_contradictory_arguments_are_refused(arguments, cause):
    with pytest.raises(UserError, match=cause):
        run(*arguments)


def test_the_command_does_not_import_torch(tmp_path):
    script = (
        "import sys; from duckrabbit.cli.data import data; assert 'numpy' not in sys.modules; "
        "data(sys.argv[1]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, write_table(tmp_path)], check=True)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    blocks = dict(re.findall(r"(?s)```(csv|json|python)\n(.*?)```", MANUAL.read_text("utf-8")))
    for folder, name in (("pets", "annotations.csv"), ("coco", "pets.json")):
        for image in ("garden.jpg", "sofa.jpg"):
            write_image(tmp_path / folder / image, (640, 480))
        (tmp_path / folder / name).write_text(blocks[name.split(".")[1]])
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"(?m)^duckrabbit data (?!.*ambivision)(.*)", MANUAL.read_text("utf-8"))
    assert len(commands) > 3
    for command in commands:
        run(*shlex.split(command, comments=True))
    exec(blocks["python"], {})
