"""Occlusion, minus its map for the strongest other class."""

from duckrabbit.explainers.contrast import contrastive
from duckrabbit.explainers.methods.adapted.captum import occlusion

occlusion_contrast = contrastive(occlusion)
