"""Players that are programs. The names here are the public interface; see docs/bots.md."""

from rulewright.bots.plugins import Bot, BotError, Turn
from rulewright.bots.seats import choose

__all__ = ["Bot", "BotError", "Turn", "choose"]
