"""The papers' experiments, a folder each, on the frame that the modules here make up."""
