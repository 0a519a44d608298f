"""Two Ray nodes on loopback, with usage reporting and the dashboard off."""

import sys
from pathlib import Path

import pytest
import toys

import duckrabbit
from duckrabbit.benchmark.runner import cluster
from duckrabbit.benchmark.runner.job import Job
from duckrabbit.records.record import Record

PLUGIN = """
import os, pathlib, signal, time, torch, duckrabbit

class Method(duckrabbit.Explainer):
    def fit(self, model, training):
        if not training.store.load("done"):
            training.store.save("done", {"scale": torch.rand(1)})
        self.scale = training.store.load("done")["scale"]

    def explain(self, model, images, targets):
        if "ray" in __import__("sys").modules:
            import ray
            notes = pathlib.Path("notes")
            (notes / ray.get_runtime_context().get_node_id()).touch()
            deadline = time.time() + 100
            while len(list(notes.iterdir())) < 2 and time.time() < deadline:
                time.sleep(0.05)
            try:
                os.remove("victim")
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        noise = self.scale * torch.randn(len(images), 32, 32)
        return images[torch.arange(len(images)), targets] + noise
"""


@pytest.fixture
def address(tmp_path, monkeypatch):
    home = str(Path.home())
    for name, value in cluster.private_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    try:
        for _ in range(2):
            nodes.add_node(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
        monkeypatch.setenv("HOME", home)
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes.address
    finally:
        nodes.shutdown()


def test_two_nodes_give_one_workers_scores_though_one_is_killed(address, tmp_path):
    suite = toys.write_squares(tmp_path, 12, training=2)
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "notes").mkdir()
    (tmp_path / "victim").touch()
    arguments = "-eplugin.py:Method", "--batch-size=2", "--workers=2", f"--ray-address={address}"
    run = toys.run_command(suite, tmp_path, *arguments)
    assert run.returncode == 0, run.stderr
    assert "a worker died" in run.stderr
    assert len(list((tmp_path / "notes").iterdir())) == 2

    shared = Record.read(next(tmp_path.glob("runs/*/*/*.json")))
    assert not toys.run_command(
        suite, tmp_path, "-eplugin.py:Method", "--out=alone", "--force"
    ).returncode
    alone = Record.read(next(tmp_path.glob("alone/*/*/*.json")))
    assert shared.complete
    assert shared.images.ids == alone.images.ids
    for name, column in shared.images.scores.items():
        assert column == pytest.approx(alone.images.scores[name], abs=1e-5)


def test_a_plugin_travels_with_its_helpers_to_a_machine_that_lacks_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "travelling.py").write_text("from luggage import explain")
    (tmp_path / "luggage.py").write_text("def explain(model, images, targets, size=1): pass")
    job = Job(f"{tmp_path}/travelling.py:explain,size=2")
    source = cluster.source_of(job)
    assert cluster.unpacked(job, source, tmp_path / "there") == job.explainer
    for name in source:
        (tmp_path / name).unlink()
    explainer = duckrabbit.get_explainer(cluster.unpacked(job, source, tmp_path / "there"))
    assert (explainer.name, explainer.options) == ("travelling:explain", {"size": 2})


def test_workers_share_out_gpus_and_cores():
    nodes = [{"CPU": 32, "GPU": 4}, {"CPU": 16, "GPU": 1}, {"CPU": 4}]
    assert cluster.share(nodes, None, None) == {"count": 5, "num_cpus": 8, "num_gpus": 1}
    assert cluster.share(nodes, 6, "cpu") == {"count": 6, "num_cpus": 2, "num_gpus": 0}
    with pytest.raises(duckrabbit.UserError, match="Ray has 5"):
        cluster.share(nodes, 6, None)
