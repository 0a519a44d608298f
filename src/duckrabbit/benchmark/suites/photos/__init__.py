"""Cut-out photographs from Tux Paint. The package holds only their checksums and labels."""
