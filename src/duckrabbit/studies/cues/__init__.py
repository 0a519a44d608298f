"""Do eye and gaze marks help a classifier? Section 5 of Newen et al., arXiv 2505.21589."""
