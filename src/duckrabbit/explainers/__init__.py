"""The plugin contract, the registry and every method. Nothing here sees an annotation."""
