"""An ability's dispatcher: the routine behind `x.played(...)`, which calls the version that `x` has."""

from collections.abc import Callable, Sequence
from functools import partial

from rulewright.analysis import versions
from rulewright.analysis.arithmetic import integer
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, operation
from rulewright.analysis.errors import duplicate, try_each
from rulewright.analysis.operators import boolean
from rulewright.analysis.outline import Ability, Definition
from rulewright.analysis.program import Program, tabulate
from rulewright.analysis.statements import Lowering
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Apply, Constant, Expression, Lookup, Op
from rulewright.graph.types import CollectionType, IntType, Kind, MemberType, Shape, Type

_MAX_IN_FORMULA = 8
# So many versions are tried one by one, which LLVM makes a jump table. Among more, a binary search comes first.
_MAX_CHAIN = 512


class Dispatcher:
    """Writes the body of one ability's dispatcher, whose parameters are the first variables of `context`."""

    def __init__(self, context: Context, ability: Ability) -> None:
        program = self.program = context.program
        self.ability = ability
        self.span: Span = ability.dispatcher.routine.name.span
        parameters = context.variables.all[: len(ability.dispatcher.routine.parameters)]
        self.arguments = tuple(each.at(self.span) for each in parameters)
        self.member = self.arguments[0]
        assert isinstance(self.member.type, MemberType)
        self.kind = self.member.type.kind
        with program.report.recovering():
            _check_name(program, self.kind, ability)
        versions.assigned(program, self.kind, self.span)
        self.versions = ability.versions
        called = [*[ability.default] * bool(ability.default.routine.body), *self.versions]
        self.routines = dict(zip(called, try_each(program.routine, called), strict=True))

    def call(self, lowering: Lowering, end: int) -> None:
        """Emits the call of an effect's or phase's version, which leads to `end`. With none, control goes on."""
        builder, pending, span = lowering.builder, lowering.pending, self.span
        scope, called, onward = tuple(builder.scope), builder.label(), builder.label()
        result = lowering.variables.new("", pending.type) if pending else None

        def run(definition: Definition) -> None:
            if routine := self.routines.get(definition):
                builder.emit(
                    lambda following: flow.Call(routine, self.arguments, following, scope, None, result, span=span)
                )
            builder.jump(called if routine else onward)

        self._select(lowering, run)
        builder.place(called)
        if pending and result:
            pending.note(result.at(span), span)
        builder.jump(end)
        builder.place(onward)

    def give(self, lowering: Lowering, type: Type) -> None:
        """Emits the return of a rule's value. With few versions that is one formula, which may be inlined."""

        def value(definition: Definition) -> Expression:
            rule = self.routines[definition]
            return convert(Apply(rule, self.arguments, type=rule.result or type, span=self.span), type)

        def run(definition: Definition) -> None:
            lowering.builder.emit(lambda _: flow.Return(value(definition), span=self.span))

        if len(self.versions) > _MAX_IN_FORMULA:
            self._select(lowering, run)
            return
        formula = value(self.ability.default)
        for definition, members in reversed(self.versions.items()):
            formula = operation(Op.IF, self._is_among(members), value(definition), formula, type=type, span=self.span)
        lowering.builder.emit(lambda _: flow.Return(formula, span=self.span))

    def _is_among(self, members: Sequence[int]) -> Expression:
        type, span = self.member.type, self.span
        if len(members) == 1:
            return boolean(Op.EQUAL, self.member, Constant(members[0], type=type, span=span), span=span)
        among = Constant(tuple(members), type=CollectionType(Shape.SET, type), span=span)
        return boolean(Op.CONTAINS, among, self.member, span=span)

    def _select(self, lowering: Lowering, run: Callable[[Definition], None]) -> None:
        """Emits the branches to each version, whose code `run` emits and leaves."""
        if len(self.versions) > _MAX_CHAIN or any(len(members) > 1 for members in self.versions.values()):
            self._select_by_number(lowering, run)
            return
        for definition, members in self.versions.items():
            with lowering.builder.only_if(self._is_among(members), self.span):
                run(definition)
        run(self.ability.default)

    def _select_by_number(self, lowering: Lowering, run: Callable[[Definition], None]) -> None:
        """Selects among versions that members share, or among very many, by a table that numbers them from 1."""
        builder, span, numbered = lowering.builder, self.span, [self.ability.default, *self.versions]
        numbers = {member: number for number, members in enumerate(self.versions.values(), 1) for member in members}
        type = IntType(0, len(self.versions))
        make = partial(tabulate, self.kind, f"{self.ability.name} version", type, lambda each: numbers.get(each, 0))
        table = self.program.cached_table((self.ability, "numbers"), self.ability.name, span, make)
        which = lowering.variables.new("", type).at(span)
        lowering.assign(which, Lookup(table, (self.member,), type=type, span=span), span)

        def search(low: int, high: int) -> None:
            while low < high:
                middle, test = (low, Op.EQUAL) if high - low < _MAX_CHAIN else ((low + high) // 2, Op.AT_MOST)
                with builder.only_if(boolean(test, which, integer(middle, span), span=span), span):
                    search(low, middle)
                low = middle + 1
            run(numbered[low])

        search(0 if len(numbers) < len(self.kind.members) else 1, len(self.versions))


def _check_name(program: Program, kind: Kind, ability: Ability) -> None:
    name, span = ability.name, ability.default.routine.name.span
    field, column = program.outline.fields.get((kind.name, name)), program.columns(kind).get(name)
    if field or column or name == "index":
        first = field.name.span if field else column.span if column else None
        raise duplicate(f"{kind.name} already has a field `{name}`", span, first, "give the ability another name")
    if name in kind.indexes:
        first = program.member_span(kind, name)
        raise duplicate(f"{kind.name} already has a member `{name}`", span, first, "give the ability another name")
