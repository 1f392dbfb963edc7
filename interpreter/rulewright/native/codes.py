"""Steps as numbers. A code is the bytes of a step's record: which site, then the value of each of its parameters."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from attrs import frozen

from rulewright.graph import call_graph, flow
from rulewright.graph.arrivals import Arrival, arrivals_of
from rulewright.graph.expressions import Variable
from rulewright.graph.game import Graph
from rulewright.graph.points import ScoreSource, score_sources, scoring_nodes
from rulewright.graph.texts import holds_text, texts_of
from rulewright.graph.types import Kind, Type, Value, kind_named
from rulewright.graph.values import speller
from rulewright.native.formats import NESTED_CAPACITY, Format, Scalar, format_of, from_plain, round_up, to_plain

_CACHE_SIZE = 1 << 16


@frozen
class PackedParameter:
    """Where a parameter lies in a step's record."""

    variable: Variable
    format: Format
    offset: int


@frozen(eq=False)
class Site:
    """A place where a step is taken: an action, or else a chance node. `node` is that node, or the action's ask."""

    number: int
    routine: flow.Routine
    node: int
    action: flow.Action | None
    parameters: tuple[PackedParameter, ...]

    @property
    def simultaneous(self) -> bool:
        """Whether it is an action of an `ask each`."""
        node = self.routine.nodes[self.node]
        return isinstance(node, flow.Ask) and node.waiting is not None


class Topic(NamedTuple):
    """An action, or a member that its moves can name. The pieces of one card are one topic, under its name."""

    phase: str
    action: str
    kind: str | None
    member: str | None


class Codebook:
    """Numbers a game's sites, and converts between steps, codes, records and texts."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.routines = [routine for routine in call_graph.reachable([graph.main]) if routine.role != "rule"]
        found = list(self._steps())
        self.site_format = Scalar.compact(0, len(found))
        self._site_mask = (1 << 8 * self.site_format.size) - 1
        self.sites: list[Site] = []
        self.at: dict[tuple[flow.Routine, int], list[Site]] = {}
        ends = [self.site_format.size]
        for number, (routine, node, action, variables) in enumerate(found):
            parameters, offset = [], self.site_format.size
            for variable in variables:
                parameters.append(PackedParameter(variable, format_of(variable.type, NESTED_CAPACITY), offset))
                offset += parameters[-1].format.size
            self.sites.append(Site(number, routine, node, action, tuple(parameters)))
            self.at.setdefault((routine, node), []).append(self.sites[-1])
            ends.append(offset)
        self.size = round_up(max(ends), 8)
        self.step = lru_cache(_CACHE_SIZE)(self._step)
        self.text = lru_cache(_CACHE_SIZE)(self._text)
        self.topics_of = lru_cache(_CACHE_SIZE)(self._topics_of)

    def _steps(self) -> Iterator[tuple[flow.Routine, int, flow.Action | None, tuple[Variable, ...]]]:
        for routine in self.routines:
            for at, node in enumerate(routine.nodes):
                if isinstance(node, flow.Chance):
                    yield routine, at, None, (node.variable,)
                elif isinstance(node, flow.Ask):
                    yield from ((routine, at, action, action.parameters) for action in node.actions)

    @cached_property
    def _all_texts(self) -> list[str]:
        return texts_of(self.graph)

    def texts(self, type: Type) -> Sequence[str]:
        """The texts that values of a type are numbered among."""
        return self._all_texts if holds_text(type) else ()

    def code(self, site: Site, values: Sequence[Value]) -> int:
        record = self.site_format.pack(site.number)
        for parameter, value in zip(site.parameters, values, strict=True):
            type = parameter.variable.type
            record += parameter.format.pack(to_plain(value, type, self.texts(type)))
        return int.from_bytes(record, "little")

    def codes(self, records: bytes) -> list[int]:
        size = self.size
        if size == 8:
            return memoryview(records).cast("Q").tolist()
        return [int.from_bytes(records[at : at + size], "little") for at in range(0, len(records), size)]

    def records(self, codes: Sequence[int]) -> bytes:
        if self.size == 8:
            return array("Q", codes).tobytes()
        return b"".join([code.to_bytes(self.size, "little") for code in codes])

    def is_move(self, code: int) -> bool:
        """Whether a code is a move and not a chance outcome."""
        return self.sites[code & self._site_mask].action is not None

    def _step(self, code: int) -> tuple[Site, tuple[Value, ...]]:
        record = code.to_bytes(max(self.size, -(-code.bit_length() // 8)), "little")
        site, values, at = self.sites[self.site_format.unpack(record)], [], self.site_format.size
        for parameter in site.parameters:
            type, plain = parameter.variable.type, parameter.format.unpack(record, at)
            values.append(from_plain(plain, type, self.texts(type)))
            at += len(parameter.format.pack(plain))
        return site, tuple(values)

    def _text(self, code: int) -> str:
        site, values = self.step(code)
        words = [speller(each.variable.type)(value) for each, value in zip(site.parameters, values, strict=True)]
        return " ".join([site.action.name, *words] if site.action else words)

    # What a review counts

    @cached_property
    def topic_numbers(self) -> dict[Topic, int]:
        """The number of each topic. The members of a kind follow one another."""
        topics: list[Topic] = []
        for site in self.sites:
            if site.action:
                phase, action = site.routine.name, site.action.name
                kinds = filter(None, (kind_named(each.variable.type) for each in site.parameters))
                topics.append(Topic(phase, action, None, None))
                topics += (Topic(phase, action, kind.name, member) for kind in kinds for member in kind.counted_as)
        return {topic: number for number, topic in enumerate(dict.fromkeys(topics))}

    @cached_property
    def topics(self) -> list[Topic]:
        return list(self.topic_numbers)

    def topic_of(self, site: Site, kind: Kind | None = None, member: int = 1) -> int:
        """The number of an action's own topic, or of that of a kind's member."""
        assert site.action
        named = (kind.name, kind.counted_as[member - 1]) if kind else (None, None)
        return self.topic_numbers[Topic(site.routine.name, site.action.name, *named)]

    def _topics_of(self, code: int) -> frozenset[int]:
        site, values = self.step(code)
        topics = {self.topic_of(site)}
        for parameter, value in zip(site.parameters, values, strict=True):
            if (kind := kind_named(parameter.variable.type)) and value:
                members = [value] if isinstance(value, int) else value
                topics.update(self.topic_of(site, kind, member) for member in members)
        return frozenset(topics)

    @cached_property
    def arrivals(self) -> list[list[tuple[Arrival, int]]]:
        """Each site's arrivals, with the number of each one's first member. The numbers follow those of the sites."""
        found: list[list[tuple[Arrival, int]]] = [[] for _ in self.sites]
        first = len(self.sites)
        for arrival in arrivals_of(self.graph):
            site = next(each for each in self.at[arrival.node] if each.action is arrival.action)
            found[site.number].append((arrival, first))
            first += len(arrival.kind.members)
        return found

    @cached_property
    def scoring(self) -> dict[tuple[flow.Routine, int], ScoreSource]:
        return scoring_nodes(self.graph)

    @cached_property
    def sources(self) -> list[ScoreSource]:
        return score_sources(self.graph)
