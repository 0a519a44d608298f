"""ACE: Automatic Concept-based Explanations (Ghorbani et al., 2019)."""

from duckrabbit.explainers.methods.ace.explainer import ACE

__all__ = ["ACE"]
