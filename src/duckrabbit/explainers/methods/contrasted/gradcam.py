"""Grad-CAM, minus its map for the strongest other class."""

from duckrabbit.explainers.contrast import contrastive
from duckrabbit.explainers.methods.gradcam import GradCAM

gradcam_contrast = contrastive(GradCAM)
