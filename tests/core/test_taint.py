"""Where secrets flow."""

import pytest

from rulewright.graph import flow
from rulewright.graph.expressions import Local
from rulewright.graph.taint import Taint
from support import game_of

RULES = """
    state deck: list of 1..9 max 9 = [1, 2, 3] seen by nobody
    state turn: Player = p1 seen by nobody
    state shown: 0..9 = 0
    each Player has hand: set of 1..9 seen by self
    rule top = deck[1]
    rule doubled = 2 * top
    rule left = count(deck)
    effect keep(card: 1..9):
        p1.hand += card
    phase main:
        let direct = deck[1]
        let by_rule = doubled
        let size = left + count(p1.hand)
        let whose_size = count(turn.hand)
        let late = 1
        let mixed = 0
        for item in p2.hand:
            mixed = late + item
            late = direct
        let copy = 1
        if deck[1] == 2: copy = 2
        let passes = 0
        while passes < direct: passes += 1
        if deck[2] == 9: win p1
        let afterwards = 0
        afterwards = 1
        keep(direct)
        shown = size
        say "{by_rule}" to p1
        let me = turn
        ask me:
            action plain: require me == p1 and size > 0
            action pry:
                require shown > 0
                require mixed > 0
                require shown > 1
"""


@pytest.fixture(scope="module")
def taint():
    return Taint(game_of(RULES).graph)


def variable(taint, name):
    (found,) = ((routine, each) for routine in taint.graph.routines for each in routine.variables if each.name == name)
    return found


@pytest.mark.parametrize(
    ("name", "secrets"),
    [
        ("direct", {"deck"}),
        ("by_rule", {"deck"}),
        ("card", {"deck"}),
        ("item", {"hand"}),
        ("mixed", {"deck", "hand"}),
        ("copy", {"deck"}),
        ("passes", {"deck"}),
        ("afterwards", set()),
        ("size", set()),
        ("whose_size", {"turn"}),
    ],
)
def test_the_secrets_that_a_variable_depends_on(taint, name, secrets):
    routine, local = variable(taint, name)
    found = taint.secrets(routine, Local(local, type=local.type, span=routine.span))
    assert {origin.field.name for origin in found} == secrets


@pytest.mark.parametrize(
    ("name", "sinks"),
    [
        ("direct", [("acted on", flow.Branch), ("hidden", flow.Assign)]),
        ("by_rule", [("hidden", flow.Say)]),
        ("size", [("public", flow.Assign), ("acted on", flow.Assign)]),
        ("mixed", []),
    ],
)
def test_the_sinks_that_a_value_ends_in(taint, name, sinks):
    assert [(kind, type(node)) for kind, node in taint.sinks(*variable(taint, name))] == sinks


def test_a_refusal_is_tainted_from_the_first_line_that_names_a_secret(taint):
    main = taint.graph.main
    ((at, ask),) = ((at, node) for at, node in enumerate(main.nodes) if isinstance(node, flow.Ask))
    tainted = [[taint.taints_refusal(main, at, 1, line) for line in action.head] for action in ask.actions]
    assert tainted == [[False], [False, True, True]]


def test_a_calls_value_depends_on_its_own_arguments_and_on_what_the_routine_reads():
    graph = game_of("""
        each Player has card: 1..3 = 1 seen by self
        effect second(a: int, b: int) -> int: return b
        effect peek(p: Player, depth: int) -> int:
            if depth == 0: return p.card
            let deeper = peek(p, depth - 1)
            return deeper
        phase main:
            let dropped = second(p1.card, 1)
            let passed = second(1, p2.card)
            let read = peek(p1, 2)
    """).graph
    taint, main = Taint(graph), graph.main
    found = {each.name: taint.secrets(main, each.at(main.span)) for each in main.variables if each.name}
    seats = {name: [origin.key.value for origin in origins] for name, origins in found.items()}
    assert seats == {"dropped": [], "passed": [2], "read": [1]}
