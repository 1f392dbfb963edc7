"""Numbers for the words that steps and views are written in, so that a bot can exchange one card for another."""

import zlib

from rulewright.graph.flow import Say
from rulewright.graph.game import Graph
from rulewright.graph.texts import texts_of, wordings_of
from rulewright.graph.types import IntType, item_of, required
from rulewright.native.codes import Codebook

COPIES = 1 << 20
"""A bucket of a sketch is a count of copies, plus this times a hash of their places."""
_MAX_NUMBERS = 128
_SHARED_BUCKETS = 8


def tag_of(graph: Graph, node: Say) -> int:
    """A hash of a message's fixed words, by their names. Each of its values has this plus its place, from 1."""
    names = wordings_of(graph)
    return zlib.crc32(repr([names.get(part, part) for part in node.message if isinstance(part, str)]).encode())


class Vocabulary:
    """Gives each word a *name*: a number that depends on the word alone, and not on the type that it is a value of.

    Members and the like come first, and then 0, 1, 2 and so on. A negative number is its own name. A sketch has a
    bucket for each name below `named`, which takes in the small numbers that steps can have; all others share a few.
    """

    def __init__(self, codebook: Codebook) -> None:
        graph = codebook.graph
        members = (member for kind in (graph.seats, *graph.kinds) for member in kind.members)
        words = dict.fromkeys(("none", "false", "true", *members, *texts_of(graph)))
        types = (required(item_of(each.variable.type)) for site in codebook.sites for each in site.parameters)
        highest = max((type.high for type in types if isinstance(type, IntType)), default=-1)
        self.words = {word: name for name, word in enumerate(words)}
        self.named = len(words) + min(max(highest + 1, 0), _MAX_NUMBERS)
        self.buckets = self.named + _SHARED_BUCKETS

    def name(self, word: str | int) -> int:
        if isinstance(word, str):
            return self.words[word]
        return word if word < 0 else len(self.words) + word

    def bucket(self, name: int) -> int:
        return name if 0 <= name < self.named else self.named + name % _SHARED_BUCKETS
