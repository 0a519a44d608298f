import runpy
import subprocess
import sys

import pytest
import toys

import duckrabbit


def test_a_new_plugin_installs_is_found_and_passes_its_own_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "pip install -e ./My-method" in toys.cli("new", "My-method").stdout
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target=site", "./My-method"]
    subprocess.run(install, check=True, capture_output=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert duckrabbit.get_explainer("My-method,power=2").options == {"power": 2.0}
    runpy.run_path("My-method/tests/test_conformance.py")["test_the_plugin_keeps_the_contract"]()


@pytest.mark.parametrize("name", ["../up", "a b", "", "9lives", "a--b", "end-", "lime", "taken"])
def test_a_bad_name_is_refused_and_nothing_is_written(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken" / "mine").mkdir(parents=True)
    with pytest.raises(duckrabbit.UserError):
        toys.cli("new", name)
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "mine"]
