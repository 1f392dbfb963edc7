"""Games and matches: their files and saves, and a match with its seats, undo, autosave and reloading."""
