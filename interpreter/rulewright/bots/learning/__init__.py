"""The bot `learned`: a value network, and its training by self-play."""
