"""The vector environment: its games, its rewards, its bots and threads, and what an error leaves."""

import subprocess
import sys

import numpy as np
import pytest

import rulewright
from rulewright.adapters import vector, vector_env
from rulewright.native import Unavailable
from rulewright.runtime.tensors import Encoder
from support import game_of


@pytest.fixture(params=["native", "interpreter"])
def engine(request, monkeypatch):
    def refuse(*arguments):
        raise Unavailable("not today")

    if request.param == "interpreter":
        monkeypatch.setattr("rulewright.runtime.compiled.NativeSimulator", refuse)
    return request.param


def any_legal(shown, random):
    return (random.random(shown.action_mask.shape) + shown.action_mask).argmax(1)


def run(env, steps, seed=0):
    shown, random = [env.reset(seed=seed)], np.random.default_rng(0)
    for _ in range(steps):
        shown.append(env.step(any_legal(shown[-1], random)))
    return shown


def same(one, other):
    return all(np.array_equal(*pair) for pairs in map(zip, one, other) for pair in pairs) and len(one) == len(other)


def match_of(game, steps):
    match = game.start(chance="manual")
    for step in steps:
        match.play(step)
    return match


@pytest.mark.parametrize("name", ["connect_four", "leduc_poker", "goofspiel", "outbreak"])
def test_each_game_shows_what_its_match_does(name, engine):
    game, random = rulewright.load(name), np.random.default_rng(1)
    env, encoder = vector_env(game, 3), Encoder(game.machine)
    shown = env.reset(seed=5)
    for _ in range(30):
        for at in range(3):
            match = match_of(game, env.steps(at))
            assert match.asked == f"p{shown.player[at] + 1}"
            assert {env.action_names[each] for each in shown.action_mask[at].nonzero()[0]} == set(match.moves())
            seat = match.position.seat
            assert shown.observation[at].tolist() == encoder.encode(match.position, seat, seat).tolist()
        shown = env.step(any_legal(shown, random))
        assert not shown.rewards[~shown.terminated].any() and not shown.truncated.any()


def test_a_finished_game_pays_and_starts_again(engine):
    env = vector_env(rulewright.load("tic_tac_toe"), 2)
    first = env.reset()
    for cells in zip(["a1", "b1", "a2", "b2", "a3"], ["a1", "b1", "a2", "b2", "c3"], strict=True):
        shown = env.step([env.action_names.index(f"mark {cell}") for cell in cells])
    assert (shown.terminated.tolist(), shown.rewards.tolist()) == ([True, False], [[1, -1], [0, 0]])
    assert (shown.observation[0] == first.observation[0]).all() and shown.action_mask.sum(1).tolist() == [9, 4]
    assert shown.player.tolist() == [0, 1] and env.steps(0) == []


COUNTING = """
    game "Counting" for 3 players
    each Player has points: int = 1
    rank p by p.points
    team p by p.index % 2
    phase main:
        repeat 3:
            ask p1:
                action go: p1.points += 4
"""


@pytest.mark.parametrize(
    ("settings", "paid", "cut"),
    [
        ({"reward": "win"}, [[0] * 3, [0] * 3, [0.25, -0.5, 0.25]], False),
        ({"reward": "score"}, [[0] * 3, [0] * 3, [7, 1, 7]], False),
        ({"reward": "score_change"}, [[3, 1, 3], [2, 0, 2], [2, 0, 2]], False),
        ({"reward": "score", "max_steps": 2}, [[0] * 3, [5, 1, 5]], True),
        ({"reward": "win", "max_steps": 2}, [[0] * 3, [0] * 3], True),
    ],
)
def test_rewards(settings, paid, cut, engine):
    _, *shown = run(vector_env(game_of(COUNTING), 1, **settings), 2 * len(paid))
    assert [each.rewards[0].tolist() for each in shown] == paid * 2
    ends = [(each.terminated[0], each.truncated[0]) for each in shown]
    assert ends == ([(False, False)] * (len(paid) - 1) + [(not cut, cut)]) * 2


def test_chance_keeps_its_odds_in_every_lane_and_game():
    game = game_of("state n: 0..3\nphase main:\n    n = random([3, 1, 3, 3])\n    ask p1:\n        action go\n")
    env = vector_env(game, 200)
    threes = np.array([each.observation[:, env.observation_parts["n"]].ravel() == 3 for each in run(env, 199)])
    assert abs(threes.mean() - 0.75) < 0.01
    assert all(abs(threes.mean(axis) - 0.75).max() < 0.13 for axis in (0, 1))


def test_a_seed_decides_this_reset_and_the_next():
    env = vector_env(rulewright.load("leduc_poker"), 20)
    first, again = ([*run(env, 5, seed=3), env.reset()] for _ in range(2))
    assert same(first, again) and not same(first[:1], first[-1:]) and not same(first[:6], run(env, 5, seed=4))


@pytest.mark.parametrize("bots", [None, {"p1": "random"}, {"p2": "greedy"}, {"p2": "mcts:10"}])
def test_threads_give_the_same_results(bots):
    game = rulewright.load("leduc_poker")
    one, three = (run(vector_env(game, 37, bots=bots, threads=threads), 12) for threads in (1, 3))
    assert same(one, three) and one[-1].terminated.any()


@pytest.mark.parametrize("bot", ["greedy", "mcts:50"])
def test_a_seated_bot_plays_its_seat(bot):
    shown = run(vector_env(rulewright.load("connect_four"), 8, bots={"p1": bot}), 60)
    assert all((each.player == 1).all() for each in shown)
    paid = np.concatenate([each.rewards[each.terminated, 0] for each in shown])
    assert len(paid) > 20 and paid.mean() > 0.4


