"""A run that is stopped at any point, or whose files are damaged, ends with the same numbers."""

import errno
import itertools
import os
import shutil
from concurrent.futures import Future
from pathlib import Path

import pytest
import toys

from duckrabbit import Result
from duckrabbit.benchmark.runner import calls, pipeline
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.workers import InProcess

PLUGIN = """
import os, torch, duckrabbit

class Method(duckrabbit.Explainer):
    def fit(self, model, training):
        if not (saved := training.store.load("sign")):
            print("fitting")
            training.store.save("sign", saved := {"sign": torch.tensor(float(os.environ["SIGN"]))})
        self.sign = saved["sign"]

    def batch_size(self, device):
        return 2

    def explain(self, model, images, targets):
        own = model.network.features(images)[range(len(images)), targets]
        return self.sign * own + torch.randn(own.shape)
"""


class Killed(BaseException):
    pass


@pytest.fixture
def run(runs, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "suite").mkdir()
    suite = toys.write_squares(tmp_path / "suite", 4, training=1)
    monkeypatch.setenv("SIGN", "1")
    return lambda **settings: runs("mine.py:Method", suite, **{"checks": True} | settings)


@pytest.fixture
def killed_at(monkeypatch):
    """Files change only by renames, so stopping before each in turn leaves what any kill could."""

    def killed_at(count, action):
        done = itertools.count()

        def stopping(rename):
            def renamed(source, target):
                if Path(target).parent.name != "libraries" and next(done) >= count:
                    raise Killed
                rename(source, target)

            return renamed

        with monkeypatch.context() as patch:
            for name in ("replace", "rename"):
                patch.setattr(os, name, stopping(getattr(os, name)))
            try:
                action()
            except Killed:
                return True
        return False

    return killed_at


def numbers(result):
    record = result.record
    maps = [pair.tobytes() for pair in result.maps.values()]
    return record.images.scores, record.checks, record.randomised, maps, len(record.fits)


def test_a_forced_run_resumes_from_any_point_and_never_brings_back_the_old_result(
    run, killed_at, tmp_path, monkeypatch
):
    old = run()[0]
    cache, out = Path(os.environ["DUCKRABBIT_CACHE"]), tmp_path / "runs"
    for folder in (cache, out):
        shutil.copytree(folder, tmp_path / f"saved-{folder.name}", symlinks=True)
    # Only --force can know of this change.
    monkeypatch.setenv("SIGN", "-1")
    expected, notices = numbers(run(force=True)[0]), ""
    assert expected[0] != old.record.images.scores
    # Before its first file, a forced run has not begun.
    for count in itertools.count(1):
        for folder in (cache, out):
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / f"saved-{folder.name}", folder, symlinks=True)
        if not killed_at(count, lambda: run(force=True)):
            break
        on_disk = Result.load(old.path)
        assert on_disk.complete and len(on_disk.maps) == 4
        result, said = run(force=count % 2 == 0)
        assert numbers(result) == expected, count
        assert [Result.load(p).record for p in out.glob("*/*/.replaced/*/*.json")][:1] == [
            old.record
        ]
        notices += said
    assert count > 12 and "resuming, with 2 of 4" in notices and "reused a saved fit" in notices


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("000002-*.npz", lambda content: content[:100]),
        ("000000-*.npz", lambda content: content[:2000] + b"????" + content[2004:]),
        ("state", lambda content: b""),
        ("fit-0", lambda content: content.replace(b"1", b"2")),
    ],
)
def test_damaged_work_is_done_again_with_a_line_that_says_so(run, pattern, damage):
    first = run()[0]
    expected = numbers(first)
    (file,) = first.maps.folder.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    first.path.unlink()
    result, said = run()
    assert "damaged" in said and numbers(result) == expected


def test_a_full_cache_is_no_fault_of_the_plugins(run, tmp_path, monkeypatch, capfd):
    from duckrabbit.cli import main

    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr("duckrabbit.explainers.store.write_sealed", full)
    arguments = "run", "-emine.py:Method", "--in-process", *toys.setting(tmp_path / "suite")
    monkeypatch.setattr("sys.argv", ["duckrabbit", *arguments])
    with pytest.raises(SystemExit) as exit_:
        main()
    assert exit_.value.code == 2 and "No space left" in capfd.readouterr().err
    assert not list(tmp_path.glob("runs/*/*/*.json"))


def test_no_batch_waits_for_a_worker_that_is_still_starting(squares, tmp_path):
    asked = []

    class Starting:
        remote = isolated = False

        def submit(self, job, call):
            asked.append(call)
            return Future()

    job = Job("edges", toys.task(squares), batch_size=2)
    assert pipeline.run(job, [InProcess(), Starting()], tmp_path).record.complete
    assert asked == [calls.Prepare(None)]
