"""Statistics and tables. Reads result files only, and does not import torch."""
