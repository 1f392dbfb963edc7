"""Compiles further text against a finished game: a scenario's steps, or what is typed at the REPL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import RLock

from attrs import frozen

from rulewright.analysis import holding, piece_kinds, routines, versions
from rulewright.analysis.context import Context
from rulewright.analysis.errors import CompileError
from rulewright.analysis.index import SpanIndex
from rulewright.analysis.program import Program
from rulewright.diagnostics import RulesError, Span
from rulewright.graph.expressions import Table
from rulewright.graph.flow import Routine
from rulewright.graph.types import BOOL, INT, CollectionType, Kind, MemberType, OptionalType, Shape, Type
from rulewright.graph.walk import free_variables
from rulewright.syntax import tree


@frozen
class Query:
    """A rule whose parameters are facts about the match: `asked`, `over`, `winners`, `place()` and `score()`."""

    rule: Routine
    needs: frozenset[str]


class Scope:
    """A finished game's names, and a compiler of further text against them, which raises `RulesError`.

    Against a game that has mistakes, the error may list no problems: they are all the game's.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._lock = RLock()

    @property
    def index(self) -> SpanIndex:
        """What stands at each span of the text that was compiled last."""
        return self._program.index

    @property
    def work(self) -> int:
        """The operations spent on constants by the last compilation, even a failed one; at first, by the analysis."""
        meter = self._program.constants.evaluator.meter
        return meter.allowance - meter.work

    def kinds(self) -> list[Kind]:
        """The kinds that have no errors, the declared ones first."""
        return sorted(self._program.known_kinds(), key=lambda kind: kind.span is None)

    def member_span(self, kind: Kind, member: str) -> Span | None:
        return self._program.member_span(kind, member)

    def rows(self, kind: Kind) -> dict[str, tuple[int, ...]]:
        """The copies of each row whose name is no member's."""
        return {name: row.members for name, row in self._program.rows(kind).items()}

    def members_from(self, kind: str, table: tree.Table) -> int:
        """How many members the rows of a spreadsheet's table make."""
        names = {row[0].span for row in table.rows}
        copies = self._program.copies(next(each for each in self.kinds() if each.name == kind))
        return sum(len(members) for name, members in copies if name.span in names)

    def member_docs(self, kind: Kind) -> dict[str, str]:
        return versions.member_docs(self._program, kind)

    def columns(self, kind: Kind) -> dict[str, Span | None]:
        """Where each of a kind's columns is declared; None if it is built in."""
        return {name: column.span for name, column in self._program.columns(kind).items()}

    def tables(self, kind: Kind) -> dict[str, Table]:
        """The values of a kind's declared columns, but for those with errors."""
        found = {}
        for name, column in self._program.columns(kind).items():
            if column.span:
                with suppress(CompileError):
                    found[name] = self._program.table(column, column.span)
        return found

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        with self._lock:
            self._program.start_afresh()
            try:
                yield
            except CompileError as failure:
                self._program.report.fail(failure)
                raise RulesError(self._program.report.problems) from None

    def constant(self, node: tree.Expression) -> int:
        """The value of a constant number."""
        with self._compiling():
            return int(Context(self._program).constant(node))

    def query(
        self, node: tree.Expression, in_scenario: bool = False, as_condition: bool = False, hint: Type | None = None
    ) -> Query:
        """Compiles an expression. In a scenario the facts hide the game's own names; elsewhere, the reverse."""
        program, player = self._program, MemberType(self._program.seats)
        facts: dict[str, Type] = {
            "asked": OptionalType(player),
            "over": BOOL,
            "winners": CollectionType(Shape.SET, player),
            "place()": CollectionType(Shape.LIST, INT),
            "score()": CollectionType(Shape.LIST, INT),
        }
        with self._compiling():
            context = Context(program)
            for name, type in facts.items():
                variable = context.variables.new(name, type)
                if in_scenario or not (name in program.outline.names or program.kinds_with(name)):
                    context = context.bind(name, variable, node.span)
            value = context.condition(node) if as_condition else context.settled(node, hint)
            needs = frozenset(variable.name for variable in free_variables(value))
            return Query(routines.formula(context, "query", len(facts), value), needs)

    def statements(self, body: tree.Block, span: Span) -> Routine:
        """Compiles a `given`, which the interpreter runs with `Machine.edit`."""
        with self._compiling():
            given = routines.given(self._program, body, span)
            pools = [piece_kinds.pool(self._program, kind) for kind in self._program.known_kinds() if kind.cards]
            holding.hold_in([given], pools)
            return given

    def start(self, call: tree.Call | tree.AbilityCall) -> Routine:
        """A routine that runs one phase, to start a game with instead of `main`."""
        return self.statements((tree.Perform(call, span=call.span),), call.span)
