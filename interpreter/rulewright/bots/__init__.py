"""Players that are programs. The names here are the public interface; see docs/bots.md.

To read the source, begin with `agent`, which has what a bot is given, and `referee`, which plays a game between bots.
`search` chooses moves, `belief` samples what a seat has not seen, and `learning` trains a policy. `registry`
puts those together into the built-in bots. `arena` seats them for whole games, and `seats` in a person's match.
"""

from rulewright.bots.plugins import Bot, BotError, Turn
from rulewright.bots.seats import choose

__all__ = ["Bot", "BotError", "Turn", "choose"]
