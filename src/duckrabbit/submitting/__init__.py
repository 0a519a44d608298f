"""A method's way onto the leaderboard: starting a plugin, checking it, and verifying its result."""
