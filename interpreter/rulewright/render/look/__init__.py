"""What a game's kinds, fields and values look like, whatever the position."""
