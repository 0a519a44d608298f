"""Zero-shot CLIP, for any class names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from duckrabbit.benchmark.models.classifier import Classifier
from duckrabbit.support import weights
from duckrabbit.support.errors import UserError

# OpenAI trained with QuickGELU; the plain name would load these weights under another activation.
ARCHITECTURE = "ViT-B-32-quickgelu"
PROMPT = "an illustration of a {}."


class Similarity(nn.Module):
    """Logits from the cosine between an image's embedding and each class's text."""

    texts: Tensor

    def __init__(self, texts: Tensor) -> None:
        super().__init__()
        self.register_buffer("texts", texts)

    def forward(self, embeddings: Tensor) -> Tensor:
        return functional.normalize(embeddings, dim=1) @ self.texts.T


class _Clip(Classifier):
    sentences: list[str]

    def weights(self) -> dict[str, object]:
        """The texts stand for their embeddings, whose last bits differ between machines."""
        return {k: v for k, v in super().weights().items() if not k.startswith("head.")} | {
            "sentences": self.sentences
        }


def load(classes: Sequence[str], prompt: str = PROMPT) -> Classifier:
    if "{}" not in prompt:
        raise UserError(f"The prompt needs {{}} where the class name goes, as in {PROMPT!r}.")
    import open_clip  # Slow to import.

    config = open_clip.get_pretrained_cfg(ARCHITECTURE, "openai")
    file = weights.fetch(config["hf_hub"].rstrip("/"), "open_clip_model.safetensors")
    with weights.Undrawn(), torch.random.fork_rng(devices=[]):
        clip = open_clip.create_model(ARCHITECTURE, pretrained=str(file)).eval()
    sentences = [prompt.replace("{}", name) for name in classes]
    with torch.no_grad():
        texts = clip.encode_text(open_clip.get_tokenizer(ARCHITECTURE)(sentences), normalize=True)
        head = Similarity(texts * clip.logit_scale.exp())
    settings = {key: config[key] for key in ("mean", "std", "interpolation")}
    model = _Clip(clip.visual, classes, name="clip", head=head, **settings)
    model.sentences = sentences
    return model.named()
