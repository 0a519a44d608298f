"""Small concepts whose presence flips the model from one class to another."""

from duckrabbit.explainers.methods.gaze_concepts.explainer import GazeConcepts

__all__ = ["GazeConcepts"]
