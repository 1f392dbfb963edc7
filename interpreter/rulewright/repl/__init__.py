"""Playing at a terminal or from a pipe: drawing the position, reading moves and commands, and keeping the game safe."""
