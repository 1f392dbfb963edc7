"""The export that writes a player's view as a row of numbers, by the plan in `graph/tensors.py`."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import assert_never

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.places import Decision, places_of, usage
from rulewright.graph.taint import Origin, bare
from rulewright.graph.tensors import Form, tensor_plan
from rulewright.graph.traits import hides_state
from rulewright.graph.types import IntType, Type, item_of, required
from rulewright.native.control import Control
from rulewright.native.formats import NUMBER, PileFormat, Scalar, none_of, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Accumulator, Address, MutableNum
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.layout import INDEX, spans_of
from rulewright.native.lower.exports.driver import Driver, refuel, unmetered
from rulewright.native.lower.exports.looking import each_key, in_play, known_locals
from rulewright.native.lower.exports.observation import viewers_of
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.records import Records
from rulewright.native.lower.variables import Locals
from rulewright.native.values.collection import Datum, as_collection, as_number
from rulewright.native.values.piles import StoredPile

_FLOAT = 4
_ONE = 0x3F800000
_LANES = 32


def _put(cell: Address, number: Num | int) -> None:
    cell.store("float " + cell.code.pure(f"sitofp i64 {cell.code.num(number).ref} to float"))


def _cell_of(form: Form, item: Datum, type: Type) -> Num:
    """The index of a value among a form's cells, of which none may have the first."""
    number, low = as_number(item), scalar_of(required(type)).low
    if None in form.cells:
        return number.eq(none_of(type)).select(0, number - low + 1)
    return number - low


def _write(form: Form, value: Datum, type: Type, at: Address) -> None:
    code = at.code
    match form.coding:
        case "number":
            _put(at, as_number(value))
        case "one-hot":
            with code.when(as_number(value) >= 0):
                _put(at.at(as_number(value), _FLOAT), 1)
        case "flagged":
            assert form.item
            with code.when(as_number(value).ne(none_of(type))):
                _put(at, 1)
                _write(form.item, value, required(type), at.at(_FLOAT))
        case "counts" | "layers":
            for item, copies in as_collection(value).entries():
                _put(at.at(_cell_of(form, item, item_of(type)), _FLOAT), copies)
        case "slots":
            assert form.item
            filled = Accumulator(code)
            for item in as_collection(value).items():
                _put(slot := at.at(filled.add(1), _FLOAT * (1 + form.item.width)), 1)
                _write(form.item, item, item_of(type), slot.at(_FLOAT))
        case _:
            assert_never(form.coding)


def _write_pile(form: Form, pile: StoredPile, type: Type, at: Address) -> None:
    code, depth = at.code, Accumulator(at.code)
    for layer in pile.layers(top=True):
        number = depth.add(1) + 1
        for index in code.count(0, layer.count(), trips=0):
            copies = at.at(_cell_of(form, layer.nth(index), item_of(type)), _FLOAT)
            with code.when(copies.number(Scalar(0, 2**31 - 1, _FLOAT)).eq(0)):
                _put(copies.at(len(form.cells), _FLOAT), number)
            copies.store("float " + code.emit(f"fadd float {copies.load('float')}, 1.0"))


