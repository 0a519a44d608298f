import hashlib

import huggingface_hub
import pytest
import safetensors.torch
import timm
import torch

from duckrabbit import UserError, load_model
from duckrabbit.explainers.methods.pipnet.trunk import Trunk
from duckrabbit.support import weights

REPOSITORY = "timm/resnet18.tv_in1k"
WHOLE = safetensors.torch.save({"weight": torch.ones(100)})
CUT, FLIPPED = WHOLE[:-9], WHOLE[:-9] + bytes(9)


class Hub:
    """Stands in for the download, and fills a cache of the real layout."""

    def __init__(self, folder):
        self.folder = folder / "models--timm--resnet18.tv_in1k"
        self.serves, self.asked, self.links = WHOLE, [], True

    def store(self, content):
        path = self.folder / "snapshots" / weights.REVISIONS[REPOSITORY] / "model.safetensors"
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.links and not path.is_symlink():
            path.symlink_to(self.folder / hashlib.sha256(WHOLE).hexdigest())
        path.write_bytes(content)
        return str(path)

    def __call__(self, repository, name, revision, force_download):
        self.asked.append((revision, force_download))
        if isinstance(self.serves, Exception):
            raise self.serves
        return self.store(self.serves)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub := Hub(tmp_path))
    return hub


def test_the_pinned_revision_is_downloaded_once(hub):
    for _ in range(2):
        assert weights.fetch(REPOSITORY, "model.safetensors").read_bytes() == WHOLE
    assert hub.asked == [("bbd144b3e5565108aad885f145491d11bc6ce807", False)]


@pytest.mark.parametrize(("content", "links"), [(CUT, True), (FLIPPED, True), (CUT, False)])
def test_a_damaged_file_is_fetched_again(hub, capfd, content, links):
    hub.links = links
    hub.store(content)
    assert weights.fetch(REPOSITORY, "model.safetensors").read_bytes() == WHOLE
    assert hub.asked[0][1] and "is damaged" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("serves", "message"), [(CUT, "arrived damaged"), (Exception("peer closed"), "peer closed")]
)
def test_a_cut_download_is_a_clear_error(hub, drawn, serves, message):
    hub.serves = serves
    for load in (lambda: load_model(None, drawn), lambda: Trunk("resnet18")):
        with pytest.raises(UserError, match=message):
            load()


def test_cached_weights_need_no_network_and_equal_timms(reference, monkeypatch):
    path = weights.fetch(REPOSITORY, "model.safetensors")
    monkeypatch.delattr(timm.models._hub, "hf_hub_download")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    state = torch.get_rng_state()
    ours = weights.timm_network("resnet18.tv_in1k").state_dict()
    assert torch.get_rng_state().equal(state)
    assert all(value.equal(ours[key]) for key, value in safetensors.torch.load_file(path).items())
