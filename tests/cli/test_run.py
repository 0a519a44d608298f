"""The command itself, in processes of its own."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import toys
from PIL import Image

from duckrabbit.records.record import Record

PLUGINS = """
import os, pathlib, time, torch

def good(model, images, targets):
    noise = torch.randn(len(images), 32, 32)
    return images[torch.arange(len(images)), targets] + noise

def raises(model, images, targets):
    raise KeyError("the plugin's own fault")

def hangs(model, images, targets):
    time.sleep(600)

def dies(model, images, targets):
    os._exit(3)

def meddles(model, images, targets):
    torch.randn = None
    print("loaded", len(list(torch.utils.data.DataLoader(range(2), num_workers=1))))
    return images

calls = []

def stalls(model, images, targets):
    calls.append(1)
    if len(calls) > 12 and pathlib.Path("stall").exists():
        pathlib.Path("stalled").touch()
        time.sleep(600)
    return good(model, images, targets)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    return tmp_path


def results(folder):
    records = (Record.read(path) for path in folder.glob("*/*/*.json"))
    return {record.explainer.name.removeprefix("mine:"): record for record in records}


def scores(record):
    return {row.id: row.scores for row in record.images}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_bad_plugins_take_no_other_down(squares, folder):
    (folder / "broken.py").write_text("import no_such_library")
    names = ["raises", "hangs", "dies", "meddles", "good"]
    plugins = ["-ebroken.py:explain", *(f"-emine.py:{name}" for name in names)]
    run = toys.run_command(
        squares, folder, *plugins, "-eoracle", "--time-limit=6", "--batch-size=1"
    )
    assert run.returncode == 1
    records = results(folder / "runs")
    kinds = {name: {failure.kind for failure in r.failures} for name, r in records.items()}
    assert [kinds[name] for name in names] == [{"error"}, {"timeout"}, {"crash"}, set(), set()]
    assert [name for name in names if records[name].complete] == ["meddles", "good"]
    assert "in raises" in run.stderr and "the plugin's own fault" in run.stderr
    assert "loaded 2" in run.stdout
    assert "in hangs" in run.stderr and "no_such_library" in run.stderr
    ranking = [line.split() for line in run.stdout.splitlines()]
    assert [line[:2] for line in ranking if line and line[0] in ("1", "2", "3")] == [
        ["1", "mine:good"],
        ["2", "mine:meddles"],
    ]
    assert Image.open(next(folder.glob("runs/*/*/maps.png"))).width > 500


def test_a_stopped_run_resumes_to_the_same_scores(squares, folder):
    arguments = "-emine.py:stalls", "--batch-size=2"
    (folder / "stall").touch()
    for stop in (signal.SIGKILL, signal.SIGINT):
        process = subprocess.Popen(
            toys.command(squares, *arguments),
            cwd=folder,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # Tests that were started in the background would pass on their deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for((folder / "stalled").exists)
        children = psutil.Process(process.pid).children()
        # Ctrl-C reaches the whole group; kill -9 only the parent.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode != 0 and not results(folder / "runs")
        _, alive = psutil.wait_procs(children, timeout=5)
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
        (folder / "stalled").unlink()
    (folder / "stall").unlink()

    # Two at once: one resumes, and the other finds the run finished.
    both = [
        subprocess.Popen(
            toys.command(squares, *arguments),
            cwd=folder,
            stderr=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
        )
        for _ in range(2)
    ]
    said = "".join(process.communicate(timeout=240)[1] for process in both)
    assert [process.returncode for process in both] == [0, 0]
    assert said.count("resuming, with 8 of 12") == 1 and said.count("reused") == 1
    toys.run_command(squares, folder, "-emine.py:good", "--out=unbroken")
    assert scores(results(folder / "runs")["stalls"]) == scores(
        results(folder / "unbroken")["good"]
    )


def test_an_edited_helper_is_never_served_from_the_cache(squares, tmp_path):
    (tmp_path / "signed.py").write_text(
        "def explain(model, images, targets):\n"
        "    from helper import SIGN\n"
        "    return SIGN * images[range(len(images)), targets]\n"
    )
    for sign, hit in (("+1", 1), ("-1", 0)):
        (tmp_path / "helper.py").write_text(f"SIGN = {sign}")
        assert "reused" not in toys.run_command(squares, tmp_path, "-esigned.py:explain").stderr
        (record,) = results(tmp_path / "runs").values()
        assert record.run.key and record.images[0].scores["box_hit"] == hit


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "-e", "gradcan"], "Did you mean 'gradcam'"),
        (["run", "--suite", "foto"], "Did you mean 'photos'"),
        (["run", "--out", "mine.py"], "mine.py"),
        (["run", "-e", "edges,size=3"], "takes none"),
        (["run", "--device", "tpu"], "cannot be used"),
        (["leaderboard"], "There is no folder runs"),
        (["fit-head", "--out", "head.pt"], ".safetensors"),
    ],
)
def test_a_users_mistake_is_a_message_and_no_traceback(folder, arguments, message):
    run = subprocess.run(
        [sys.executable, "-m", "duckrabbit", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert run.returncode == 2
    assert message in run.stderr and "Traceback" not in run.stderr


def test_help_list_and_leaderboard_import_nothing_heavy(pytestconfig):
    code = (
        "import sys; from duckrabbit.cli import app\n"
        "for arguments in (['--help'], ['list'], ['leaderboard', 'tests/stored']):\n"
        "    app(arguments, standalone_mode=False)\n"
        "assert not {'torch', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "integrated-gradients" in run.stdout and "separation" in run.stdout
