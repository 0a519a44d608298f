"""Grad-CAM (Selvaraju et al., 2017), with pytorch-grad-cam's maps."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.contract import Explainer

Map = NDArray[np.float32]


class GradCAM(Explainer):
    """At the model's last spatial layer.

    The library takes seconds to import, so its few steps are taken here. They keep its order and
    its number formats: which pixels tie depends on the last bit, and scores depend on the ties.
    """

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> Map:
        layer = layers.need(model, "spatial_layer")
        output, slopes = layers.gradients(model, layer, images, targets)
        features = model.reshape(output).cpu().numpy()
        height, width = images.shape[2:]
        maps = np.empty((*targets.shape, height, width), np.float32)
        for column, slope in enumerate(slopes):
            weights = model.reshape(slope).cpu().numpy().mean(axis=(2, 3))
            evidence = np.maximum((weights[:, :, None, None] * features).sum(axis=1), 0)
            for row, coarse in enumerate(evidence):
                maps[row, column] = _unit(cv2.resize(_unit(coarse), (width, height)))
        return maps


def _unit(values: NDArray[Any]) -> Map:
    """Stretched to [0, 1]; a flat map becomes 0."""
    raised = values - values.min()
    return np.asarray(raised / (raised.max() + 1e-7), np.float32)
