"""Other libraries' methods, through an adapter. A file a library, so that each imports no other."""
