"""A player's observations and information state hold all that they have observed, and nothing else."""

import json

import pytest

import rulewright
from rulewright.adapters import openspiel_game, pettingzoo_env
from support import game_of

pyspiel = pytest.importorskip("pyspiel")
pytest.importorskip("pettingzoo")
cfr = pytest.importorskip("open_spiel.python.algorithms.cfr")
exploitability = pytest.importorskip("open_spiel.python.algorithms.exploitability")
expected_game_score = pytest.importorskip("open_spiel.python.algorithms.expected_game_score")
observation = pytest.importorskip("open_spiel.python.observation")


def after(game, *steps):
    state = game.new_initial_state()
    for step in steps:
        state.apply_action(state.string_to_action(step))
    return state


def known(state, player):
    return state.information_state_string(player), state.observation_string(player), state.observation_tensor(player)


def information_states(game):
    """How many histories each one has."""
    found, pending = {}, [game.new_initial_state()]
    while pending:
        state = pending.pop()
        if state.is_player_node():
            key = state.information_state_string()
            found[key] = found.get(key, 0) + 1
        pending += map(state.child, state.legal_actions())
    return sorted(found.values())


def test_cfr_finds_the_value_of_kuhn_poker():
    game = openspiel_game(rulewright.load("kuhn_poker"), reward="score", score_range=(-2, 2), score_sum=0)
    solver = cfr.CFRPlusSolver(game)
    for _ in range(100):
        solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    values = expected_game_score.policy_value(game.new_initial_state(), [policy] * 2)
    assert values == pytest.approx([-1 / 18, 1 / 18], abs=2e-4)
    assert exploitability.exploitability(game, policy) < 3e-3


@pytest.mark.parametrize(("name", "count"), [("kuhn_poker", 12), ("leduc_poker", 936)])
def test_poker_has_the_information_states_of_openspiels_own(name, count):
    ours = information_states(openspiel_game(rulewright.load(name)))
    assert len(ours) == count
    assert ours == information_states(pyspiel.load_game(name))


SECRETS = """
    state coin: 0..2 seen by p1
    state spare: 0..2 seen by nobody
    state shown: 0..2
    phase main:
        coin = random(1..2)
        ask p1:
            secret action hide(n: 1..2)
            secret action whisper: say "{coin}" to p1
            secret action tell: say "{coin}" to p2
            secret action shout: say "{coin}"
            secret action roll: spare = random(1..2)
            secret action flash:
                shown = coin
                spare = random(1..1)
                shown = 0
            secret action branch:
                if coin == 1: heads()
                else: tails()
            secret action announce:
                let die = random(1..2)
            secret action offer:
                ask p2:
                    action take(n in 1..coin)
            action open(n: 1..2)
        coin = 0
        ask p2:
            action wait
    phase heads:
        ask p1:
            secret action nod
    phase tails:
        ask p1:
            secret action nod
    """


@pytest.fixture(scope="module")
def secrets():
    return openspiel_game(game_of(SECRETS))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["1"], ["2"]),
        (["1", "hide 1"], ["1", "hide 2"]),
        (["1", "hide 1"], ["2", "hide 1"]),
        (["1", "whisper"], ["2", "whisper"]),
        (["1", "hide 1"], ["1", "roll", "2"]),
        (["1", "branch"], ["2", "branch"]),
    ],
)
def test_what_only_one_player_observes(secrets, one, other):
    first, second = after(secrets, *one), after(secrets, *other)
    assert known(first, 1) == known(second, 1)
    assert first.information_state_string(0) != second.information_state_string(0)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["1", "open 1"], ["1", "open 2"]),
        (["1", "tell"], ["2", "tell"]),
        (["1", "shout"], ["2", "shout"]),
        (["1", "flash", "1"], ["2", "flash", "1"]),
        (["1", "announce", "1"], ["1", "announce", "2"]),
        (["1", "offer", "take 1"], ["2", "offer", "take 1"]),
    ],
)
def test_what_has_left_the_view_is_remembered(secrets, one, other):
    first, second = after(secrets, *one), after(secrets, *other)
    assert first.observation_tensor(1) == second.observation_tensor(1)
    assert first.information_state_string(1) != second.information_state_string(1)


def test_what_nobody_observes(secrets):
    first, second = after(secrets, "1", "roll", "1"), after(secrets, "1", "roll", "2")
    assert [known(first, player) for player in (0, 1)] == [known(second, player) for player in (0, 1)]


def test_the_asked_player_learns_the_phase(secrets):
    state = after(secrets, "2", "branch")
    assert [json.loads(state.observation_string(player))["phase"] for player in (0, 1)] == ["tails", None]


def test_the_asked_player_learns_the_locals_that_are_no_secret():
    state = after(openspiel_game(rulewright.load("leduc_poker")))
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    state.apply_action(state.string_to_action("raise"))
    assert [json.loads(state.observation_string(player)).get("@betting.raises") for player in (0, 1)] == [None, 1]


def test_an_information_state_is_the_same_whenever_it_is_first_asked_for(secrets):
    steps = ["1", "flash", "1"]
    state = secrets.new_initial_state()
    for step in steps:
        state.information_state_string(1)
        state.apply_action(state.string_to_action(step))
    assert state.information_state_string(1) == after(
        openspiel_game(game_of(SECRETS)), *steps
    ).information_state_string(1)


FIELDS = """
    kind Gem: ruby, jade
    state best: Gem? = jade
    state debt: int? = -5
    state unset: bool?
    state order: list of Gem? max 3 = [none, ruby]
    state pile[1..2]: set of Gem = {jade}
    each Player has
        gems: bag of Gem = {ruby: self.index, jade: 1} seen by self
        marks[Gem]: 0..9 = 7 seen by self
    """


def test_a_view_as_numbers():
    expected = {
        "@player": [0, 1],
        "@asked": [1, 0],
        "@phase": [0],
        "best": [0, 1],
        "debt": [1, -5],
        "unset": [0, 0],
        "order": [1, 0, 0, 1, 1, 0, 0, 0, 0],
        "pile": [[0, 1], [0, 1]],
        "Player.gems": [[0, 0], [2, 1]],
        "Player.gems@hidden": [1, 0],
        "Player.gems@count": [2, 3],
        "Player.marks": [[[0], [0]], [[7], [7]]],
        "Player.marks@hidden": [1, 0],
    }
    game = openspiel_game(game_of(FIELDS))
    observer = observation.make_observation(game)
    observer.set_from(game.new_initial_state(), 1)
    assert {name: part.tolist() for name, part in observer.dict.items()} == expected

    env = pettingzoo_env(game_of(FIELDS))
    env.reset()
    assert env.observe("p2")["observation"].tolist() == observer.tensor.tolist()
    assert env.observe("p1")["observation"][env.observation_parts["@phase"]].tolist() == [1]
    assert [env.observe(agent)["action_mask"].tolist() for agent in env.agents] == [[1], [0]]


def test_an_observer_that_is_not_one_players_is_refused(secrets):
    public = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
    with pytest.raises(rulewright.Error, match="what one player sees"):
        observation.make_observation(secrets, public)
