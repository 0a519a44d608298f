"""A Quantus-style `explain_func` as a plugin."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from duckrabbit.explainers import layers
from duckrabbit.explainers.adapters.adapter import Adapter, is_open_ended, parameters_of
from duckrabbit.support.errors import UserError


def from_quantus(explain_func: Callable[..., Any], /, **keywords: Any) -> Adapter:
    """`from_quantus(quantus.explain, method="Saliency")`.

    It is called as Quantus calls it, with NumPy `inputs` and `targets`. The inputs have the
    model's mean colour subtracted, so that a baseline of zeros is that colour and not black.
    """
    if not callable(explain_func):
        raise UserError("from_quantus takes a function (model, inputs, targets).")
    return _Quantus(explain_func, keywords)


class _Quantus(Adapter):
    def accepted(self) -> set[str] | None:
        if is_open_ended(self.method):
            return None
        return parameters_of(self.method) - {"model", "inputs", "targets"}

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> Any:
        accepted = self.accepted()
        device = {"device": str(images.device)} if accepted is None or "device" in accepted else {}
        return self.method(
            model=_Centred(model).eval(),
            inputs=(images - layers.need(model, "mean")).cpu().numpy(),
            targets=targets.cpu().numpy(),
            **device | self.keywords,
        )


class _Centred(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @property
    def spatial_layer(self) -> Any:
        return self.model.spatial_layer

    def forward(self, inputs: Tensor) -> Any:
        return self.model(inputs + self.model.mean)
