"""What the methods that learn concepts have in common."""
