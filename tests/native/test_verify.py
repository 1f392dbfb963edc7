"""The verifier accepts the graphs that analysis makes, and each of its checks refuses a graph that is broken for it."""

import pytest
from attrs import evolve

import rulewright
from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Fold, Local, Op, Variable
from rulewright.graph.types import BOOL, INT, CollectionType, Shape
from rulewright.graph.verify import Check, verify
from support import BUNDLED, EXAMPLES, game_of

NUMBERS = CollectionType(Shape.SET, INT)
TEXT = """
    state total: int
    state marks[1..3]: int
    state hand: set of Player seen by p1
    rank p by marks[p.index]
    always total < 1000
    rule scored(n: int):
        let score = sum(marks[i] for i in 1..3)
        return score + n
    effect roll(bonus: int):
        let die = random(1..3)
        marks[die] = total + bonus
    phase main:
        let base = total
        if base > 0: roll(base)
        ask p1:
            action take(n in 1..3):
                require n > total
                total = scored(base)
        say "done"
"""


@pytest.mark.parametrize(
    "name", [*BUNDLED, *sorted(EXAMPLES.glob("*.rules"))], ids=lambda name: getattr(name, "stem", name)
)
def test_a_game_is_sound(name):
    assert verify(rulewright.load(name).graph) == []


class Specimen:
    """A fresh graph, to be broken in place."""

    def __init__(self):
        self.graph = game_of(TEXT).graph
        self.scored, self.roll, self.main = map(self.routine, ("scored", "roll", "main"))
        self.total = self.graph.fields[0]

    def routine(self, name):
        return next(routine for routine in self.graph.routines if routine.name == name)

    def set(self, part, **changes):
        for name, value in changes.items():
            object.__setattr__(part, name, value)

    def node(self, routine, kind, skip=0):
        return [node for node in routine.nodes if isinstance(node, kind)][skip]

    def swap(self, routine, old, new):
        self.set(routine, nodes=tuple(new if node is old else node for node in routine.nodes))

    def constant(self, value, type):
        return Constant(value, type=type, span=self.main.span)

    def local(self, variable):
        return Local(variable, type=variable.type, span=self.main.span)

    @property
    def store(self):
        """`marks[die] = total + bonus`"""
        return self.node(self.roll, flow.Assign, -1)

    @property
    def ask(self):
        return self.node(self.main, flow.Ask)

    @property
    def say(self):
        return self.node(self.main, flow.Say)


def say_in_a_rule(s):
    s.set(s.scored, nodes=(evolve(s.say, next=1), flow.Return(s.constant(1, INT), span=s.say.span)))


def ask_in_an_effect(s):
    s.set(s.roll, nodes=(evolve(s.ask, actions=(), otherwise=1, scope=()), flow.Return(None, span=s.ask.span)))


def without(kind):
    def remove(s):
        node = s.node(s.roll, kind)
        s.swap(s.roll, node, flow.Pass(node.next, span=node.span))

    return remove


def assigned_on_one_path(s):
    first, branch = s.node(s.main, flow.Assign), s.node(s.main, flow.Branch)
    fork = evolve(branch, condition=s.constant(True, BOOL), then=len(s.main.nodes), otherwise=first.next)
    s.set(s.main, nodes=(fork, *s.main.nodes[1:], first))


def unbounded_local(s):
    items = Variable(len(s.main.variables), "items", CollectionType(Shape.LIST, INT))
    s.set(s.main, variables=(*s.main.variables, items))
    s.set(s.ask, scope=(items,))


FAULTS = {
    "an edge past the end": (Check.EDGES, lambda s: s.set(s.say, next=99)),
    "a negative edge": (Check.EDGES, lambda s: s.set(s.ask.actions[0], body=-1)),
    "no nodes": (Check.EDGES, lambda s: s.set(s.roll, nodes=())),
    "slots out of order": (Check.SLOTS, lambda s: s.set(s.main, variables=s.main.variables[::-1])),
    "a variable without a slot": (Check.SLOTS, lambda s: s.set(s.main, variables=s.main.variables[:-1])),
    "a late parameter": (Check.SLOTS, lambda s: s.set(s.roll, parameters=s.roll.variables[1:2])),
    "a variable assigned on one path": (Check.ASSIGNED, assigned_on_one_path),
    "a head out of order": (Check.ASSIGNED, lambda s: s.set(s.ask.actions[0], head=s.ask.actions[0].head[::-1])),
    "too wide a scope": (Check.ASSIGNED, lambda s: s.set(s.ask, scope=s.main.variables)),
    "a missing operand": (Check.ARITY, lambda s: s.set(s.store.value, operands=s.store.value.operands[:1])),
    "a missing key": (Check.ARITY, lambda s: s.set(s.store.place, keys=())),
    "a missing argument": (Check.ARITY, lambda s: s.set(s.node(s.main, flow.Call), arguments=())),
    "logic on numbers": (Check.TYPES, lambda s: s.set(s.store.value, op=Op.AND)),
    "a fold of the wrong elements": (Check.TYPES, lambda s: s.set(s.node(s.scored, flow.Assign).value, fold=Fold.ANY)),
    "a number as a condition": (Check.TYPES, lambda s: s.set(s.node(s.main, flow.Branch), condition=s.store.value)),
    "a bool put in a number": (Check.TYPES, lambda s: s.set(s.store, value=s.constant(True, BOOL))),
    "narrowing without a fit": (Check.TYPES, lambda s: s.set(s.node(s.roll, flow.Chance).source, type=NUMBERS)),
    "a key beyond its axis": (Check.KEYS, lambda s: s.set(s.store.place, keys=(s.local(s.roll.parameters[0]),))),
    "a constant of another type": (Check.VALUES, lambda s: s.set(s.store, value=s.constant("one", INT))),
    "too few initial values": (Check.VALUES, lambda s: s.set(s.store.place.field, initial=(0, 0))),
    "an unsorted set": (Check.VALUES, lambda s: s.set(s.graph.secrets[0].field, initial=(2, 1))),
    "an undeclared field": (Check.DECLARED, lambda s: s.set(s.graph, fields=s.graph.fields[1:])),
    "a say in a rule": (Check.ROLES, say_in_a_rule),
    "an ask in an effect": (Check.ROLES, ask_in_an_effect),
    "a rule called as a statement": (Check.ROLES, lambda s: s.set(s.node(s.main, flow.Call), routine=s.scored)),
    "a rule that returns nothing": (Check.ROLES, lambda s: s.set(s.node(s.scored, flow.Return), value=None)),
    "a rank that takes no player": (Check.ROLES, lambda s: s.set(s.graph, rank=(s.scored,))),
    "an effect as the first phase": (Check.ROLES, lambda s: s.set(s.graph, main=s.roll)),
    "a chance without a reveal": (Check.CHANCE, without(flow.Reveal)),
    "a reveal without a chance": (Check.CHANCE, without(flow.Chance)),
    "a caller before its callee": (Check.ORDER, lambda s: s.set(s.graph, routines=s.graph.routines[::-1])),
    "a field without a capacity": (Check.SIZES, lambda s: s.set(s.total, type=CollectionType(Shape.LIST, INT))),
    "a local without a capacity": (Check.SIZES, unbounded_local),
}


def test_the_specimen_is_sound_until_it_is_broken():
    assert verify(Specimen().graph) == []


@pytest.mark.parametrize(("check", "damage"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found(check, damage):
    specimen = Specimen()
    damage(specimen)
    assert check in {violation.check for violation in verify(specimen.graph)}


def test_every_check_has_a_fault():
    assert {check for check, _ in FAULTS.values()} == set(Check)
