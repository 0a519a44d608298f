import importlib
import os
import shutil
import sys

import hypothesis
import pytest
import toys

import duckrabbit
from duckrabbit.benchmark.runner import pipeline
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.benchmark.runner.workers import InProcess

hypothesis.settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _shared_cache(tmp_path_factory):
    """For fixtures that outlast a test, which must not touch the user's cache either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DUCKRABBIT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(autouse=True)
def _own_cache(_shared_cache, tmp_path_factory, monkeypatch):
    """Tests share only generated images and libraries' digests, which are slow to make."""
    monkeypatch.setenv("DUCKRABBIT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    for name in ("images", "libraries"):
        (_shared_cache / name).mkdir(exist_ok=True)
        (folder / name).symlink_to(_shared_cache / name)


@pytest.fixture(scope="session")
def drawn():
    return duckrabbit.load_suite("drawn")


@pytest.fixture(scope="session")
def photos():
    try:
        return duckrabbit.load_suite("photos")
    except duckrabbit.UserError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session", params=["drawn", "photos"])
def generated(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def reference(drawn):
    return duckrabbit.load_model(None, drawn)


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """A folder suite of coloured squares, with model.py beside it."""
    return toys.write_squares(tmp_path_factory.mktemp("squares"), 12)


@pytest.fixture
def runs(squares, tmp_path, monkeypatch, capfd):
    """Runs a spec as the command's worker would, though in this process, in an empty folder.

    Gives the result and what was said.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(tmp_path)):
                del sys.modules[name]
        importlib.invalidate_caches()

    def run(spec, suite=squares, force=False, checks=False, **settings):
        forget()
        out, worker = tmp_path / "runs", InProcess(fresh=True)
        job = Job(spec, toys.task(suite), out=out, checks=checks, **settings)
        try:
            path = pipeline.run(job, [worker], out, force).path
        finally:
            worker.stop()
        return duckrabbit.Result.load(path), capfd.readouterr().err

    yield run
    forget()


@pytest.fixture(scope="session")
def program():
    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
