"""A fixed number for every move, or every chance outcome, that a game might offer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product
from math import comb, prod
from typing import NamedTuple

from attrs import evolve

from rulewright.diagnostics import Problem, SettingsError, Span
from rulewright.graph import call_graph, flow
from rulewright.graph import expressions as ex
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.game import Graph
from rulewright.graph.parts import are_placements, origins, placing, substituted
from rulewright.graph.polyominoes import placements
from rulewright.graph.texts import texts_given, texts_of
from rulewright.graph.types import (
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    Type,
    Value,
    kind_named,
    values_of,
)
from rulewright.graph.values import speller
from rulewright.graph.walk import children, free_variables

MAX_NUMBERS = 1_000_000
_MAX_PICKED = 20 * MAX_NUMBERS
"""Items in all of a parameter's picks together: even a few picks can be too long to spell."""


class _Words(NamedTuple):
    """How a parameter can be written. They are counted before they are made, as there may be far too many."""

    size: int
    words: Iterable[str]


class Numbering:
    """The `texts` of steps, by phase, action and parameters. Each has one number, however many decisions offer it."""

    def __init__(self, graph: Graph, max_number: int, max_pick: int, chance: bool = False) -> None:
        self._graph = graph
        self._max_number = max_number
        self._max_pick = max_pick
        self._noun = "chance outcome" if chance else "move"
        texts: dict[str, None] = {}
        for parts, span in self._steps(chance):
            too_many = prod(part.size for part in parts) > MAX_NUMBERS
            if not too_many and all(part.size for part in parts):
                texts |= dict.fromkeys(map(" ".join, product(*(part.words for part in parts))))
            if too_many or len(texts) > MAX_NUMBERS:
                message = f"with this, the possible {self._noun}s are too many to list (the limit is {MAX_NUMBERS:,})"
                hint = f"lower {self._limits}, or split it into smaller steps"
                raise SettingsError([Problem("bad-setting", message, span, hint)])
        self.texts = tuple(texts)
        self.number_of = {text: number for number, text in enumerate(texts)}.__getitem__

    @property
    def size(self) -> int:
        """Neither library allows an empty space of actions."""
        return max(len(self.texts), 1)

    @property
    def _limits(self) -> str:
        return f"max_number (now {self._max_number}) or max_pick (now {self._max_pick})"

    def numbers(self, texts: Iterable[str], span: Span) -> list[int]:
        """Leaving out a legal move would change the game, so one with no number is an error."""
        try:
            return [*map(self.number_of, texts)]
        except KeyError as missing:
            message = f"the {self._noun} `{missing.args[0]}` is possible here, but lies outside the action space"
            raise SettingsError([Problem("bad-setting", message, span, f"raise {self._limits}")]) from None

    def _steps(self, chance: bool) -> Iterator[tuple[list[_Words], Span]]:
        """The parts of each action's moves, or the one part of each chance step's outcomes."""
        for routine, node in ((each, node) for each in call_graph.reachable([self._graph.main]) for node in each.nodes):
            if isinstance(node, flow.Chance) and chance:
                yield [self._words(node, routine)], node.span
            elif isinstance(node, flow.Ask) and not chance:
                for action in node.actions:
                    choices = [line for line in action.head if isinstance(line, flow.Choose)]
                    for case in _cases(choices):
                        yield (
                            [_Words(1, [action.name]), *(self._words(each, routine) for each in case)],
                            action.span,
                        )

    def _words(self, choice: flow.Choose | flow.Chance, routine: flow.Routine) -> _Words:
        type, source = choice.variable.type, _unfiltered(choice.source)
        values: Sequence[Value]
        match source:
            case ex.Constant(value):
                values = [each for each in value if each is not None or isinstance(type, OptionalType)]
            case ex.Operation(ex.Op.RANGE, (ex.Constant(low), ex.Constant(high))):
                values = range(low, high + 1)
            case _ if are_placements(choice, routine):
                values = sorted(
                    {each for one in origins(choice.source, routine) for each in self._placements(*children(one))}
                )
            case _ if isinstance(type, CollectionType):
                return self._picks(type, source)
            case _:
                values = self._values(type)
        return _Words(len(values), map(speller(type), values))

    def _values(self, type: Type) -> Sequence[Value]:
        if (values := values_of(type)) is not None:
            return values
        match type:
            case IntType(low, high):
                return range(max(low, -self._max_number), min(high, self._max_number) + 1)
            case OptionalType(item):
                return [None, *self._values(item)[:MAX_NUMBERS]]
        return self._texts

    def _placements(self, cells: ex.Expression, shape: ex.Expression) -> Iterator[Value]:
        board = kind_named(cells.type)
        assert board
        within = set(cells.value if isinstance(cells, ex.Constant) else board.indexes.values())
        for each in texts_given(shape, self._texts):
            yield from filter(within.issuperset, placements(board.topology, each))

    @cached_property
    def _texts(self) -> list[str]:
        return sorted(texts_of(self._graph))

    def _picks(self, type: CollectionType, source: ex.Expression) -> _Words:
        items, fewest, most = self._values(type.item), 0, self._max_pick
        if isinstance(source, ex.Operation) and source.op is ex.Op.PICKS:
            pool, low, high = source.operands
            items = list(pool.value) if isinstance(pool, ex.Constant) else items
            fewest = max(low.value, 0) if isinstance(low, ex.Constant) else 0
            if isinstance(high, ex.Constant):
                most = high.value
            elif isinstance(high.type, IntType):
                most = min(most, high.type.high)
        repeats = type.shape is Shape.BAG and bool(items)
        sizes = range(fewest, (most if repeats else min(most, len(items))) + 1)
        count = length = 0
        for size in sizes:
            ways = comb(len(items) + size - 1 if repeats else len(items), size)
            count, length = count + ways, length + ways * size
            if count > MAX_NUMBERS or length > _MAX_PICKED:
                return _Words(MAX_NUMBERS + 1, ())
        parts = combinations_with_replacement if repeats else combinations
        return _Words(count, map(speller(type), (part for size in sizes for part in parts(items, size))))


def _unfiltered(source: ex.Expression) -> ex.Expression:
    """A collection that has all the items of `source`, and may say more about them."""
    match source:
        case ex.Apply(rule) if rule.formula is not None and not is_recursive(rule):
            return _unfiltered(rule.formula)
        case ex.Comprehension(ex.Fold.COLLECT, (clause,), ex.Local(variable)) if variable == clause.variable:
            return _unfiltered(clause.source)
    return source


def _cases(choices: list[flow.Choose]) -> Iterator[list[flow.Choose]]:
    """An action's parameters. If a member gives a later one's shape, they come for each member in turn."""
    placings = {at: found for at, choice in enumerate(choices) if (found := placing(choice.source))}
    named = {variable for each in placings.values() for variable in free_variables(children(each)[1])}
    piece = next(
        (each for each in choices if each.variable in named and isinstance(each.variable.type, MemberType)), None
    )
    if not piece:
        yield choices
        return
    for member in values_of(type := piece.variable.type) or ():
        known = {piece.variable: ex.Constant(member, type=type, span=piece.span)}
        sources = {at: substituted(each, known) for at, each in placings.items()}
        sources[choices.index(piece)] = ex.Constant((member,), type=piece.source.type, span=piece.span)
        yield [evolve(choice, source=sources.get(at, choice.source)) for at, choice in enumerate(choices)]
