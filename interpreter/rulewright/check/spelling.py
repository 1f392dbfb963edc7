"""Checks the spelling of a scenario's moves. A misspelt move is always refused, so refusing one proves nothing."""

import re
from collections.abc import Iterator
from functools import cached_property

from rulewright.check.builds import BuildCache, GameSetup
from rulewright.diagnostics import Problem, did_you_mean
from rulewright.graph.game import Graph
from rulewright.graph.values import EMPTY_PICK
from rulewright.interpreter.pieces import called
from rulewright.syntax import tree, walk

_PLAIN_VALUE = re.compile(rf"-?[0-9]+|true|false|none|{EMPTY_PICK}")


class SpellChecker:
    """Finds words that name no action or member of a game or its bases, at any player count."""

    def __init__(self, builds: BuildCache) -> None:
        self._builds = builds
        self._members: dict[str, None] = {}
        self._unread = self._other_graphs()

    @cached_property
    def _actions(self) -> dict[str, None]:
        declarations = (each for layer in self._builds.rules.layers for each in layer.declarations)
        return {action.name.name: None for each in declarations for action in walk.actions(walk.body_of(each))}

    def problem(self, step: tree.Play | tree.Refuse, graph: Graph) -> Problem | None:
        words = step.move.split()
        if not words:
            return Problem("bad-scenario", "this move is empty", step.span)
        if not isinstance(step, tree.Play) or step.word == "play":
            action = words.pop(0)
            if action not in self._actions:
                hint = did_you_mean(action, self._actions)
                if isinstance(step, tree.Play) and not words and self._is_value(action, graph):
                    hint = f'for the outcome of a chance step, write `chance "{action}"`'
                return Problem("unknown-name", f"the game has no action `{action}`", step.span, hint)
        for value in (part for word in words for part in word.split("+")):
            if not self._is_value(value, graph):
                hint = did_you_mean(value, self._members)
                return Problem("unknown-name", f"the game has no member `{value}`", step.span, hint)
        return None

    def _is_value(self, word: str, graph: Graph) -> bool:
        if _PLAIN_VALUE.fullmatch(word) or any(word in kind.indexes or called(kind, word) for kind in graph.kinds):
            return True
        while word not in self._members and (other := next(self._unread, None)):
            self._members.update((member, None) for kind in other.kinds for member in kind.members)
        return word in self._members

    def _other_graphs(self) -> Iterator[Graph]:
        builds = self._builds
        while True:
            yield from filter(None, (builds[GameSetup(players)].analysis.graph for players in builds.counts))
            if len(builds.rules.layers) == 1:
                return
            builds = builds.of_base()
