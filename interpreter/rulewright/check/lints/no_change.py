"""The `no-change` lint: a variant that gives the same graph as its base."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod
from random import Random

import attrs

from rulewright.check.builds import BuildCache, GameSetup
from rulewright.check.warnings import warning
from rulewright.diagnostics import Problem, Span
from rulewright.graph.expressions import Table
from rulewright.graph.game import Graph, Option
from rulewright.graph.types import values_of
from rulewright.graph.values import Pile, show
from rulewright.session.recipe import parse_setting
from rulewright.syntax import tree

_WORDING = ("doc", "member_docs", "origin")
_MAX_COMBINATIONS = 32


def no_change(builds: BuildCache, setups: Sequence[GameSetup]) -> Problem | None:
    """The warning, if the last file is a variant that changes nothing at any player count or options."""
    layer = builds.rules.layers[-1]
    if layer.header.role != "variant":
        return None
    bases = builds.of_base()
    if bases.counts != builds.counts or not all(_alike(bases, builds, setup) for setup in setups):
        return None
    graph = builds[setups[0]].analysis.graph
    if graph and graph.options:
        # Folding drops the code that the options turn off, and only some of their values have been tried.
        bases, builds = (BuildCache(each.rules, each.budget, simplify=False) for each in (bases, builds))
        plain = [setup for setup in setups if not setup.option]
        if not all(_alike(bases, builds, setup) for setup in chain(plain, _combinations(plain, graph.options))):
            return None
    only_tests = layer.declarations and all(isinstance(each, tree.Scenario) for each in layer.declarations)
    hint = f'for scenarios alone, write `tests of "{layer.header.base}"`' if only_tests else None
    return warning("no-change", f'this variant changes nothing in "{layer.header.base}"', layer.header.span, hint)


def _combinations(plain: Sequence[GameSetup], options: Sequence[Option]) -> Iterator[GameSetup]:
    """Setups that set all the options at once: every one, or a sample if there are many."""
    ranges = [values_of(option.type) or [option.value + step for step in range(4)] for option in options]
    generator, axes = Random(0), [[setup.players for setup in plain], *ranges]
    sample = ([generator.choice(each) for each in axes] for _ in range(_MAX_COMBINATIONS))
    combinations = product(*axes) if prod(map(len, axes)) <= _MAX_COMBINATIONS else sample
    for players, *values in combinations:
        pairs = zip(options, values, strict=True)
        yield GameSetup(players, tuple(parse_setting(option.name, show(value, option.type)) for option, value in pairs))


def _alike(bases: BuildCache, variants: BuildCache, setup: GameSetup) -> bool:
    base, variant = (each[setup].analysis for each in (bases, variants))
    if base.graph is None or variant.graph is None:
        return base.graph is variant.graph
    return _same((_comparable(base.graph), base.display), (_comparable(variant.graph), variant.display))


def _same(base: object, variant: object) -> bool:
    """Whether two graphs have the same parts, joined in the same way, wherever they stand and however described."""
    pending = [(base, variant)]
    paired: set[tuple[int, int]] = set()
    while pending:
        one, other = pending.pop()
        if type(one) is not type(other):
            return False
        if isinstance(one, Span):
            continue
        if attrs.has(kind := type(one)):
            if (id(one), id(other)) not in paired:
                paired.add((id(one), id(other)))
                # A table that folding makes is named by its text.
                ignored = (*_WORDING, "name") if kind is Table else _WORDING
                names = (field.name for field in attrs.fields(kind) if field.name not in ignored)
                pending += ((getattr(one, name), getattr(other, name)) for name in names)
        elif one == other:
            continue
        elif isinstance(one, Mapping) and isinstance(other, Mapping) and not isinstance(one, Pile):
            pending.append((tuple(one.items()), tuple(other.items())))
        elif isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
            pending += zip(one, other, strict=True)
        else:
            return False
    return True


def _comparable(graph: Graph) -> object:
    """The graph without its title, with its routines sorted since replacing one moves it, and its columns' names."""
    routines = tuple(sorted(graph.routines, key=lambda routine: routine.name))
    return attrs.evolve(graph, title="", routines=routines), tuple(column.name for column in graph.columns)
