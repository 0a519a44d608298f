"""Ambivision (Newen et al., arXiv 2505.21589): drawings that hide one animal in another."""
