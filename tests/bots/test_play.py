"""The built-in bots play every sort of game, and play it sensibly."""

import signal
from collections import Counter

import pytest

import rulewright
from rulewright import bots
from rulewright.bots import registry
from rulewright.bots.arena import Contest, play
from rulewright.bots.registry import parse_bot
from rulewright.bots.seats import Seat
from rulewright.graph.traits import cooperative
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import Status, simulator
from support import game_of, played

ENGINES = ["native", "interpreter"]


@pytest.fixture(scope="module")
def noughts():
    return rulewright.load("tic_tac_toe")


def lineup(*names):
    return [parse_bot(name) for name in names]


def wins(game, names, seat, games):
    return sum(play(game, lineup(*names), seed).results[seat].won for seed in range(games))


def test_mcts_loses_tic_tac_toe_to_no_line_of_play(noughts):
    seen, endings = set(), Counter()

    def explore(match, player):
        if (key := (player, repr(match.view(player)))) in seen:
            return
        seen.add(key)
        if match.over:
            endings["won" if player in match.winners else "lost" if match.winners else "drawn"] += 1
            return
        for move in [bots.choose(match, "mcts:3000", len(seen))] if match.asked == player else match.moves():
            (following := match.copy()).play(move)
            explore(following, player)

    explore(noughts.start(), "p1")
    explore(noughts.start(), "p2")
    assert endings.keys() == {"won", "drawn"}


@pytest.mark.parametrize("bot", ["greedy", "mcts"])
def test_a_win_is_taken(noughts, bot):
    action = noughts.start().moves()[0].split()[0]
    match = played(noughts, *(f"{action} {cell}" for cell in ("a1", "b1", "a2", "b2")))
    assert {bots.choose(match, bot, seed) for seed in range(5)} == {f"{action} a3"}


@pytest.mark.parametrize("name", ["amyitis", "pangea", "mancala"])
def test_greedy_and_mcts_beat_random(name):
    """A bot that wins half its games gets 10 of 10 once in 1,024 times, and 32 of 40 once in 10,000."""
    game = simulator(rulewright.load(name, 2).graph)
    assert wins(game, ["mcts:60", "random"], 0, 10) == 10
    assert wins(game, ["random", "greedy"], 1, 40) >= 32
    assert wins(game, ["random", "random"], 1, 40) < 32


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("name", "players"), [("pig", 3), ("goofspiel", 3), ("liars_dice", 2)])
def test_a_game_depends_on_its_seed_alone(name, players, engine):
    options = {"pig": {"target": 10}, "goofspiel": {"cards": 2}}.get(name)
    graph = rulewright.load(name, players, options).graph
    seats = lineup("mcts:10", "greedy", "random")[:players]
    used = simulator(graph, engine)
    records = [play(used, seats, seed) for seed in range(4)]
    assert play(simulator(graph, engine), seats, 3) == records[3]
    assert len({tuple(record.steps) for record in records}) > 1
    assert {record.status for record in records} == {Status.FINISHED}


def test_a_bot_leaves_the_match_and_its_future_draws_alone():
    match = rulewright.load("pig").start(5)
    twin = match.copy()
    for bot in ["random", "greedy", "mcts:20"] * 5:
        move = bots.choose(match, bot)
        assert move == bots.choose(match, bot)
        match.play(move)
        twin.play(move)
    assert match.steps == twin.steps


GAMBLE = """
    option odds: 1..9 = 5
    phase main:
        ask p1:
            action gamble:
                let roll = random(1..10)
                win p1 if roll <= odds else p2
            action toss:
                let coin = random({1: 3, 2: 3})
                win p1 if coin == 1 else p2
"""


@pytest.mark.parametrize(("odds", "best"), [(4, "toss"), (6, "gamble")])
def test_chance_is_weighed_and_not_foreseen(odds, best):
    game = game_of(GAMBLE, f"set odds = {odds}")
    assert {bots.choose(game.start(seed), "mcts:500") for seed in range(10)} == {best}


@pytest.mark.parametrize("bot", ["greedy", "mcts:3"])
def test_the_choice_does_not_depend_on_future_draws(bot):
    game = game_of(GAMBLE)
    choices = [{bots.choose(game.start(future), bot, seed) for future in range(8)} for seed in range(12)]
    assert {len(each) for each in choices} == {1}
    assert set.union(*choices) == {"gamble", "toss"}


SAFE = """
    game "Safe" for 1..3 players
    state right: count
    phase main:
        for turn in 1..4:
            ask Player[1 + turn % players]:
                action dial(n: 1..4):
                    if n == turn: right += 1
"""
ENDLESS = """
    game "Endless" for 1..3 players
    state right: count
    guide p by right
    phase main:
        for turn in 0..2000:
            ask Player[1 + turn % players]:
                action dial(n: 1..4):
                    if n == 1 + turn % 4: right += 1
        win Player if right > 1000 else nobody
"""


@pytest.mark.parametrize("players", [1, 3])
@pytest.mark.parametrize(
    "rules",
    [SAFE + "        win Player if right == 4 else nobody", SAFE + "    rank p by right", ENDLESS],
    ids=["won together", "scored together", "long"],
)
def test_players_alone_or_together_work_for_the_common_result(rules, players):
    match = game_of(rules, players=players).start(1)
    for _ in range(4):
        match.play(bots.choose(match, "mcts:400"))
    assert match.value("right") == 4


def test_rivals_are_not_taken_for_partners(noughts):
    assert not cooperative(noughts.graph)
    assert not cooperative(game_of("each Player has n: count\nrank p by p.n").graph)
    truce = "phase main:\n    ask p1:\n        action truce: win Player\n        action fight\n"
    assert cooperative(game_of(truce).graph)
    assert not cooperative(game_of(truce + "each Player has n: count\nrank p by p.n").graph)


