"""Players that are programs, and the one protocol through which they run a game on either executor."""
