"""The command itself, in processes of its own."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import toys
from PIL import Image

from duckrabbit.benchmark.runner.child import Child
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.records.record import Record
from duckrabbit.submitting.checks import check_on

PLUGINS = """
import multiprocessing, os, pathlib, time, torch, traceback

def good(model, images, targets):
    noise = torch.randn(len(images), 32, 32)
    return images[torch.arange(len(images)), targets] + noise

def raises(model, images, targets):
    raise KeyError("the plugin's own fault")

def pooled(model, images, targets):
    pool = multiprocessing.get_context("fork").Pool(2)
    pathlib.Path("pool").write_text(" ".join(str(each.pid) for each in pool._pool))
    pool.map(time.sleep, [600, 600])

def hangs_in_the_checks(model, images, targets):
    if any("conformance" in frame.filename for frame in traceback.extract_stack()):
        print("hanging")
        time.sleep(600)
    return good(model, images, targets)

def stops(model, images, targets):
    answer = 6 * 7
    breakpoint()
    return images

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
    return record.images.ids, record.images.scores


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def still_running(folder):
    """The processes of the plugin's own pool."""
    pool = []
    for pid in (folder / "pool").read_text().split():
        with contextlib.suppress(psutil.NoSuchProcess):
            pool.append(psutil.Process(int(pid)))
    return [p for p in psutil.wait_procs(pool, timeout=3)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_a_plugins_own_pool_ends_with_the_command(squares, folder):
    process = subprocess.Popen(toys.command(squares, "-emine.py:pooled"), cwd=folder)
    wait_for(lambda: (folder / "pool").exists() and (folder / "pool").read_text())
    process.terminate()
    assert process.wait(timeout=30) and not still_running(folder)


def test_a_hang_in_the_checks_is_called_one_and_not_tried_again(squares, folder, capfd):
    job = Job(f"{folder}/mine.py:hangs_in_the_checks", toys.task(squares), time_limit=0.2)
    assert "time limit of 1.8 s" in check_on(Child(), job)["runs"].message
    assert capfd.readouterr().out.count("hanging") == 1


def test_breakpoint_gives_a_prompt_in_process(squares, folder):
    command = toys.command(squares, "-emine.py:stops", "--limit=1", "--in-process")
    typed = "p answer\nc\nc\n"
    run = subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True)
    assert run.returncode == 0 and "(Pdb) 42" in run.stdout


def test_every_suite_and_model_that_is_named_is_run(squares, tmp_path):
    other = toys.write_squares(tmp_path, 2)
    models = [f"--model={squares}/model.py:Colours,name={name}" for name in "ab"]
    suites = "--suite", squares, "--suite", other
    toys.cli("run", "-eoutline", *suites, *models, "--in-process", "--out", tmp_path / "runs")
    found = {path.parts[-3:-1] for path in tmp_path.glob("runs/*/*/*.json")}
    assert found == {(suite.name, name) for suite in (squares, other) for name in "ab"}


def test_a_smaller_run_leaves_a_larger_ones_picture(squares, tmp_path):
    arguments = "run", "-eoutline", *toys.setting(squares), "--in-process", "--out", tmp_path
    toys.cli(*arguments)
    (picture,) = tmp_path.glob("*/*/maps.png")
    before = picture.read_bytes()
    assert "maps-1.png" in toys.cli(*arguments, "--limit=1").stdout
    assert picture.read_bytes() == before and picture.with_name("maps-1.png").exists()


def test_bad_plugins_take_no_other_down(squares, folder):
    (folder / "broken.py").write_text("import no_such_library")
    names = ["raises", "pooled", "dies", "meddles", "good"]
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
    assert "in pooled" in run.stderr and "no_such_library" in run.stderr
    assert run.stdout.rindex("mine:good ") < run.stdout.rindex("mine:meddles ")
    assert "on cpu (" in run.stderr and not still_running(folder)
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
    good = f"-e{folder}/mine.py:good", "--in-process", "--skip-checks"
    toys.cli("run", *good, *toys.setting(squares), "--out", folder / "unbroken")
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
        assert record.run.key and record.images.scores["box_hit"][0] == hit


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "-e", "gradcan"], "Did you mean 'gradcam'"),
        (["run", "--suite", "foto"], "Did you mean 'photos'"),
        (["run", "--out", "mine.py"], "mine.py"),
        (["run", "-e", "edges,size=3"], "takes none"),
        (["run", "--device", "tpu"], "cannot be used"),
        (["show", "--suite", "drawn", "--suite=photos"], "takes one --suite"),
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
        "assert not {'torch', 'pandas', 'scipy.stats', 'matplotlib'} & set(sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "integrated-gradients" in run.stdout and "separation" in run.stdout
