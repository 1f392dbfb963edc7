"""Code that tallies, while a game is reviewed, what was on offer, what was taken, and where scores changed."""

from __future__ import annotations

from collections.abc import Callable

from attrs import evolve

from rulewright.graph import flow
from rulewright.graph.types import Kind, kind_named
from rulewright.native.control import FULL_FUEL, Control
from rulewright.native.formats import NUMBER, Scalar
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.values.collection import as_number


def _among_topics(code: FunctionBuilder, kind: Kind, member: Num) -> Num:
    """How far a member's topic comes after its kind's first. The pieces of a card share one."""
    if not kind.cards:
        return member
    order = {card: at for at, card in enumerate(dict.fromkeys(kind.cards.members))}
    format = Scalar.compact(0, len(order))
    table = code.table(b"".join(format.pack(order[card]) for card in kind.cards.members))
    return table.at(member, format.size).number(format)


def after_assignment(program: Program, code: FunctionBuilder, node: tuple[flow.Routine, int]) -> None:
    if not program.layout.games_only and (source := program.codebook.scoring.get(node)):
        with code.when(code.control(Control.REVIEWING).number(), rarely=True):
            account(program, code, program.codebook.sources.index(source))


def at_end(program: Program, code: FunctionBuilder) -> None:
    """Notes the terms of each score, in a game that is being reviewed."""
    if program.graph.terms and not program.layout.games_only:
        with code.when(code.control(Control.REVIEWING).number(), rarely=True):
            code.call(program.helper("terms", _write_terms))


def _write_terms(program: Program) -> Function:
    code, terms = FunctionBuilder(program.module), program.graph.terms
    for seat in code.count(0, program.graph.players):
        for number, term in enumerate(terms):
            code.control(Control.FUEL).set_number(FULL_FUEL)
            gain = code.work.at(program.layout.gains).at(seat * len(terms) + number, NUMBER.size)
            gain.set_number(as_number(Scope(program, code).apply(term, [seat])))
    return evolve(code.finish(attributes="noinline cold"), cost=0)


def account(program: Program, code: FunctionBuilder, source: int) -> None:
    """Puts the changes in the scores down to a source, or to none if it is negative."""
    argument = code.scratch(NUMBER.size)
    argument.set_number(source)
    code.call(program.helper("account", _write_account), argument)


def _write_score(program: Program) -> Function:
    code = FunctionBuilder(program.module, 2)
    seat = code.pointers[1].number().known(0, program.graph.players - 1)
    code.pointers[0].set_number(as_number(Scope(program, code).apply(program.graph.rank[0], [seat])))
    return code.finish()


def _write_account(program: Program) -> Function:
    """Writes the function for `account`. A score that fails halfway through an action stays as it was."""
    code, layout = FunctionBuilder(program.module, 1), program.layout
    source, fuel = code.pointers[0].number(), code.control(Control.FUEL).number()
    score, argument = code.scratch(NUMBER.size), code.scratch(NUMBER.size)
    function = evolve(_write_score(program), cost=0, can_fail=False)
    for seat in code.count(0, program.graph.players):
        failed, last = code.label(), code.work.at(layout.scores).at(seat, NUMBER.size)
        code.control(Control.FUEL).set_number(FULL_FUEL)
        argument.set_number(seat)
        code.call(function, score, argument, stopped=failed)
        with code.when(source >= 0):
            gain = code.work.at(layout.gains).at(seat * len(program.codebook.sources) + source, NUMBER.size)
            gain.add(score.number() - last.number())
        last.set_number(score.number())
        code.place(failed)
    code.control(Control.FUEL).set_number(fuel)
    return evolve(code.finish(attributes="noinline cold"), cost=0)


def tally_topics(program: Program, code: FunctionBuilder, seat: Num) -> None:
    """Counts the topics of the steps on offer, and of the chosen one."""
    layout, records = program.layout, Records(code, program.layout)
    mention, row = _write_mention(program), seat * len(program.codebook.topics)
    code.work.at(layout.marks).add(1)
    for index in code.count(0, records.offered()):
        code.call(mention, records.on_offer(index), code.work.at(layout.offered).at(row, NUMBER.size))
    code.work.at(layout.marks).add(1)
    code.call(mention, records.chosen, code.work.at(layout.taken).at(row, NUMBER.size))


def list_topics(program: Program, code: FunctionBuilder) -> None:
    """Lists the topics of the chosen move."""
    listed = code.work.at(program.layout.topics)
    listed.set_number(0)
    code.work.at(program.layout.marks).add(1)

    def mention(topic: Num, is_new: Num) -> None:
        with code.when(is_new):
            listed.at(listed.add(1), NUMBER.size).set_number(topic)

    _each_topic(program, Records(code, program.layout).chosen, mention)


def _write_mention(program: Program) -> Function:
    """Writes a function that adds a move's topics to a row of counts, each once for each mark."""
    code = FunctionBuilder(program.module, 2)
    record, counts = code.pointers
    _each_topic(program, record, lambda topic, is_new: counts.at(topic, NUMBER.size).add(is_new))
    return code.finish(attributes="noinline")


def _each_topic(program: Program, record: Address, use: Callable[[Num, Num], object]) -> None:
    """Writes `use` for each topic of a move, and whether it is the first time since the last mark."""
    code, codebook = record.code, program.codebook
    records, marks = Records(code, program.layout), code.work.at(program.layout.marks)

    def mention(topic: Num) -> None:
        last = marks.at(topic + 1, NUMBER.size)
        use(topic, last.number().ne(marks.number()))
        last.set_number(marks.number())

    for number in code.cases(records.site_number(record), [site.number for site in codebook.sites if site.action]):
        site = codebook.sites[number]
        mention(code.num(codebook.topic_of(site)))
        for parameter, value in zip(site.parameters, records.values(record, site), strict=True):
            if (kind := kind_named(parameter.variable.type)) and kind.members:
                for member, _ in [(value, 1)] if isinstance(value, Num) else value.entries():
                    with code.when(as_number(member) >= 0):
                        mention(_among_topics(code, kind, as_number(member)) + codebook.topic_of(site, kind))
