"""A game, analysed for each player count and set of options that is asked for."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from attrs import evolve, field, frozen

from rulewright.analysis import Analysis, Rules, analyse
from rulewright.check.coverage import CoverageTracer, Listeners
from rulewright.graph.game import Option
from rulewright.graph.types import HIGHEST, LOWEST, BoolType, IntType, MemberType, OptionalType, Type, Value
from rulewright.graph.values import show
from rulewright.interpreter import Tracer
from rulewright.runtime.work import MeteredMachine, WorkCounter
from rulewright.session.recipe import parse_setting
from rulewright.syntax import tree

_MAX_MEMBERS_TRIED = 8
_MAX_SIZE_KEPT = 20_000_000
_MAX_KEPT = 100
_MIN_WORK = 20_000
_WORK_PER_CHARACTER = 10


@frozen
class GameSetup:
    """One way to set a game up. If it tries a value of an `option`, that is the last of its settings."""

    players: int
    settings: tuple[tree.Set, ...] = ()
    option: Option | None = field(default=None, eq=False)


class Build:
    """One analysis of a game, and an interpreter for it whose work and coverage are counted."""

    def __init__(self, analysis: Analysis, tracer: CoverageTracer, budget: WorkCounter) -> None:
        self.analysis = analysis
        # Constants may take a word of memory for each operation; all else takes far less.
        self.size = analysis.scope.work + analysis.work // 4
        self.listeners: Listeners = {}
        self._tracer, self._budget = tracer, budget

    @cached_property
    def machine(self) -> MeteredMachine:
        assert self.analysis.graph is not None
        tracer = Tracer(partial(self._tracer.watch, self.listeners), on_recursion=self._tracer.watch_recursion)
        return MeteredMachine(self.analysis.graph, tracer, self._budget)


class BuildCache:
    """The recent builds of a game. Raises `OutOfWork` rather than begin an analysis past the budget."""

    def __init__(self, rules: Rules, budget: WorkCounter, simplify: bool = True) -> None:
        self.rules = rules
        self.budget = budget
        self.simplify = simplify
        self.tracer = CoverageTracer()
        self._kept: dict[GameSetup, Build] = {}
        # An analysis counts its expressions, but it has to go through all the rest as well.
        code = (each for layer in rules.layers for each in layer.declarations if not isinstance(each, tree.Scenario))
        self._reading_work = _MIN_WORK + _WORK_PER_CHARACTER * sum(each.span.end - each.span.start for each in code)

    @property
    def counts(self) -> range:
        fewest, most = self.rules.player_range
        return range(fewest, most + 1)

    def of_base(self) -> "BuildCache":
        """The builds of the game that the last variant changes."""
        return BuildCache(evolve(self.rules, layers=self.rules.layers[:-1]), self.budget)

    def keeps(self, setup: GameSetup) -> bool:
        return setup in self._kept

    def __getitem__(self, setup: GameSetup) -> Build:
        build = self._kept.pop(setup, None)
        # Equal settings may be written in several places, and a mistake in them is shown at each.
        if build is None or (setup.settings and build.analysis.problems):
            self.budget.check()
            build = Build(analyse(self.rules, setup.players, setup.settings, self.simplify), self.tracer, self.budget)
            self.budget.spent += build.analysis.work + self._reading_work
            room = max(_MAX_SIZE_KEPT - build.size, 0)
            while len(self._kept) >= _MAX_KEPT or sum(each.size for each in self._kept.values()) > room:
                del self._kept[next(iter(self._kept))]
                self.tracer.forget_paths()
        self._kept[setup] = build
        return build


def option_setups(setup: GameSetup, options: Iterable[Option]) -> Iterator[GameSetup]:
    """Each option at its other boundary values, unless the setup sets it."""
    fixed = {setting.target.name for setting in setup.settings if isinstance(setting.target, tree.Name)}
    for option in options:
        for value in dict.fromkeys(_boundary_values(option.type)):
            if option.name not in fixed and value != option.value:
                yield GameSetup(
                    setup.players, (*setup.settings, parse_setting(option.name, show(value, option.type))), option
                )


def _boundary_values(type: Type) -> list[Value]:
    match type:
        case BoolType():
            return [False, True]
        case IntType(low, high):
            # The ends of 32 bits are not ends that the author chose.
            return [end for end in (low, high) if end not in (LOWEST, HIGHEST)]
        case MemberType(kind):
            size = len(kind.members)
            return list(range(1, size + 1)) if size <= _MAX_MEMBERS_TRIED else [1, size]
        case OptionalType(item):
            return [None, *_boundary_values(item)]
    return []
