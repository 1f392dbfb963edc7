"""The stamp that tells playtesters which version of the rules a card is from.

It is made from the syntax tree. A graph would not do, as it is for one number of players and has no use for wording.
"""

import hashlib
from collections.abc import Iterator

import attrs

from rulewright.session.game import Game
from rulewright.session.recipe import parse_setting
from rulewright.syntax import tree

_LENGTH = 5
_PLACES = {"origin", "base"}
"""The parts that only say where a file or its rows are."""


def stamp_of(game: Game) -> str:
    layers = [layer for layer in game.rules.layers if layer.header.role != "tests"]
    rules = [(layer.header, *filter(_is_for_players, layer.declarations)) for layer in layers]
    settings = [parse_setting(*setting) for setting in sorted(game.recipe.settings)]
    return hashlib.sha256(repr(list(_words((*rules, *settings)))).encode()).hexdigest()[:_LENGTH]


def _is_for_players(declaration: tree.Declaration) -> bool:
    is_for_tools = getattr(declaration, "role", None) in ("guide", "measure")
    return not (is_for_tools or isinstance(declaration, tree.Show | tree.Scenario | tree.Always))


def _words(root: object) -> Iterator[object]:
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, tree.Cell):
            pending.append(item.value or item.text)
        elif attrs.has(kind := type(item)):
            yield kind.__name__
            pending += (getattr(item, each.name) for each in attrs.fields(kind) if each.eq and each.name not in _PLACES)
        elif isinstance(item, tuple):
            yield len(item)
            pending += item
        else:
            yield item.split() if isinstance(item, str) else item