def _write_vectors(form: Form, start: Address, size: int, count: int, at: Address) -> None:
    """Writes a row of single values many at a time, with no branch."""
    code, step = at.code, _LANES // form.width

    def write(first: Num | int, lanes: int) -> None:
        values, target = Vector.load(start.at(first, size), lanes, 8 * size), at.at(first, _FLOAT * form.width)
        if form.coding == "number":
            target.store(f"<{lanes} x float> " + code.pure(f"sitofp {values.ref} to <{lanes} x float>"))
            return
        spread = values.shuffled([lane for lane in range(lanes) for _ in range(form.width)])
        is_it = spread.compare("eq", Vector.of(code, [*range(form.width)] * lanes, 8 * size))
        target.store(Vector.of(code, [_ONE] * is_it.lanes).only(is_it).ref)

    for chunk in code.count(0, count // step, trips=0):
        write(chunk * step, step)
    if count % step:
        write(count - count % step, count % step)


class TensorExport:
    """Writes `encode`, which puts the row of the `OBSERVER` at the address in `OUTPUT`. It may list the moves."""

    def __init__(self, driver: Driver, variables: Mapping[flow.Routine, Locals]) -> None:
        self.driver, self.program, self.layout = driver, driver.program, driver.layout
        self.plan, self._variables = tensor_plan(self.program.graph), variables

    def encode(self, code: FunctionBuilder) -> None:
        observer, asked = self._observer(code), self.driver.asked(code)
        code.control(Control.OUTPUT).pointer().clear(_FLOAT * self.plan.size)
        _put(self._part(code, "@player").at(observer, _FLOAT), 1)
        with code.when(asked >= 0):
            _put(self._part(code, "@asked").at(asked, _FLOAT), 1)
        with code.when(asked.eq(observer)):
            refuel(code)
            self._write_phase(code)
            for local, value in known_locals(self.program, self._variables, code, self.plan.locals):
                name = self.plan.locals[local]
                _write(self.plan.parts[name].form, value, local[1].type, self._part(code, name))
        for field in self.program.graph.observed_fields:
            code.call(self._write_field(field))

    def _observer(self, code: FunctionBuilder) -> Num:
        return code.control(Control.OBSERVER).number().known(0, self.program.graph.players - 1)

    def _part(self, code: FunctionBuilder, name: str) -> Address:
        return code.control(Control.OUTPUT).pointer().at(self.plan.parts[name].start, _FLOAT)

    def _sees(self, code: FunctionBuilder, field: ex.Field, keys: list[Num]) -> Num:
        refuel(code)
        viewers = viewers_of(Scope(self.program, code), field, keys)
        return viewers.contains(self._observer(code)) if viewers else code.num(1)

    def _write_field(self, field: ex.Field) -> Function:
        code, graph, name = FunctionBuilder(self.program.module), self.program.graph, field.full_name
        scope, form, place = Scope(self.program, code), self.plan.parts[name].form, self.layout.fields[field]
        row, access, inner = self._part(code, name), scope.field(field), prod(spans_of(field.axes[1:]))
        is_open = field not in graph.hidden_fields and not (field.axes and graph.pool_of(field.axes[0]))
        if is_open and form.coding in ("number", "one-hot") and 0 < form.width <= _LANES // 4 and field.axes:
            _write_vectors(form, code.state.at(place.offset), place.format.size, prod(spans_of(field.axes)), row)
            return unmetered(code.finish())
        for number, first in each_key(code, field.axes[:1]):
            with code.when(in_play(scope, field.axes[:1], first)):
                seen = self._sees(code, field, first)
                if field in graph.hidden_fields:
                    _put(self._part(code, f"{name}@hidden").at(number, _FLOAT), ~seen)
                for index, others in each_key(code, field.axes[1:]):
                    value, entry = access.read(keys := [*first, *others]), number * inner + index
                    if f"{name}@count" in self.plan.parts:
                        _put(self._part(code, f"{name}@count").at(entry, _FLOAT), as_collection(value).count())
                    with code.when(seen):
                        at = row.at(entry, _FLOAT * form.width)
                        if isinstance(place.format, PileFormat):
                            _write_pile(form, StoredPile(access.address(keys), place.format), field.type, at)
                        else:
                            _write(form, value, field.type, at)
        return unmetered(code.finish())

    # The phase, as `Places.look_alikes` has it

    def _write_phase(self, code: FunctionBuilder) -> None:
        graph, sites, row = self.program.graph, self.program.codebook.sites, self._part(code, "@phase")
        point, done = code.state.at(self.layout.point).number(INDEX), code.label()
        if alike := places_of(graph).alike() if hides_state(graph) else []:
            is_alike = code.table(bytes(Decision(site.routine, site.node) in alike for site in sites))
            with code.when(is_alike.at(point - 1).number(Scalar(0, 1, 1))):
                fits, in_doubt = self._fitting(code, alike), MutableNum(code.num(0), 0, 1)
                for decision, fit in zip(alike, fits, strict=True):
                    with code.when(fit):
                        for origin in places_of(graph).doubts(decision):
                            self._doubt(code, origin, decision.ask, in_doubt)
                with code.when(in_doubt.get() & (sum(fits, code.num(0)) > 1)):
                    for decision, fit in zip(alike, fits, strict=True):
                        with code.when(fit):
                            _put(row.at(self.plan.phases[decision.routine.name], _FLOAT), 1)
                    code.jump(done)
        phases = code.table(b"".join(NUMBER.pack(self.plan.phases.get(site.routine.name, 0)) for site in sites))
        _put(row.at(phases.at(point - 1, NUMBER.size).number(), _FLOAT), 1)
        code.place(done)

    def _fitting(self, code: FunctionBuilder, decisions: list[Decision]) -> list[Num]:
        """For each decision, whether just the actions that are legal now could be legal there."""
        sites, records = self.program.codebook.sites, Records(code, self.layout)
        numbers = {
            each: at for at, each in enumerate(dict.fromkeys(site.action and usage(site.action) for site in sites))
        }
        table = code.table(b"".join(NUMBER.pack(numbers[site.action and usage(site.action)]) for site in sites))
        (flags := code.scratch(NUMBER.size * len(numbers))).clear(NUMBER.size * len(numbers))
        code.call(self.driver.list_offers)
        total = MutableNum(code.num(0))
        for index in code.count(0, records.offered(), trips=0):
            flag = flags.at(table.at(records.site_number(records.on_offer(index)), NUMBER.size).number(), NUMBER.size)
            total.set(total.get() + ~flag.number())
            flag.set_number(1)

        def legal(actions: list[flow.Action]) -> Num:
            return sum((flags.at(numbers[usage(each)], NUMBER.size).number() for each in actions), code.num(0))

        always = [[each for each in decision.ask.actions if not each.head] for decision in decisions]
        pairs = zip(decisions, always, strict=True)
        return [legal([*each.ask.actions]).eq(total.get()) & legal(sure).eq(len(sure)) for each, sure in pairs]

    def _doubt(self, code: FunctionBuilder, origin: Origin, ask: flow.Ask, in_doubt: MutableNum) -> None:
        """Sets `in_doubt` unless the asked seat sees a secret now."""
        (field, key), observer = origin, self._observer(code)
        if field is None:
            in_doubt.set(in_doubt.get() | observer.ne(key.value - 1) if isinstance(key, ex.Constant) else 1)
        elif isinstance(key, ex.Constant):
            plain = code.num(key.value - (not isinstance(key.type, IntType)))
            in_doubt.set(in_doubt.get() | ~self._sees(code, field, [plain]))
        elif key == bare(ask.player):
            in_doubt.set(in_doubt.get() | ~self._sees(code, field, [observer]))
        else:
            for _, keys in each_key(code, field.axes[:1]):
                in_doubt.set(in_doubt.get() | ~self._sees(code, field, keys))
