"""Many games: running them, their statistics, and comparing versions of a game.

A `Plan` says which games to play. `running` deals them to an executor in batches, and adds up each batch's `Tally`.
A tally holds only whole numbers, so it is the same however the games were shared out. `statistics` names what it holds,
`comparison` and `thresholds` judge that, and `reports` writes it down.
"""

from rulewright.diagnostics import Error


class RunError(Error):
    """The games cannot be played, through no fault of the rules."""
