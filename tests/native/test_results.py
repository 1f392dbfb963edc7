"""Effects, phases and abilities that give a value, and sums of bags: their meaning, on both executors."""

import json

import jsonschema
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.graph.export import graph_to_json
from rulewright.graph.printer import graph_to_text
from rulewright.graph.verify import verify
from support import ROOT, game_of, played

DUEL = """
    kind Card: bolt, bear, wall
    state log: list of int max 40
    state total: int
    state who: Player = p1
    each Player has
        coins: int
        hand: bag of Card = {bolt: 2}
    phase window(me: Player) -> bool:
        repeat:
            ask me:
                action counter:
                    pay bolt from me.hand
                    let countered = window(me.next)
                    return not countered
                action think
                action pass: return false
    effect tip(me: Player) -> int:
        me.coins += 10
        who = me.next
        return 1
    effect loot(n: int) -> bag of Card:
        let found: bag of Card = {}
        repeat n: found += random(Card)
        return found
    phase order(me: Player) -> list of Card:
        ask me:
            action put(top: Card): return starting(top)
    phase Card.strike(me: Player) -> 0..9: return self.index
    Card bear:
        strike:
            ask me:
                action hard:
                    let usual = strike(me)
                    return usual + 5
                action soft: return 0
    phase main:
        let stopped = window(p2)
        log += 1 if stopped else 0
        who.coins += tip(p1)
        tip(p2)
        p1.hand += loot(2)
        let cards = order(p1)
        for card in cards: log += card.strike(p1)
"""
REST = ("wall", "wall", "put bear", "hard")


def agreeing(*texts):
    game = game_of(*texts)
    assert verify(game.graph) == []
    pair = Pair(game.graph)
    for seed in range(6):
        pair.play(seed, most_steps=60)
        pair.replay(seed, limit=60)
    return game


@pytest.fixture(scope="module")
def duel():
    return agreeing(DUEL)


@pytest.mark.parametrize("counters", range(4))
def test_each_call_of_a_recursion_gives_its_own_value(duel, counters):
    assert played(duel, *["counter"] * counters, "think", "pass").value("log") == [counters % 2]


def test_the_call_runs_before_the_place_is_found_or_read(duel):
    assert played(duel, "pass").value("[p1.coins, p2.coins]") == [10, 11]


def test_collections_and_abilities_are_handed_over(duel):
    match = played(duel, "pass", *REST)
    assert match.value("log") == [0, 7, 3, 1] and match.value("p1.hand") == {"bolt": 2, "wall": 2}


def test_a_save_within_a_call_goes_on_and_all_json_fits_its_schema(duel, tmp_path):
    played(duel, "counter", "think").save(tmp_path / "save.json")
    match = rulewright.resume(tmp_path / "save.json")
    jsonschema.validate(match.state(), duel.state_schema())
    match.play("pass")
    assert match.value("log") == [1]
    jsonschema.validate(graph_to_json(duel.graph), json.loads((ROOT / "schemas/graph.schema.json").read_text()))
    assert "phase window(%me.0: Player) -> bool:" in graph_to_text(duel.graph)
    assert " = call window(" in graph_to_text(duel.graph)


HOOKS = """
    before tip:
        if me == p2: return 7
    after tip:
        log += 100 + me.coins
        me.coins = 0
        return
    after order:
        ask me:
            action keep
            action swap: return [wall]
    after window.pass:
        if total == 0:
            total = 1
            continue
    after window.think: return true
    after Card.strike:
        if self == bolt: return 9
    replace effect loot(n: int):
        let found = loot(n - 1)
        return found * 3
"""


def test_hooks_run_before_the_value_is_handed_over_and_may_change_it():
    game = agreeing(DUEL, HOOKS)
    match = played(game, "pass", "pass", "wall", "put bear", "keep", "soft")
    assert match.value("log") == [0, 110, 101, 0, 3, 9] and match.value("p1.hand") == {"bolt": 2, "wall": 3}
    assert played(game, "think", "wall", "put bear", "swap").value("log") == [1, 110, 101, 3]


def test_the_value_is_worked_out_at_the_return():
    text = "state n: int = 1\neffect read -> int: return n\nphase main: n = read()"
    assert game_of(text, "after read: n = 5").start().value("n") == 1


def test_a_variant_reaches_the_actions_of_a_definition_that_is_called_for_its_value():
    game = game_of(
        DUEL,
        "replace phase order(me: Player) -> list of Card:\n    let cards = order(me)\n    return reversed(cards)",
        "action none_at_all beside order.put: return []",
    )
    assert played(game, "pass", "wall", "wall", "none_at_all").value("log") == [0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("effect f -> int:\n    if n > 0: return 1\nphase main: n = f()", "effect `f`"),
        ("phase f -> int: n = 1\nphase main: f()", "phase `f`"),
        ("effect Player.f -> int\nPlayer p1: f: return 1\nphase main:\n    for p in Player: n += p.f()", "`Player.f`"),
    ],
)
def test_reaching_the_end_is_an_error_while_playing(text, name):
    game = game_of("state n: int\n" + text)
    with pytest.raises(rulewright.PlayError, match=f"{name} reached its end without a `return`"):
        game.start()
    assert Pair(game.graph).after() is None


def test_a_value_outside_the_type_is_an_error_at_its_return():
    with pytest.raises(rulewright.PlayError) as raised:
        game_of("state n: int = 7\neffect f -> 1..6:\n    return n\nphase main: f()").start()
    assert raised.value.problem.span.text == "return n"


def test_an_effect_that_gives_a_value_hides_a_built_in_function():
    text = "state n: int\neffect draw(k: int) -> int: return k + 1\neffect count(k: int): n += k\n"
    assert game_of(text + "phase main:\n    n = draw(1)\n    n += count(Player)").start().value("n") == 4


def test_a_let_of_a_call_ends_an_actions_head():
    text = "state n: int\neffect f -> int:\n    n += 1\n    return n\nphase main:\n    ask p1:\n"
    game = game_of(text + "        action go:\n            let x = f()\n            n = 10 * x")
    assert game.start().value("n") == 0 and played(game, "go").value("n") == 10


@pytest.mark.parametrize("goods", [2, 70, 1100])
def test_the_sum_of_bags_is_a_bag(goods):
    game = agreeing(f"""
        kind Good: every (n: 1..{goods})
        state all_held: bag of Good
        state nothing: bag of Good
        state kinds: bag of Good
        each Player has goods: bag of Good = {{good_1: self.index, good_2: 1000000}}
        phase main:
            repeat 2:
                ask p1:
                    action take(good in {{good_1, good_2}}): p1.goods += good
                all_held = sum(p.goods for p in Player)
                nothing = sum(p.goods for p in Player if p.goods[good_1] > 9)
                kinds = sum(set(p.goods) for p in Player) + sum({{good_1, good_1}} for p in Player)
    """)
    match = played(game, "take good_1")
    assert match.value("all_held") == {"good_1": 4, "good_2": 2000000}
    assert match.value("nothing") == {} and match.value("kinds") == {"good_1": 6, "good_2": 2}


def test_a_sum_of_bags_may_overflow():
    game = game_of("state b: bag of Player = {p1: 2000000000}\nphase main: b = sum(b for p in Player)")
    with pytest.raises(rulewright.PlayError, match="a bag cannot hold more than"):
        game.start()
    assert Pair(game.graph).after() is None
