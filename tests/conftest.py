import os
import shutil

import hypothesis
import pytest
import toys

import duckrabbit

hypothesis.settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DUCKRABBIT_CACHE", str(tmp_path_factory.mktemp("cache")))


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


@pytest.fixture(scope="session")
def program():
    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
