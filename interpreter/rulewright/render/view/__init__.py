"""What one viewer knows of a match, as the data of `render.model`: its position, log and result."""
