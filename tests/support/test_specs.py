import inspect

import numpy as np
import pytest
import toys

from duckrabbit import UserError, get_explainer, load_model, load_suite
from duckrabbit.support import specs

SWEEP = "runs/lr=0.1,wd=0.01"


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / SWEEP).mkdir(parents=True)
    (tmp_path / "net,k=3.py").touch()
    return tmp_path / SWEEP


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lime", {"samples": "20", "prompt": "a, b or c=d/e", "labels": "x/y.json"}),
        (SWEEP, {}),
        (SWEEP, {"split": "test"}),
        (f"~/{SWEEP}/", {"images": "a/b"}),
        (f"{SWEEP}/model.py:net", {"classes": "a,b", "weights": f"{SWEEP}/w.pt"}),
        ("net,k=3.py:net", {"k": "4"}),
        ("runs/lr=9,wd=9/absent.npz", {"k": "4"}),
        ("ours", {"folder": SWEEP, "wd": "0.01"}),
        ("ours", {"save": f"{SWEEP}/new/w.pt", "k": "1"}),
        ("ours", {"files": f"['{SWEEP}/a.pt', '{SWEEP}']", "k": "x" * 5000}),
        ("ours", {"files": f"a.pt,{SWEEP}/b.pt"}),
    ],
)
def test_only_a_comma_outside_a_path_starts_an_option(sweep, name, options):
    spec = ",".join([name, *(f"{key}={value}" for key, value in options.items())])
    assert specs.parse(spec) == (name, options)


def test_each_kind_of_spec_may_lie_in_a_sweeps_folder(sweep):
    toys.write_squares(sweep, 2)
    suite = load_suite(SWEEP)
    assert len(suite) == 2
    assert load_model(f"{SWEEP}/model.py:Colours,input_size=16", suite).input_size == 16
    source = inspect.getsource(toys.own_colour).replace("targets):", "targets, weights=''):")
    (sweep / "method.py").write_text(f"import torch\n{source}")
    explainer = get_explainer(f"{SWEEP}/method.py:own_colour,weights={SWEEP}/00.png")
    assert explainer.options == {"weights": f"{SWEEP}/00.png"}
    maps = {f"{i}/{label}": np.eye(4) for i in suite.ids for label in toys.COLOURS}
    np.savez(sweep / "maps.npz", **maps)
    assert get_explainer(f"{SWEEP}/maps.npz").path == sweep / "maps.npz"
    with pytest.raises(UserError, match=r"no file .*lr=0\.1,wd=0\.02/method\.py"):
        get_explainer("runs/lr=0.1,wd=0.02/method.py:own_colour")
