"""What a run leaves on disk: the result file, its stored maps and its sidecars. No torch."""
