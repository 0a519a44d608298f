"""Grad-CAM (Selvaraju et al., 2017), from pytorch-grad-cam."""

from typing import Any

import numpy as np
import pytorch_grad_cam
from numpy.typing import NDArray
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.contract import Explainer


class GradCAM(Explainer):
    """At the model's last spatial layer."""

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
        return from_one_pass(pytorch_grad_cam.GradCAM, model, images, targets)


def from_one_pass(method: Any, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
    """The library's class makes the maps. Its passes through the model are replaced: it would run
    both ways through every layer once for each class.
    """
    layer = layers.need(model, "spatial_layer")
    output, slopes = layers.gradients(model, layer, images, targets)
    cam = method(model, [layer])
    recorder = cam.activations_and_grads
    recorder.release()
    recorder.activations = [model.reshape(output).cpu()]
    maps = []
    for slope in slopes:
        recorder.gradients = [model.reshape(slope)]
        maps.append(cam.aggregate_multi_layers(cam.compute_cam_per_layer(images, None, False)))
    recorder.activations = recorder.gradients = []  # Its finaliser cannot handle views.
    return np.stack(maps, axis=1)
