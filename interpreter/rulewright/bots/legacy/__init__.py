"""The bots for games with unseen steps, which run in Python."""
