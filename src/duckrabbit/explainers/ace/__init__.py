"""ACE: Automatic Concept-based Explanations (Ghorbani et al., 2019)."""

from duckrabbit.explainers.ace.explainer import ACE

__all__ = ["ACE"]