@pytest.mark.parametrize("engine", ENGINES)
def test_failed_and_endless_games_are_recorded(engine):
    failing = game_of("state n: count\nphase main:\n    ask p1:\n        action go\n    n = random({1})\n    n -= 2")
    game = simulator(failing.graph, engine)
    status, steps, error, *_ = play(game, lineup("greedy", "mcts"), 1)
    assert (status, list(map(game.codebook.text, steps)), error.moves) == (Status.ERROR, ["go", "1"], ["go", "1"])
    endless = game_of("phase main:\n    repeat:\n        ask p1:\n            action go(n: 1..2)")
    status, steps, *_ = play(simulator(endless.graph, engine), lineup("mcts:2", "random"), 1, limit=3)
    assert (status, len(steps)) == (Status.UNFINISHED, 3)


def test_a_hint_ranks_the_moves():
    advice = Seat("mcts:50000").advise(game_of(GAMBLE, "set odds = 8").start().history, 1)
    assert [(each.move, each.value) for each in advice] == [("gamble", 0.8), ("toss", 0.5)]
    assert sum(each.effort for each in advice) == pytest.approx(1)


def test_a_bot_plays_on_from_an_edit():
    rules = "state lucky: 1..5 = 1\nphase main:\n    ask p2:\n        action wait\n    ask p1:\n"
    match = game_of(rules + "        action name(n: 1..5): win p1 if n == lucky else p2").start(1)
    match.edit("lucky = 4")
    match.play("wait")
    said = []
    assert Seat("mcts", said.append).advise(match.history, 1)[0].move == "name 4"
    assert len(said) == 1


def test_greedy_does_not_dither_for_ever():
    rules = """
        each Player has comfort: int
        guide p by p.comfort
        phase main:
            repeat:
                ask p1:
                    action rest
                    action toil: p1.comfort -= 1
                if p1.comfort < -2: win p1
    """
    assert play(simulator(game_of(rules).graph), lineup("greedy", "random"), 1, 500).status == Status.FINISHED


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("action", ["action", "secret action"])
def test_greedy_sees_what_its_move_does_in_every_seat_of_an_ask_each(action, engine):
    rules = f"""
        each Player has points: int
        rank p by p.points
        phase main:
            repeat 3:
                ask each me in Player:
                    {action} take(n: 1..9): me.points += n
    """
    game = simulator(game_of(rules, players=3).graph, engine)
    record = play(game, lineup("greedy", "greedy", "greedy"), 1)
    assert list(map(game.codebook.text, record.steps)) == ["take 9"] * 9


def test_a_search_goes_on_when_its_tree_is_full(noughts, monkeypatch):
    monkeypatch.setattr(registry, "TREE_BYTES", 400)
    advice = Seat("mcts:6000").advise(noughts.start().history, 1)
    assert (len(advice), advice[0].move.split()[1]) == (9, "b2")


SOLO = """
    game "Solo" for 1..2 players
    state turns: count
    rank p by turns
    phase main:
        repeat 12:
            ask p1:
                action finish: win Player
                action dawdle(n: 1..20): turns += 1
        win nobody
"""


@pytest.mark.parametrize("players", [1, 2])
def test_greedy_takes_a_win_that_is_offered_to_one_side(players):
    assert {bots.choose(game_of(SOLO, players=players).start(1), "greedy", seed) for seed in range(5)} == {"finish"}


PARTNERS = """
    game "Partners" for 4 players
    each Player has points: int
    rule partner(p: Player) = p.next.next
    {ranking}
    phase main:
        p3.points = 5
        ask p1:
            action help: p3.points += 3
            action hinder: p3.points -= 3
            action hoard: p1.points += 1
        for p in Player: p.points += random(1..20)
        {ending}
"""


@pytest.mark.parametrize("bot", ["greedy", "mcts:3000"])
@pytest.mark.parametrize(
    ("ranking", "ending"),
    [
        ("rank p by p.points + partner(p).points\n    team p by p.index % 2", "end"),
        ("rank p by p.points", "win {p1, p3} if p1.points + p3.points > p2.points + p4.points else {p2, p4}"),
    ],
    ids=["a team line", "a shared win"],
)
def test_a_partner_is_no_rival(bot, ranking, ending):
    game = game_of(PARTNERS.format(ranking=ranking, ending=ending))
    assert {bots.choose(game.start(1), bot, seed) for seed in range(4)} == {"help"}


def test_a_game_that_native_code_gives_up_is_played_by_the_interpreter():
    rules = """
        state sizes: list of count max 3
        rank p by sum(sizes) * (1 if p == p1 else -1)
        phase main:
            ask p1:
                action small(way: 1..100): sizes += 1  # So many that trial games seldom meet the slow step.
                action large: sizes += count([n for n in 1..70000 by -n])
    """
    game = simulator(game_of(rules).graph)
    with pytest.raises(GaveUp):
        Contest(game, lineup("greedy", "greedy"), 1).play(10)
    assert play(game, lineup("greedy", "greedy"), 1).results[0].score == 70_000
    assert bots.choose(game_of(rules).start(1), "greedy") == "large"


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupt_stops_a_search_and_leaves_the_seat_usable():
    match, seat = rulewright.load("othello").start(1), Seat("mcts:1000000")
    bots.choose(match, "mcts:10")
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            seat.advise(match.history, 1)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    while len(match.steps) < 57:
        match.play(match.moves()[0])
    assert seat.advise(match.history, 1)[0].move in match.moves()
