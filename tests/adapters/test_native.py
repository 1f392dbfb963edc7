"""The adapters are the same on native code as on the interpreter, and pay changes of score as they come."""

import pickle
import random
from contextlib import nullcontext
from unittest.mock import patch

import pytest

import rulewright
from rulewright.adapters import openspiel_game, pettingzoo_env
from rulewright.native import Unavailable
from rulewright.runtime.history import History
from rulewright.runtime.native_points import NativePoint
from support import game_of

pyspiel = pytest.importorskip("pyspiel")
zoo = pytest.importorskip("pettingzoo.test")

pytestmark = pytest.mark.filterwarnings("ignore:We recommend agents", "ignore:.*all zeros")

GAMES = [("pig", "score_change", 31), ("leduc_poker", "score", 100), ("hearts", "win", 40), ("hearts", "win", 70)]

# `rank` has no value between `spoil` and the next `take`.
PRIZES = """
    game "Prizes" for 2 players
    state divisor: count = 1
    each Player has points: count = 2
    rank p by p.points // divisor
    phase main:
        p1.points += random([1])
        for me in [p1, p2, p2, p1]:
            ask me:
                action take:
                    divisor = 1
                    me.points += 10
                    for other in Player: other.points += random([1])
                action spoil:
                    divisor = 0
                    me.points += 100
"""


def without_native_code():
    return patch("rulewright.native.jit.host", side_effect=Unavailable("there is none"))


def zoo_trace(env):
    env.reset(seed=3)
    trace, choose = [], random.Random(1).choice
    for agent in env.agent_iter():
        observation, *told = env.last()
        rows = [env.observe(each)["observation"].tolist() for each in env.possible_agents]
        trace.append((agent, rows, observation["action_mask"].tolist(), told, dict(env.rewards), env.render()))
        env.step(None if told[1] or told[2] else choose(observation["action_mask"].nonzero()[0].tolist()))
    return trace


@pytest.mark.parametrize(("name", "reward", "max_steps"), GAMES)
def test_pettingzoo_is_the_same_on_both_executors(name, reward, max_steps):
    game = rulewright.load(name)
    fast, slow = (pettingzoo_env(game, reward=reward, max_steps=max_steps, render_mode="ansi") for _ in range(2))
    with without_native_code():
        expected = zoo_trace(slow)
    assert zoo_trace(fast) == expected
    assert isinstance(slow.unwrapped._episode.point, History)
    assert fast.unwrapped._episode.point._history is None, "the interpreter replayed the game"


def spiel_trace(game, methods):
    state, trace, choose = game.new_initial_state(), [], random.Random(1).choice
    while True:
        players = range(game.num_players())
        trace.append([str(state), state.history(), state.returns(), state.rewards(), state.chance_outcomes()])
        trace.append([methods.is_chance_node(state), methods.legal_actions(state)])
        trace += [(methods.legal_actions(state, each), methods.observation_tensor(state, each)) for each in players]
        if state.is_terminal():
            return state, trace
        if not state.is_chance_node():
            trace.append(methods.observation_tensor(state))
        state.apply_action(choose(state.legal_actions()))


@pytest.mark.parametrize(("name", "reward", "max_steps"), GAMES)
def test_openspiel_is_the_same_on_both_executors_and_through_its_own_methods(name, reward, max_steps):
    game = rulewright.load(name)
    with without_native_code():
        slow, expected = spiel_trace(openspiel_game(game, reward=reward, max_steps=max_steps), pyspiel.State)
    fast, trace = spiel_trace(openspiel_game(game, reward=reward, max_steps=max_steps), type(slow))
    assert trace == expected
    assert (type(slow._episode.point), fast._episode.point._history) == (History, None)
    assert fast.information_state_string(0) == slow.information_state_string(0)


def test_openspiel_refuses_an_observation_of_nobody():
    state = openspiel_game(rulewright.load("leduc_poker")).new_initial_state()
    for player in ([], [-1], [2]):
        with pytest.raises(pyspiel.SpielError):
            state.observation_tensor(*player)


def test_an_episode_goes_on_where_native_code_gives_up():
    text = """
        state size: count = 10
        phase main:
            repeat 2:
                ask p1:
                    action grow(n in [1, 7000]): size = [x % 11 for x in 1..size * n][9 * n]
    """
    env = pettingzoo_env(game_of(text))
    env.reset()
    assert isinstance(env.unwrapped._episode.point, NativePoint)
    env.step(env.action_names.index("grow 7000"))
    assert env.last()[0]["observation"][env.observation_parts["size"]].tolist() == [63_000 % 11]


@pytest.mark.parametrize("executor", [nullcontext(), without_native_code()], ids=["native", "interpreter"])
def test_changes_of_score_are_paid_from_the_first_move_on(executor):
    moves, paid = ["take", "spoil", "take", "take"], [[14, 3], [0, 0], [1, 111], [11, 1]]
    with executor:
        env = pettingzoo_env(game_of(PRIZES), reward="score_change")
        env.reset()
        game = openspiel_game(game_of(PRIZES), reward="score_change")
    state, owed = game.new_initial_state(), []
    state.apply_action(0)
    assert list(env.rewards.values()) == state.rewards() == state.returns() == [0, 0]
    for move, expected in zip(moves, paid, strict=True):
        owed.append(env.last()[1])
        env.step(action := env.action_names.index(move))
        state.apply_action(action)
        while state.is_chance_node():
            assert state.rewards() == [0, 0]
            state.apply_action(0)
        assert list(env.rewards.values()) == state.rewards() == expected
        assert pickle.loads(pickle.dumps(state)).rewards() == expected
    assert (owed, env._cumulative_rewards, state.returns()) == ([0, 3, 0, 15], {"p1": 11, "p2": 112}, [26, 115])
    assert game.get_type().reward_model == pyspiel.GameType.RewardModel.REWARDS


@pytest.mark.parametrize("name", ["pig", "goofspiel"])
def test_both_libraries_accept_changes_of_score(name):
    game = rulewright.load(name)
    zoo.api_test(pettingzoo_env(game, reward="score_change", max_steps=60), num_cycles=60)
    pyspiel.random_sim_test(openspiel_game(game, reward="score_change", max_steps=60), 2, serialize=True, verbose=False)


def test_the_order_of_calls_is_still_checked():
    env = pettingzoo_env(rulewright.load("pig"))
    with pytest.raises(AttributeError, match="agents cannot be accessed before reset"):
        _ = env.agents
    assert str(env) == "rulewright"
