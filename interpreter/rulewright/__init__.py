"""Write a board game as a short text file; play it, check it, and measure its variants.

The names here, with the members that docs/python.md lists, are the public interface. Everything else may change.
"""

from rulewright.diagnostics import Error, IllegalMove, PlayError, Problem, RulesError, SaveError
from rulewright.session.game import Game, load
from rulewright.session.match import Match
from rulewright.session.saves import resume

__all__ = ["Error", "Game", "IllegalMove", "Match", "PlayError", "Problem", "RulesError", "SaveError", "load", "resume"]
