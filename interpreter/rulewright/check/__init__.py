"""A file's verdict: its problems, scenarios, playouts and coverage."""
