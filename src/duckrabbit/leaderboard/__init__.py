"""Statistics, tables and the site. Reads result files only, and does not import torch."""
