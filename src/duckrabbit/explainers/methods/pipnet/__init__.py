"""PIP-Net (Nauta et al., 2023). docs/concepts.md lists each departure from the paper."""

from duckrabbit.explainers.methods.pipnet.explainer import PIPNet

__all__ = ["PIPNet"]
