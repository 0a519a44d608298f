import sys

import pytest
import toys

import duckrabbit


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    before = set(sys.modules)

    def install(package, points, code="from toys import own_colour as explain"):
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\nSummary: About {package}\n")
        (info / "entry_points.txt").write_text(f"[duckrabbit.explainers]\n{points}\n")
        (tmp_path / f"{package}.py").write_text(code)

    yield install
    for name in {"good", "broken"} - before:
        sys.modules.pop(name, None)


def test_plugins_load_lazily_and_a_broken_one_breaks_no_other(install, squares):
    install("good", "fine = good:explain")
    install("broken", "bad = broken:explain\nworse = not a reference", "import no_such_library")
    listed = toys.cli("list").stdout
    assert "About good (good 1.0)" in listed and "not module:name" in listed
    assert not {"good", "broken"} & set(sys.modules)

    info = duckrabbit.evaluate("fine", squares, toys.Colours(), limit=1).record.explainer
    assert (info.name, info.registered, info.package) == ("fine", "fine", "good 1.0")
    assert info.description == "About good" and "broken" not in sys.modules
    with pytest.raises(ModuleNotFoundError, match="from the package broken"):
        duckrabbit.get_explainer("bad")


def test_a_duplicate_name_is_an_error_for_that_name_alone(install):
    install("good", "twin = good:explain\nlime = good:explain\nfine = good:explain")
    install("broken", "twin = broken:explain")
    with pytest.raises(duckrabbit.UserError, match=r"by broken 1\.0 and good 1\.0"):
        duckrabbit.get_explainer("twin")
    with pytest.raises(duckrabbit.UserError, match=r"by duckrabbit and good 1\.0"):
        duckrabbit.get_explainer("lime")
    assert duckrabbit.get_explainer("fine").name == "fine"


def test_a_typo_of_an_installed_name_gets_a_suggestion(install):
    install("good", "my-method = good:explain")
    with pytest.raises(duckrabbit.UserError, match="Did you mean 'my-method'"):
        duckrabbit.get_explainer("my-metod")
