"""Rules, effects and phases that call themselves do the same on both executors, up to their limits and past them."""

import threading

import pytest

from native.lockstep import Pair, outcome
from rulewright.graph import call_graph
from rulewright.graph.verify import Check, verify
from rulewright.interpreter.closures import Meter
from rulewright.native.lower import recursion
from rulewright.runtime.model import GaveUp
from support import game_of, played

NESTED = """
game "Nested" for 2 players
kind City: a, b, c, d
kind Route:
    | name | ends   | length |
    | ab   | {a, b} | 1      |
    | bc   | {b, c} | 2      |
    | ca   | {c, a} | 4      |
    | cd   | {c, d} | 8      |
state total: int
state pile: bag of City = {a: 9, b: 9, c: 9}
each Player has owned: set of Route = Route
rule routes_at(here: City) = {r for r in Route if here in r.ends}
rule far_end(r: Route, here: City) = first(r.ends - here) or here
rule trail(here: City, left: set of Route) -> int = max(
    r.length + trail(far_end(r, here), left - r) for r in routes_at(here) & left
) or 0
rule sorted_up(items: list of int) -> list of int:
    if count(items) < 2: return items
    let low = sorted_up([n for n in items[2..count(items)] if n < items[1]])
    let high = sorted_up([n for n in items[2..count(items)] if n >= items[1]])
    return low + items[1] + high
rule even(n: int) -> bool = n == 0 or odd(n - 1)
rule odd(n: int) -> bool = n != 0 and even(n - 1)
effect chain(depth: int):
    let city = draw(pile)
    if city != a and depth < 3: chain(depth + 1)
    pile += city
    total += city.index * depth
phase turn(me: Player, trace: list of int):
    for n in sorted_up(trace)[1..2]:
        ask me:
            action deeper(k in 1..n + 1):
                require count(trace) < 5
                reply(me.next, trace + k * 3 % 7)
                total += k * n + sorted_up(trace)[count(trace)]
            action swap(r in me.owned):
                me.owned -= r
                me.next.owned += r
            action roll:
                require even(n)
                chain(1)
            action back: return
phase reply(me: Player, trace: list of int):
    turn(me, trace)
    total += count(trace)
phase main:
    for me in Player: turn(me, [4, 2])
rank p by max(trail(city, p.owned) for city in City) or 0
"""

LIMITS = """
game "Limits" for 1 player
state total: int
rule depth(n: int) -> int = total if n == 1 else depth(n - 1) + 1
rule ping(n: int) -> int = total if n == 1 else sum(pong(k) for k in [n - 1])
rule pong(n: int) -> int = max(pang(k) for k in [n] if k > total) or 0
rule pang(n: int) -> int:
    for k in [n]: return sum(ping(j) + 1 for j in [k])
    return 0
rule doubling(n: int) -> int = total if n == 0 else doubling(n - 1) + doubling(n - 1)
effect down(n: int):
    total += 1
    if n > 1: down(n - 1)
effect fan(n: int):
    if n > 0:
        fan(n - 1)
        fan(n - 1)
phase main:
    ask p1:
        action depth(n: 100..101): total = depth(n)
        action ping(n: 100..101): total = ping(n)
        action down(n: 32..33): down(n)
        action doubling: total = doubling(total + 60)
        action fan: fan(30)
        action again: main()
"""


@pytest.fixture(scope="module")
def limits():
    return Pair(game_of(LIMITS).graph)


def after(pair, *moves):
    """The total after some moves, or the problem, on which the executors agree."""
    if not (states := pair.after(moves)):
        return pair.theirs.after(moves).error.problem
    pair.compare(*states)
    return pair.ours.fields(states[0])["total"]


def test_recursion_gives_the_values_that_it_should():
    match = game_of(NESTED).start()
    assert [match.value(f"trail({city}, p1.owned)") for city in "abd"] == [12, 13, 15]
    assert match.value("sorted_up([3, 1, 2, 1])") == [1, 1, 2, 3]
    assert (match.value("even(9)"), match.value("odd(9)")) == (False, True)


def test_each_call_keeps_its_own_locals_across_steps():
    game = game_of(NESTED)
    assert verify(game.graph) == []
    match = played(game, "deeper 2", "deeper 1", "back", "back")
    assert match.value("total") == 4 + (1 * 2 + 6) + 3 + (2 * 2 + 4)
    pair = Pair(game.graph)
    for seed in range(12):
        pair.play(seed, most_steps=60)
        assert pair.replay(seed, limit=200).error is None


@pytest.mark.parametrize(("move", "total"), [("depth 100", 99), ("ping 100", 99), ("down 32", 32)])
def test_the_limits_can_be_reached(limits, move, total):
    assert after(limits, move) == total


@pytest.mark.parametrize(
    "moves", [["depth 101"], ["ping 101"], ["down 33"], ["again"] * 32], ids=lambda moves: moves[0]
)
def test_one_call_more_is_an_error_that_leaves_no_trace(limits, moves):
    problem = after(limits, *moves)
    assert problem.code == "too-many-calls"
    assert ("100 calls" if "101" in moves[0] else "32 calls") in problem.message
    assert after(limits, *["again"] * 31, "ping 100") == 99


@pytest.mark.parametrize("name", ["doubling", "fan"])
def test_calls_that_multiply_run_out_of_work(limits, name, monkeypatch):
    with pytest.raises(GaveUp):
        limits.ours.after([name])
    monkeypatch.setattr(Meter.__init__, "__defaults__", (100_000, "in one step"))
    error = outcome(played, game_of(LIMITS), name)
    assert error.problem.code == "too-much-work"
    assert f"`{name}` calls itself" in error.problem.hint


def test_the_deepest_calls_fit_the_stack_of_a_small_thread(limits):
    found, usual = [], threading.stack_size(1 << 19)
    try:
        thread = threading.Thread(target=lambda: found.append(after(limits, *["again"] * 31, "ping 100")))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert found == [99]


def test_native_code_hands_over_before_the_stack_runs_out(monkeypatch, tmp_path):
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(recursion, "_MAX_MACHINE_STACK", 1024)
    pair = Pair(game_of(LIMITS).graph)
    with pytest.raises(GaveUp):
        pair.ours.after(["ping 100"])
    assert pair.theirs.fields(pair.theirs.after(["ping 100"]))["total"] == 99


def test_calls_of_a_routine_that_is_not_counted_are_free():
    graph = game_of("""
        state total: int
        phase choose(n: int): version(n, 1)
        phase version(n: int, tries: int): base(n)
        phase base(n: int):
            total += 1
            if n > 1: choose(n - 1)
            ask p1: action wait
            total += n
        phase main:
            ask p1: action go(n: 32..33): version(n, 1)
    """).graph
    routines = {routine.name: routine for routine in graph.routines}
    assert {each.name for each in call_graph.circle(routines["base"])} == {"choose", "version", "base"}
    for name in ("version", "base"):
        object.__setattr__(routines[name], "counted", False)
    assert verify(graph) == []
    assert after(Pair(graph), "go 33", *["wait"] * 33) == 33 + sum(range(34))
    object.__setattr__(routines["choose"], "counted", False)
    assert {violation.check for violation in verify(graph)} == {Check.ORDER}


def test_in_the_original_a_name_means_the_newest_definition():
    base = "rule size(n: int) -> int = 0 if n == 0 else size(n - 1) + 1"
    match = game_of(base, "replace rule size(n: int) = size(n) + 10").start()
    assert match.value("size(99)") == 99 + 1000
