"""Numbers for the words that steps and views are written in, so that a bot can exchange one card for another."""

from rulewright.graph.game import Graph
from rulewright.graph.texts import texts_of

_COUNTED_NUMBERS = 16


class Vocabulary:
    """Gives each word a *name*: a number that depends on the word alone, and not on the type that it is a value of.

    Members and the like come first, and then 0, 1, 2 and so on. A negative number is its own name.
    """

    def __init__(self, graph: Graph) -> None:
        members = (member for kind in (graph.seats, *graph.kinds) for member in kind.members)
        words = dict.fromkeys(("none", "false", "true", *members, *texts_of(graph)))
        self.words = {word: name for name, word in enumerate(words)}
        self.buckets = len(words) + _COUNTED_NUMBERS
        """The length of a sketch. A word or a small number has a bucket of its own, which other numbers share."""

    def name(self, word: str | int) -> int:
        if isinstance(word, str):
            return self.words[word]
        return word if word < 0 else len(self.words) + word

    def bucket(self, name: int) -> int:
        return name if 0 <= name < len(self.words) else len(self.words) + (name - len(self.words)) % _COUNTED_NUMBERS
