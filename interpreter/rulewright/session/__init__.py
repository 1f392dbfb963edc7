"""Finding and reading files; games, matches and saves."""
