"""The phase/action graph: a game as typed, immutable data, which is all that an executor reads."""
