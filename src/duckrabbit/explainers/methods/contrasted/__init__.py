"""Methods minus their map for the strongest other class. A file each, as imports are slow."""
