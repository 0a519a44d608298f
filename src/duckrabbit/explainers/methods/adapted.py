"""The methods that are another library's, through an adapter."""

import pytorch_grad_cam
from captum import attr

from duckrabbit.explainers.adapters.captum import from_captum
from duckrabbit.explainers.adapters.grad_cam import from_grad_cam

gradcam_plus_plus = from_grad_cam(pytorch_grad_cam.GradCAMPlusPlus)
layercam = from_grad_cam(pytorch_grad_cam.LayerCAM)
finer_cam = from_grad_cam(pytorch_grad_cam.FinerCAM, alpha=1)
saliency = from_captum(attr.Saliency, abs=True)
smoothgrad = from_captum(attr.Saliency, abs=True, nt_samples=10, stdevs=0.15)
gradient_shap = from_captum(attr.GradientShap, n_samples=10)
guided_backprop = from_captum(attr.GuidedBackprop)
occlusion = from_captum(attr.Occlusion)
