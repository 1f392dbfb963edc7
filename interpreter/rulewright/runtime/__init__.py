"""Running a game on either executor."""
