"""An observation holds what its seat has seen and nothing else, and both executors write the same one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulewright
from bots.test_features import EVERY_TYPE, PLACES, SECRETS, USES, secret_game
from native.lockstep import Pair
from render.test_places import SECRET_WAYS, TRAP, rules
from rulewright.graph.tensors import tensor_plan
from rulewright.runtime.observation import observe
from rulewright.runtime.tensors import Encoder
from support import EXAMPLES, ROOT, game_of, play_at_random, played

AUCTION = """
    game "Open auction" for 3 players
    phase main:
        let high = 0
        let lead: Player? = none
        for me in Player:
            let is_raised = raise(me, high)
            if is_raised:
                high += 2
                lead = me
        ask p1:
            action bid(n in high + 1..9): high = n
        ask p2:
            action give_up: require lead or high > 0
    phase raise(me: Player, over: int) -> bool:
        ask me:
            action up: return over >= 0
            action stay: return false
"""


def parts_seen(match, seat):
    encoder = Encoder(match.game.machine)
    row = encoder.encode(match.position, seat, match.position.seat)
    return {name: row[part.cells].tolist() for name, part in encoder.parts.items() if "." in name}


def test_the_asked_player_has_the_open_bid_that_a_local_keeps():
    game = game_of(AUCTION)
    expected = {"@raise.over": [2], "@main.high": [2], "@main.lead": [1, 0, 0]}
    assert parts_seen(played(game, "up"), 2) == expected
    assert parts_seen(played(game, "stay", "up", "stay", "bid 7"), 2) == {
        "@raise.over": [0],
        "@main.high": [7],
        "@main.lead": [0, 1, 0],
    }
    assert not any(map(any, parts_seen(played(game, "up"), 3).values()))


@pytest.mark.parametrize("name", ["connect_four", "hearts", "pig", "tickets"])
def test_a_local_that_only_names_the_asked_player_has_no_part(name):
    assert not tensor_plan(rulewright.load(name).graph).locals


def pairs_that_look_alike(game, games, steps):
    """Holds that histories which a seat cannot tell apart give it one row. Gives how many there were."""
    encoder, rows, pairs = Encoder(game.machine), {}, 0
    for seed in range(games):
        match = game.start(seed)
        play_at_random(match, steps, seed)
        for seat in game.machine.seats:
            past = ""
            for point in match.history.since():
                past += repr(observe(point, seat))
                row = encoder.encode(point.position, seat, point.position.seat).tolist()
                first, earlier = rows.setdefault((seat, past), (row, point.steps))
                assert row == first, (seat, earlier, point.steps)
                pairs += earlier != point.steps
    return pairs


@settings(max_examples=30)
@given(st.sampled_from(SECRETS), st.sampled_from(USES), st.sampled_from(PLACES))
def test_no_local_gives_a_secret_away(secret, use, place):
    assert pairs_that_look_alike(secret_game(secret, use, place), 12, 5)


@pytest.mark.parametrize("main", SECRET_WAYS.values(), ids=SECRET_WAYS)
def test_nor_does_the_place(main):
    assert pairs_that_look_alike(game_of(rules(main)), 8, 3)


def test_nor_does_anything_in_the_games_that_try_the_check_for_leaks():
    games = map(rulewright.load, sorted((ROOT / "tests" / "check" / "secrets").glob("*.rules")))
    assert sum(bool(pairs_that_look_alike(game, 8, 6)) for game in games) >= 12


GAMES = {
    "every type": EVERY_TYPE,
    "auction": AUCTION,
    "look-alikes": rules(SECRET_WAYS["extra decision"]),
    "look-alikes that are shown": rules(
        "shown = random([true, false]); trap.sprung(p1)", TRAP.replace("by nobody", "by p1 if shown else nobody")
    ),
    "look-alikes by a hand": rules(
        "p1.card = random(Trap); p2.card = random(Trap); p1.card.sprung(p1); p1.card.sprung(p2);"
        " for me in Player:;     me.card.sprung(me);     me.next.card.sprung(me)",
        TRAP + "each Player has card: Trap = dud seen by self\n",
    ),
}


@pytest.mark.parametrize("name", [*GAMES, "connect_four", "mancala", "ember", "outbreak", "quilt", "masquerade"])
def test_both_executors_write_the_same_rows(name):
    path = EXAMPLES / f"{name}.rules"
    game = game_of(GAMES[name]) if name in GAMES else rulewright.load(path if path.exists() else name)
    pair = Pair(game.graph, encodes=True)
    assert all(pair.play(seed, most_steps=50) for seed in range(8 if name in GAMES else 1))