@pytest.mark.parametrize("bot", ["mcts:10", "learned"])
def test_the_memory_of_bots_with_beliefs_is_freed(bot, monkeypatch):
    monkeypatch.setattr(vector, "_GARBAGE_BYTES", 1000)
    env = vector_env(rulewright.load("kuhn_poker"), 1, bots={"p2": bot})
    env.reset(seed=0)
    used, group = [], env._groups[0]
    for _ in range(1500):
        env.step([env.action_names.index("bet")])
        used.append(env._groups[0]._kernels.bytes_in_use())
    assert env._groups[0] is not group and max(used[750:]) < 1.2 * max(used[:750])


def test_memory_does_not_grow():
    env, random = vector_env(rulewright.load("leduc_poker"), 16), np.random.default_rng(0)
    shown, used = env.reset(seed=0), []
    for _ in range(1000):
        shown = env.step(any_legal(shown, random))
        used.append(env._groups[0]._kernels.bytes_in_use())
    assert used[-1] == used[500]


RISKY = """
    state n: int
    state wide: list of int max 1
    phase main:
        repeat 3:
            n = random(1..6)
            ask p1:
                action fine
                action no: require n > 6 else "not today"
                action bad: n = 1 // (n - n)
                action far:
                    ask p1:
                        action take(m in 100 + n..100 + n)
                action huge: wide = [count([x for x in 1..70000 + n if x > 1])]
"""


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        ("no", rulewright.IllegalMove, "`no`: in game 3, not today"),
        (-1, rulewright.IllegalMove, "in game 3, an action is a whole number from 0 to"),
        (10**6, rulewright.IllegalMove, "in game 3, an action is a whole number from 0 to"),
        ("bad", rulewright.PlayError, "(?s)zero.*in game 3 of"),
        ("far", rulewright.Error, "(?s)`take 10.` is possible here.*in game 3 of"),
    ],
)
@pytest.mark.parametrize(("before", "threads"), [(0, 1), (2, 2)])
def test_an_error_names_the_game_and_changes_nothing(action, error, words, before, threads, engine):
    envs = [vector_env(game_of(RISKY), 5, threads=threads, reward="score_change") for _ in range(2)]
    for env in envs:
        env.reset(seed=1)
        for _ in range(before):
            env.step([0] * 5)
    with pytest.raises(error, match=words):
        envs[0].step([0, 0, 0, env.action_names.index(action) if isinstance(action, str) else action, 0])
    assert same(*([env.step([0] * 5) for _ in range(5)] for env in envs))


def test_the_interpreter_takes_over_where_native_code_gives_up():
    env = vector_env(game_of(RISKY), 2)
    env.reset(seed=0)
    past = env.steps(0)
    shown = env.step([0, env.action_names.index("huge")])
    assert shown.observation[1, env.observation_parts["wide"]][1] > 69_000
    assert env.steps(0)[:2] == [*past, "fine"] and env._groups[0].games.engine == "interpreter"
    env.reset(seed=0)
    assert env.steps(0) == past and env._groups[0].games.engine == "native"


def test_an_endless_loop_leaves_the_games_in_native_code():
    game = game_of(
        "phase main:\n    ask p1:\n        action fine\n        action spin:\n            while true: continue\n"
    )
    env = vector_env(game, 2)
    env.reset()
    with pytest.raises(rulewright.PlayError, match=r"(?s)a million passes.*game 1 of"):
        env.step([0, 1])
    assert env.step([0, 0]).terminated.all() and env._groups[0].games.engine == "native"


def test_an_error_that_a_bot_meets_is_worded():
    game = game_of("state n: int\nphase main:\n    ask p2:\n        action a\n        action b: n = 1 // n\n")
    with pytest.raises(rulewright.PlayError, match=r"(?s)zero.*`greedy` met this.*game 0"):
        vector_env(game, 2, bots={"p2": "greedy"}).reset()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda game: vector_env(game, 0), "n is a whole number"),
        (lambda game: vector_env(game, 2, threads=1.5), "threads is a whole number"),
        (lambda game: vector_env(game, 2, bots="greedy"), "as in {"),
        (lambda game: vector_env(game, 2, bots={"p3": "greedy"}), "no player 'p3'"),
        (lambda game: vector_env(game, 2, bots={"p2": "gredy"}), "greedy"),
        (lambda game: vector_env(game, 2, bots={"p1": "random", "p2": "random"}), "every seat"),
        (lambda game: vector_env(game, 2, bots={"p1": "random"}).reset(), "before the agent had a move"),
        (lambda game: vector_env(game, 2).step([0, 0]), "reset"),
        (lambda game: vector_env(game, 2).reset(seed="a"), "a seed is"),
        (lambda game: vector_env(game, 2).steps(2), "no game 2"),
        (lambda game: [(env := vector_env(game, 2)).reset(), env.step([0])], "2 whole numbers"),
        (lambda game: [(env := vector_env(game, 2)).reset(), env.step([0.5, 0])], "float64"),
        (lambda game: [(env := vector_env(game, 2)).reset(), env.step([[0], 0])], "2 whole numbers"),
    ],
)
def test_a_wrong_call_is_explained(call, words):
    with pytest.raises(rulewright.Error, match=words):
        call(game_of(""))


def test_it_needs_neither_library():
    script = (
        "import sys; sys.modules.update(pettingzoo=None, gymnasium=None, pyspiel=None, llvmlite=None);"
        "import rulewright.adapters as a, rulewright; e = a.vector_env(rulewright.load('pig'), 2); e.reset();"
        "print(e.step([0, 0]).observation.shape)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "(2, 8)\n"
