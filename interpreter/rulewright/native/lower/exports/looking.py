"""Code for a learner's look at a state: masking it, and working out the extras of `native/extras.py`."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from math import prod

from rulewright.graph import flow
from rulewright.graph import types as ty
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.facts import Fact
from rulewright.graph.sight import sights_of
from rulewright.graph.taint import RoutineVariable
from rulewright.native.control import Control, Stop
from rulewright.native.extras import Extra, extras_of, filler
from rulewright.native.formats import NUMBER, PileFormat, Scalar, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import INDEX, spans_of
from rulewright.native.lower.exports.driver import refuel, unmetered
from rulewright.native.lower.exports.observation import viewers_of
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.program import Program
from rulewright.native.lower.tables import nothing
from rulewright.native.lower.variables import Locals
from rulewright.native.values.building import collector, store
from rulewright.native.values.collection import Collection, Datum, as_collection
from rulewright.native.values.piles import StoredPile

_BYTE = Scalar(0, 1, 1)


def fence(program: Program, code: FunctionBuilder, routine: flow.Routine, at: int) -> None:
    """Stops a trial at a node, if that is a fence for the decision at which it began."""
    if not program.layout.hides_steps:
        return
    stops = bytearray(1 + len(program.codebook.sites))
    for decision, sight in sights_of(program.graph).items():
        if (routine, at) in sight.fences:
            for site in program.codebook.at.get(decision, ()):
                stops[1 + site.number] = 1
    if any(stops):
        code.known.clear()  # This may be the top of a loop that play resumes in.
        with code.when(code.table(bytes(stops)).at(code.control(Control.TRYING).number()).number(_BYTE), rarely=True):
            code.stop(Stop.YIELDED)


def each_key(code: FunctionBuilder, axes: Sequence[Axis]) -> Iterator[tuple[Num, list[Num]]]:
    """A loop over the entries of a field, with the keys of each."""
    for index in code.count(0, prod(spans_of(tuple(axes))), trips=0):
        yield index, _keys_at(index, axes)


def _keys_at(index: Num, axes: Sequence[Axis]) -> list[Num]:
    spans = spans_of(tuple(axes))
    return [index // prod(spans[at + 1 :]) % spans[at] + scalar_of(axis).low for at, axis in enumerate(axes)]


def in_play(scope: Scope, axes: Sequence[Axis], keys: Sequence[Num]) -> Num:
    """Whether all the pieces among some keys exist."""
    found = scope.code.num(1)
    for axis, key in zip(axes, keys, strict=True):
        if pool := scope.program.graph.pool_of(axis):
            found &= as_collection(scope.field(pool.existing).read([])).contains(key)
    return found


def known_locals(
    program: Program,
    variables: Mapping[flow.Routine, Locals],
    code: FunctionBuilder,
    wanted: Container[RoutineVariable],
) -> Iterator[tuple[RoutineVariable, Datum]]:
    """Writes a switch on the pending decision, and gives there each wanted local that its player knows."""
    sites, sights = program.codebook.at, sights_of(program.graph)
    known = {
        sites[each][0].number + 1: [local for local in sight.known if local in wanted]
        for each, sight in sights.items()
        if each in sites
    }
    for point in code.cases(code.state.at(program.layout.point).number(INDEX), [*filter(known.get, known)]):
        for routine, variable in known[point]:
            if variable.slot in (scope := variables[routine].spilled_scope(code, [variable.slot])).variables:
                yield (routine, variable), scope.variable(variable)


def _filler(code: FunctionBuilder, value: Datum, type: ty.Type) -> Datum:
    if not isinstance(value, Collection):
        return code.num(filler(type))
    made, item = collector(code, value.shape, value.item, in_order=True), ty.item_of(type)
    if value.shape is ty.Shape.SET:
        for index in code.count(0, value.count()):
            made.add(index + value.universe.low)
    elif isinstance(item, ty.CollectionType):
        made.add(nothing(code, item), value.count())
    else:
        made.add(code.num(filler(item)), value.count())
    return made.finish().at_most(value.max_items)


class LookingExports:
    """Writes the exports behind `GameState.look` and `GameState.derive`. A negative `OBSERVER` sees everything."""

    def __init__(self, program: Program, variables: Mapping[flow.Routine, Locals]) -> None:
        self._variables = variables
        self.program, self.layout, self.extras = program, program.layout, extras_of(program.graph)

    def writers(self) -> dict[str, Callable[[FunctionBuilder], None]]:
        return {"look": self.look, "derive": self.derive}

    def look(self, code: FunctionBuilder) -> None:
        refuel(code)
        start, observer = code.work.at(self.layout.extras), code.control(Control.OBSERVER).number()
        if self.extras.blank:
            start.copy_from(code.table(self.extras.blank), len(self.extras.blank))
        for local, value in known_locals(self.program, self._variables, code, self.extras.locals):
            store(start.at(self.extras.locals[local].offset), self.extras.locals[local].format, value)
        for field, offset in self.extras.hidden.items():  # All first, as a `seen by` may read a hidden field.
            for row, keys in each_key(code, field.axes[:1]):
                scope, flag = Scope(self.program, code), start.at(offset).at(row)
                flag.set_number(~(exists := in_play(scope, field.axes[:1], keys)), _BYTE)
                if field in self.extras.secret:
                    with code.when(exists & (observer >= 0)):
                        viewers = viewers_of(scope, field, keys)
                        assert viewers
                        flag.set_number(~viewers.contains(observer), _BYTE)
        for field, offset in self.extras.hidden.items():
            code.call(self._write_mask(field, offset))

    def _write_mask(self, field: Field, offset: int) -> Function:
        code = FunctionBuilder(self.program.module)
        access = Scope(self.program, code).field(field)
        flags, width = code.work.at(self.layout.extras + offset), prod(spans_of(field.axes[1:]))
        for index, keys in each_key(code, field.axes):
            with code.when(flags.at(index // width).number(_BYTE)):
                value = _filler(code, access.read(keys), field.type)
                if isinstance(access.format, PileFormat):
                    (pile := StoredPile(access.address(keys), access.format)).clear()
                    pile.add(as_collection(value), top=True)
                else:
                    access.write(keys, value)
        return unmetered(code.finish())

    def derive(self, code: FunctionBuilder) -> None:
        """Works out the facts that have a bit in `WANTED`. An entry for which the rules fail is left blank."""
        refuel(code)
        argument = code.scratch(NUMBER.size)
        for bit, (fact, extra) in enumerate(self.extras.facts):
            with code.when((code.control(Control.WANTED).number() >> bit).low_bits(1)):
                code.work.at(self.layout.extras + extra.offset).copy_from(code.table(extra.blank), len(extra.blank))
                function = self._write_fact(fact, extra)
                for index in code.count(0, fact.entries, trips=0):
                    argument.set_number(index)
                    code.call(function, argument, stopped=(failed := code.label()))
                    code.place(failed)

    def _write_fact(self, fact: Fact, extra: Extra) -> Function:
        code = FunctionBuilder(self.program.module, 1)
        index = code.pointers[0].number().known(0, fact.entries - 1)
        keys, observer = _keys_at(index, extra.field.axes), code.control(Control.OBSERVER).number()
        scope = Scope(self.program, code, {each.slot: key for each, key in zip(fact.variables, keys, strict=True)})
        axis, wanted = self.extras.private_axis(fact), in_play(scope, extra.field.axes, keys)
        with code.when(wanted if axis is None else wanted & ((observer < 0) | observer.eq(keys[axis]))):
            place = code.work.at(self.layout.extras + extra.offset).at(index, extra.format.size)
            store(place, extra.format, scope.value(fact.expression))
        return unmetered(code.finish())
