"""A pytorch-grad-cam class as a plugin."""

import inspect
from typing import Any

import numpy as np
import pytorch_grad_cam as cams
from numpy.typing import NDArray
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import Tensor

from duckrabbit.explainers import layers
from duckrabbit.explainers.adapters.adapter import Adapter, parameters_of
from duckrabbit.support.errors import UserError

# These need only the layer's output and its gradient.
_ONE_PASS = (cams.GradCAM, cams.GradCAMPlusPlus, cams.LayerCAM, cams.XGradCAM, cams.HiResCAM)
_OURS = {"model", "target_layers", "reshape_transform", "input_tensor", "targets", "target_idx"}


def from_grad_cam(method: type, **keywords: Any) -> Adapter:
    """`from_grad_cam(pytorch_grad_cam.LayerCAM)`, at the model's last spatial layer.

    The keywords are those of the class's constructor and of its call.
    """
    if not (inspect.isclass(method) and "target_layers" in parameters_of(method)):
        raise UserError("from_grad_cam takes a class, such as pytorch_grad_cam.LayerCAM.")
    return (_OnePass if method in _ONE_PASS else _Cam)(method, keywords)


class _Cam(Adapter):
    def accepted(self) -> set[str]:
        functions = self.method, self.method.__call__, self.method.forward
        return set().union(*map(parameters_of, functions)) - _OURS

    def explain(self, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
        built, asked = parameters_of(self.method), targets.tolist()
        keywords = {key: value for key, value in self.keywords.items() if key not in built}
        cam = self.method(
            model,
            [layers.need(model, "spatial_layer")],
            reshape_transform=model.reshape,
            **{key: value for key, value in self.keywords.items() if key in built},
        )
        # A method of the second order differentiates the gradient, which needs the weights' graph.
        second_order = not getattr(cam, "detach", True)
        thawed = [
            p.requires_grad_() for p in model.parameters() if second_order and not p.requires_grad
        ]
        # Not `with cam`, which would swallow an IndexError.
        try:
            if "target_idx" not in parameters_of(self.method.forward):
                return np.asarray(cam(images, [*map(ClassifierOutputTarget, asked)], **keywords))
            # Given targets, Finer-CAM compares with no class and is plain Grad-CAM.
            pairs = zip(images.split(1), asked, strict=True)
            return np.concatenate([cam(x, target_idx=target, **keywords) for x, target in pairs])
        finally:
            getattr(cam, "base_cam", cam).activations_and_grads.release()
            for parameter in thawed:
                parameter.requires_grad_(False)


class _OnePass(_Cam):
    """The library's class makes the maps. Its passes through the model are replaced: it would run
    both ways through every layer once for each class.
    """

    def explain_many(self, model: Any, images: Tensor, targets: Tensor) -> NDArray[np.float32]:
        if self.keywords:
            return np.stack([self.explain(model, images, column) for column in targets.T], axis=1)
        layer = layers.need(model, "spatial_layer")
        output, slopes = layers.gradients(model, layer, images, targets)
        cam = self.method(model, [layer])
        recorder = cam.activations_and_grads
        recorder.release()
        recorder.activations = [model.reshape(output).cpu()]
        maps = []
        for slope in slopes:
            recorder.gradients = [model.reshape(slope)]
            maps.append(cam.aggregate_multi_layers(cam.compute_cam_per_layer(images, None, False)))
        recorder.activations = recorder.gradients = []  # Its finaliser cannot handle views.
        return np.stack(maps, axis=1)
