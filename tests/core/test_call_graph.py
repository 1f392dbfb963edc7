"""What the call graph says that code may do, and the traits of a game."""

import sys

import pytest
from attrs import evolve

from rulewright.graph import call_graph, flow, traits
from rulewright.graph.call_graph import summary
from support import game_of

RULES = """
    state a: 0..9 = 0
    state b: 0..9 = 0
    rule plain = a + 1
    rule outer = plain + b
    effect bump:
        b = a
    effect counted:
        repeat 3:
            bump()
    effect endless:
        while a > 0:
            a -= 1
    phase main:
        counted()
        endless()
        ask p1:
            action wait:
                require outer > 0
"""


@pytest.fixture(scope="module")
def routines():
    return {routine.name: routine for routine in game_of(RULES).graph.routines}


def described(code):
    does = summary(code)
    flags = [name for name in ("takes_steps", "loops", "may_never_end") if getattr(does, name)]
    return *("".join(sorted(field.name for field in fields)) for fields in (does.reads, does.writes)), *flags


def calling(routine, *callees):
    """Puts calls at the end of a routine. No rules file can make a circle, so the tests tie their own."""
    calls = tuple(flow.Call(callee, (), 0, (), span=routine.span) for callee in callees)
    object.__setattr__(routine, "nodes", routine.nodes + calls)
    return routine


def test_a_summary_takes_in_all_that_is_called(routines):
    assert described(routines["plain"]) == ("a", "")
    assert described(routines["outer"]) == described(routines["outer"].formula) == ("ab", "")
    assert described(routines["counted"]) == ("ab", "b", "loops")
    assert described(routines["endless"]) == described(routines["main"].nodes[1])
    assert described(routines["endless"]) == ("a", "a", "loops", "may_never_end")
    assert described(routines["main"]) == ("ab", "ab", "takes_steps", "loops", "may_never_end")


@pytest.mark.parametrize("asked_first", range(3))
def test_routines_in_a_circle_share_one_summary(routines, asked_first):
    circle = [evolve(routines[name]) for name in ("plain", "bump", "plain")]
    for at, routine in enumerate(circle):
        calling(routine, circle[at - 1])
    summary(circle[asked_first])
    assert {described(routine) for routine in circle} == {("ab", "b", "loops", "may_never_end")}
    assert call_graph.reachable([circle[2]]) == circle


def test_a_chain_of_calls_may_be_deeper_than_pythons_stack(routines):
    chain = [routines["bump"]]
    for _ in range(sys.getrecursionlimit()):
        chain.append(calling(evolve(routines["plain"]), chain[-1]))
    assert described(chain[-1]) == ("ab", "b")
    assert call_graph.reachable([chain[-1]]) == chain


def test_nodes_are_listed_from_the_entry_onward(routines):
    nodes = routines["endless"].nodes
    order = [type(nodes[at]) for at in call_graph.reachable_nodes(routines["endless"])]
    assert order == [flow.Branch, flow.Pass, flow.Assign, flow.Return]


@pytest.mark.parametrize(
    ("body", "secrets", "state"),
    [('say "hello"', False, False), ('say "psst" to p1', True, False), ("ask p1: secret action nod", True, True)],
)
def test_only_what_can_be_played_is_a_secret(body, secrets, state):
    aside = "phase aside:\n    " + body.replace(": ", ":\n        ")
    graph = game_of(f"{aside}\nphase main:\n    aside()\n").graph
    assert (traits.has_secrets(graph), traits.hides_state(graph)) == (secrets, state)
    assert not traits.has_secrets(game_of(aside).graph)
