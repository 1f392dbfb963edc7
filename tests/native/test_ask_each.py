"""`ask each`: everyone chooses in the same position and in secret, on both executors."""

import jsonschema
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.graph import traits
from rulewright.graph.schemas import state_schema
from rulewright.graph.verify import verify
from rulewright.runtime.observation import observe
from support import game_of, played, problems_of

MARKET = """
game "Market" for 3 players
kind Good: clay, wood
state bank: int = 5
state trail: list of int max 99
each Player has
    coins: count = self.index
    goods: bag of Good = {clay: 2, wood: 1}
    bid: count seen by self
phase main:
    repeat 3:
        ask each me in reversed(Player) if me.coins < 9:
            action sell(lot in picks(me.goods, 1..2), to: Player?):
                require me.coins > 1 else "{me} is too poor"
                let before = bank
                pay lot from me.goods
                pay count(lot) from bank
                trail += 100 * me.index + 10 * before + bank
                if to: to.coins += 1
                bank += count(lot)
            secret action bid(n in 1..me.coins - 1):
                me.bid = n
                me.next.coins = 0
            action gamble:
                require me.coins == 3
                let die = random(1..2)
                ask me.next:
                    action stop: win me
                    action shrug: trail += die
            otherwise: trail += -me.index - 10 * count(trail)
"""


@pytest.fixture(scope="module")
def market():
    return game_of(MARKET)


def told(match, seat):
    return [event.text for point in match.history.since()[1:] for event in observe(point, seat).events]


def noticed(executor, moves):
    """What a bot in the first seat gets of each move."""
    state, found = executor.after(), []
    for move in moves:
        state.play_watched(executor.kernels.step(executor.code(state, move)))
        first, *_ = seats = list(map(state.noticed, range(3)))
        found.append((first.seen, [each.announced for each in seats], (first.heard, state.view(0))))
    return found


def test_heads_see_the_old_position_and_all_pay_before_any_body(market):
    match = played(market, "sell clay+wood p1", "sell wood none")
    assert match.value("trail") == [352, 254, -21]
    assert match.value("[p.coins for p in Player]") == [2, 2, 3]
    assert match.value("p3.goods") == {"clay": 1}


def test_an_earlier_body_does_not_undo_a_move_that_was_legal(market):
    match = played(market, "sell wood p2", "bid 1")
    assert match.value("[p2.bid, p2.coins, p3.coins]") == [1, 3, 0]


def test_moves_are_announced_when_the_last_has_chosen_but_for_secret_ones(market):
    assert traits.hides_steps(market.graph)
    match = played(market, "sell clay+wood none")
    assert (told(match, 1), told(match, 3)) == ([None], ["sell clay+wood none"])
    assert observe(match.history, 2) == observe(played(market, "gamble").history, 2)
    match.play("bid 1")
    assert told(match, 1) == [None, None, "p3 chose: sell clay+wood none"]


def test_a_body_may_use_chance_ask_again_and_end_the_game_at_once(market):
    match = played(market, "gamble", "bid 1", "2")
    assert (match.moves(), match.value("p2.bid")) == (["stop", "shrug"], 0)
    match.play("stop")
    assert (match.over, match.value("p2.bid"), match.value("winners")) == (True, 0, ["p3"])


def test_those_who_have_yet_to_choose_can_be_asked_about_in_any_order(market):
    history = played(market).history
    assert (history.position.at_ask_each, list(history.decisions())) == (True, [3, 2])
    assert history.moves(2) == history.play("gamble").moves() != history.moves(3) == history.moves()
    assert (history.why_not("bid 1", 2), history.why_not("gamble", 2)) == (None, "it requires `me.coins == 3`")
    assert (history.moves(1), history.why_not("gamble", 1)) == ([], "p1 has nothing to choose now")
    assert list(history.play("gamble").decisions()) == [2]
    within = history.replay(["gamble", "bid 1", "1"])
    assert (within.position.at_ask_each, list(within.decisions())) == (False, [1])


def test_both_executors_agree_and_hide_the_same(market):
    assert verify(market.graph) == []
    pair = Pair(market.graph)
    for seed in range(8):
        pair.play(seed, retries=5)
        pair.replay(seed)
    for executor in (pair.ours, pair.theirs):
        one, other = (noticed(executor, [move, "bid 1"]) for move in ("sell clay none", "sell wood none"))
        assert one[0] == other[0] and one[1] != other[1]
        assert [(seen, announced) for seen, announced, _ in one] == [
            (False, [False] * 3),
            (False, [False, False, True]),
        ]


def test_a_position_between_choices_fits_its_schema(market):
    jsonschema.validate(played(market, "sell clay+wood p1").state(), state_schema(market.graph))


@pytest.mark.parametrize(
    ("players", "code"), [("[p1, p2, p1]", "asked-twice"), ("{p1: 2}", "asked-twice"), ("Player", "cannot-pay")]
)
def test_errors_while_playing(players, code):
    game = game_of(f"""
        state bank: int = 3
        phase main:
            ask p1: action begin
            ask each me in {players}:
                action borrow: pay 2 from bank
    """)
    pair, moves = Pair(game.graph), ["begin", "borrow", "borrow"]
    assert (pair.after(moves), pair.theirs.after(moves).error.problem.code) == (None, code)


@pytest.mark.parametrize("players", ["nobody", "[]", "Player if false", "Player"])
def test_with_nobody_to_ask_nothing_happens(players):
    assert game_of(f"phase main:\n  ask each me in {players}:\n    action never: require false").start().over


def test_each_is_still_a_name():
    match = game_of("phase main:\n  for each in Player:\n    ask each: action a\n    ask each.next: action b").start()
    match.play("a")
    assert match.value("asked") == "p2"


@pytest.mark.parametrize("hook", ["", 'after main.go: say "done"'])
@pytest.mark.parametrize("word", ["break", "continue", "return"])
def test_no_jump_passes_it(word, hook):
    text = (
        f"phase main:\n  repeat:\n    ask each me in Player:\n      action go:\n        repeat: break\n        {word}"
    )
    [problem] = problems_of(text, hook)
    assert (problem.code, problem.span.text, problem.span.line) == ("misplaced", word, 7)


def test_variants_add_replace_and_hook_its_actions(market):
    variant = """
        action rest beside main.bid: trail += me.index
        replace action main.gamble: trail += 7
        before main.rest: pay 1 from me.coins
        after main.rest: trail += sum(p.coins for p in Player)
    """
    assert played(game_of(MARKET, variant), "rest", "gamble", "rest").value("trail") == [3, 4, 7, 1, 4]


def test_a_mistake_in_the_players_hides_none_in_the_actions():
    problems = problems_of("phase main:\n  ask each me in p1:\n    action go: me.coin = 1")
    assert [problem.code for problem in problems] == ["wrong-type", "unknown-name"]
    with pytest.raises(rulewright.RulesError, match="an effect cannot ask"):
        game_of("effect all_choose:\n  ask each me in Player: action go")


def test_a_body_sees_what_is_left_of_a_local_that_its_head_paid_from():
    game = game_of("""
        state left: list of int max 2
        phase main:
            ask each me in Player:
                action go:
                    let purse = 5 * me.index
                    pay 2 from purse
                    left += purse
    """)
    assert played(game, "go", "go").value("left") == [3, 8]
