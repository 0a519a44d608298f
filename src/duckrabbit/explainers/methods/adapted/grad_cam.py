"""The methods that are pytorch-grad-cam's."""

import pytorch_grad_cam

from duckrabbit.explainers.adapters.grad_cam import from_grad_cam

gradcam_plus_plus = from_grad_cam(pytorch_grad_cam.GradCAMPlusPlus)
layercam = from_grad_cam(pytorch_grad_cam.LayerCAM)
finer_cam = from_grad_cam(pytorch_grad_cam.FinerCAM, alpha=1)
