"""The script by which the workflow keeps a submission to its own files."""

import subprocess

import pytest


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("results/photos/model/mine-0a.json", True),
        ("results/drawn/model/mine-0a.thumbnails.npz", True),
        ("results/bistable/model/mine-0a.gallery.png", True),
        ("README.md", True),
        ("results/drawn/model/mine-0a.verified", False),
        ("results/photos/model/mine-0a.gallery.png", False),
        ("results/drawn/model/theirs.json", False),
        ("results/drawn/model/.duckrabbit-site", False),
        ("src/duckrabbit/api.py", False),
    ],
)
def test_a_submission_may_only_add_results(pytestconfig, tmp_path, path, allowed):
    def commit(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(names))
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Change"]):
            subprocess.run([*git, *command], cwd=tmp_path, check=True, capture_output=True)

    commit("README.md", "results/drawn/model/theirs.json")
    commit(path)
    run = subprocess.run([pytestconfig.rootpath / ".ci" / "guard-submission", tmp_path])
    assert (run.returncode == 0) == allowed
