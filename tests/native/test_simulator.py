"""What a simulator and its states promise, on both executors."""

import signal

import numpy as np
import pytest

import rulewright
from native.stepping import Stepper
from rulewright.graph.points import ScoreSource
from rulewright.native import Unavailable, executable, jit
from rulewright.native.codes import Topic
from rulewright.runtime.model import CHANCE, OVER, Result
from rulewright.runtime.simulator import Games, Status, simulator
from support import game_of

MARKET = """
    kind Good: clay, wood
    each Player has points: count
    rank p by p.points
    guide p by -p.points
    measure best = leader(p for p in Player by p.points)
    measure scored(p: Player) = p.points > 1
    phase main:
        for me in Player: turn(me)
        p2.points += 1
    phase turn(me: Player):
        ask me:
            action sell(lot in picks({clay: 1, wood: 2}, 1..2)): me.points += count(lot)
            action gamble: me.points += random({0: 3, 5: 1})
"""


@pytest.fixture(scope="module", params=["native", "interpreter"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def market(engine):
    return simulator(game_of(MARKET).graph, engine)


@pytest.fixture
def game(market):
    return Stepper(market)


def test_moves_are_those_of_a_match(game, engine):
    start = game.after()
    assert (game.simulator.engine, start.asked) == (engine, 0)
    assert list(map(game.text, game.moves(start))) == game_of(MARKET).start().moves()


def test_a_clone_goes_its_own_way_and_a_code_means_the_same_in_every_state(game):
    start = game.after()
    gamble = game.code(start, "gamble")
    drawing = game.after([gamble], start)
    (settled := drawing.clone()).play_on(1, 0)
    assert (start.asked, drawing.asked, drawing.weights()) == (0, CHANCE, [3, 1])
    assert settled.asked == 1 and gamble in game.moves(settled)


def test_judging(game):
    midway = game.after(["sell wood+wood"])
    assert midway.results() == [Result(place=1, won=False, score=2), Result(place=2, won=False, score=0)]
    assert midway.guide(0) == [-2, 0]
    end = game.after(["sell clay"], midway)
    assert (end.asked, end.moves()) == (OVER, [])
    assert end.results() == [Result(place=1, won=True, score=2)] * 2
    assert end.measures() == [Games.NONE, True, True]
    assert game.fields(end) == {"Player.points": (2, 2)}


def test_a_review_counts_offers_and_says_where_points_came_from(market, game):
    review = market.review(game.codes(["sell wood+wood", "gamble", "5"]))
    topics, sources = market.codebook.topics, market.codebook.sources
    assert (review.offered == 1).all()
    assert [{topics[at] for at in np.flatnonzero(row)} for row in review.taken] == [
        {Topic("turn", "sell", None, None), Topic("turn", "sell", "Good", "wood")},
        {Topic("turn", "gamble", None, None)},
    ]
    assert dict(zip(sources, review.gains.T.tolist(), strict=True)) == {
        ScoreSource("turn", "sell"): [2, 0],
        ScoreSource("turn", "gamble"): [0, 5],
        ScoreSource("main", None): [0, 1],
    }
    assert review.halfway == (1, 2)


def test_a_game_depends_on_its_seed_alone(market, game):
    seeds = [2**64 - 1, 0, *range(7, 40)]
    games = market.games(np.array(seeds, np.uint64))
    for index, seed in enumerate(seeds):
        record = market.record(seed)
        state = game.after(record.steps)
        assert (state.results(), state.measures()) == (record.results, record.measures)
        assert games.scores[index].tolist() == [result.score for result in record.results]
        assert np.isnan(games.measures[index, 0]) == (record.measures[0] == Games.NONE)
    assert len(set(map(tuple, games.scores))) > 3


@pytest.mark.parametrize("step", ["ask p1:\n            action wait", "let die = random(1..2)"])
def test_an_endless_game_is_unfinished(engine, step):
    game = simulator(game_of(f"phase main:\n    repeat:\n        {step}").graph, engine)
    assert list(game.games([1], limit=50).status) == [Status.UNFINISHED]
    assert len(game.record(1, limit=50).steps) == 50


def test_yielding_between_calls_changes_no_game(monkeypatch):
    graph, seeds = rulewright.load("pig").graph, np.arange(300)
    expected, record = simulator(graph).games(seeds).columns, simulator(graph).record(5)
    monkeypatch.setattr(executable, "EFFORT_PER_CALL", 7)
    game = simulator(graph)
    assert np.array_equal(game.games(seeds).columns, expected)
    assert game.record(5) == record


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupt_reaches_python_in_the_middle_of_a_game():
    text = "state turns: count\nphase main:\n    repeat:\n        ask p1:\n            action wait: turns = 1"
    game = simulator(game_of(text).graph)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            game.games([1], limit=10**10)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    assert 0 < game._executable.effort < 10**10
    assert len(game.record(1, limit=5).steps) == 5


def test_moves_wider_than_a_word(engine):
    text = """
        kind Card: every (number: 1..1500)
        state hand: set of Card = {card_2, card_700, card_1500}
        state base: int = 2000000000
        phase main:
            ask p1:
                action play(a in base..base + 1, b in -base..-base, cards in picks(hand, 2)): hand -= cards
    """
    game = Stepper(simulator(game_of(text).graph, engine))
    assert list(map(game.text, game.moves(game.after()))) == game_of(text).start().moves()
    assert game.fields(game.after(["play 2000000001 -2000000000 card_2+card_1500"]))["hand"] == (700,)


def test_the_interpreter_serves_and_says_so_where_llvm_cannot_run(monkeypatch):
    def refuse():
        raise Unavailable("no executable memory")

    monkeypatch.setattr(jit, "host", refuse)
    said = []
    assert simulator(rulewright.load("pig").graph, notify=said.append).engine == "interpreter"
    assert said == ["Using the interpreter, which is much slower: no executable memory."]


def test_a_simulator_for_games_only_plays_the_same_games_and_leaves_the_cache_fit_for_others():
    graph = game_of(MARKET + "    each Player has bid: count seen by self\n").graph
    small, whole = simulator(graph, games_only=True), simulator(graph)
    assert [small.record(seed).steps for seed in range(20)] == [whole.record(seed).steps for seed in range(20)]
    assert Stepper(whole).after().moves()
