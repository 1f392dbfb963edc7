"""Actions, rewards, limits and mistakes."""

import copy
import pickle
import random
import subprocess
import sys

import pytest

import rulewright
from rulewright.adapters import openspiel_game, pettingzoo_env
from support import EXAMPLES, game_of

pyspiel = pytest.importorskip("pyspiel")
pytest.importorskip("pettingzoo")


def started(game, seed=0, **settings):
    env = pettingzoo_env(game, **settings)
    env.reset(seed=seed)
    return env


def offered(env):
    return {env.action_names[number] for number in env.last()[0]["action_mask"].nonzero()[0]}


def play(env, move):
    env.step(env.action_names.index(move))


def asking(actions, declarations=""):
    return game_of(f"{declarations}\nphase main:\n    ask p1:\n        " + "\n        ".join(actions) + "\n")


@pytest.mark.parametrize("name", ["amyitis", "hearts", EXAMPLES / "tour.rules"])
def test_an_environment_follows_the_match_of_the_same_seed(name):
    game, choose = rulewright.load(name), random.Random(1).choice
    env, match = started(game, 7, reward="score"), game.start(seed=7)
    while not match.over:
        assert (env.agent_selection, offered(env)) == (match.asked, set(match.moves()))
        assert not any(env.rewards.values())
        match.play(move := choose(match.moves()))
        play(env, move)
    assert env.rewards == match.scores
    assert all(env.terminations.values()) and not any(env.truncations.values())


def test_resets_after_a_seed_differ_and_repeat():
    def deals(env):
        return [env.reset() or env.last()[0]["observation"].tobytes() for _ in range(3)]

    game = rulewright.load("hearts")
    assert len(set(first := deals(started(game)))) == 3
    assert first == deals(started(game))


def test_chance_keeps_its_odds():
    game = game_of("phase main:\n    let n = random([3, 1, 3, 3])\n")
    state = openspiel_game(game).new_initial_state()
    assert {state.action_to_string(n): odds for n, odds in state.chance_outcomes()} == {"1": 0.25, "3": 0.75}


@pytest.mark.parametrize(
    ("action", "names"),
    [
        ("a(n in 0..coins)", ["0", "1", "2", "3"]),
        ("a(n in {500, 2})", ["2", "500"]),
        ("a(g in {x for x in [none, jade] if coins > 0})", ["jade"]),
        ("a(g: Gem?)", ["none", "ruby", "jade"]),
        ("a(p in picks(gems, 1..count(gems)))", ["ruby", "jade", "ruby+ruby", "ruby+jade", "jade+jade"]),
        ("a(p in picks(gems, 3))", ["ruby+ruby+ruby", "ruby+ruby+jade", "ruby+jade+jade", "jade+jade+jade"]),
        ("a(p in [q for q in picks(set(gems), 0..1) if coins > 0])", ["nothing", "ruby", "jade"]),
    ],
)
def test_the_action_space(action, names):
    game = asking([f"action {action}"], "kind Gem: ruby, jade\nstate coins: count\nstate gems: bag of Gem")
    assert pettingzoo_env(game, max_number=3, max_pick=2).action_names == tuple(f"a {name}" for name in names)


@pytest.mark.parametrize(
    ("action", "missing", "wider"),
    [
        ("a(n in coins..coins)", "a 101", {"max_number": 101}),
        ("a(p in picks(gems, count(gems)))", "a " + "+".join(["ruby"] * 9), {"max_pick": 9}),
    ],
)
def test_a_legal_move_outside_the_space_is_an_error(action, missing, wider):
    declarations = "kind Gem: ruby, jade\nstate coins: count = 101\nstate gems: bag of Gem = {ruby: 9}"
    game = asking([f"action {action}"], declarations)
    for attempt in (lambda: started(game), lambda: openspiel_game(game).new_initial_state().legal_actions()):
        with pytest.raises(rulewright.Error) as raised:
            attempt()
        assert f"`{missing}`" in str(raised.value) and next(iter(wider)) in str(raised.value)
    assert offered(started(game, **wider)) == {missing}


@pytest.mark.parametrize(
    "action",
    ["a(x: 1..200, y: 1..200, z: 1..200)", "a(p in picks(hand, 0..count(hand)))", "a(p in picks(heap, 0..99999))"],
)
def test_a_space_too_large_to_number_is_an_error(action):
    with pytest.raises(rulewright.Error, match="moves are too many to list"):
        pettingzoo_env(asking([f"action {action}"], "state hand: set of 1..52\nstate heap: bag of 1..1"))


@pytest.mark.parametrize(
    ("players", "winners", "rewards"),
    [
        (2, "p2", [-1, 1]),
        (2, "nobody", [0, 0]),
        (2, "Player", [1, 1]),
        (3, "p1", [1, -0.5, -0.5]),
        (3, "{p1, p3}", [0.25, -0.5, 0.25]),
        (1, "p1", [1]),
        (1, "nobody", [0]),
    ],
)
def test_rewards_for_winning(players, winners, rewards):
    rules = f'game "W" for 1..3 players\nphase main:\n    ask p1:\n        action go: win {winners}\n'
    env = started(game := game_of(rules, players=players))
    env.step(0)
    assert list(env.rewards.values()) == rewards
    spiel = openspiel_game(game)
    assert spiel.new_initial_state().child(0).returns() == rewards
    assert spiel.min_utility() <= min(rewards) and spiel.max_utility() == 1


def test_a_ranked_solo_game_pays_its_score():
    env = started(game_of('game "S" for 1 player\nstate n: count = 7\nrank p by n\n'))
    env.step(0)
    assert env.rewards == {"p1": 7}


def test_game_types():
    def facts(game, **settings):
        type = openspiel_game(game, **settings).get_type()
        return type.chance_mode.name, type.information.name, type.utility.name

    assert facts(rulewright.load("tic_tac_toe")) == ("DETERMINISTIC", "PERFECT_INFORMATION", "ZERO_SUM")
    poker = rulewright.load("kuhn_poker")
    assert facts(poker, reward="score") == ("EXPLICIT_STOCHASTIC", "IMPERFECT_INFORMATION", "GENERAL_SUM")
    assert facts(poker, reward="score", score_sum=4)[2] == "CONSTANT_SUM"
    for action in ("secret action a", 'action a: say "psst" to p1'):
        assert facts(asking([action]))[1] == "IMPERFECT_INFORMATION"


@pytest.mark.parametrize("claim", [{"score_range": (0, 5)}, {"score_sum": 0}])
def test_a_false_claim_about_scores_is_an_error(claim):
    game = openspiel_game(game_of("rank p by 4 * p.index"), reward="score", **claim)
    with pytest.raises(rulewright.Error, match=rf"\[4, 8\].*{next(iter(claim))}"):
        game.new_initial_state().child(0).returns()


ENDLESS = (
    "state n: count\nrank p by n * p.index\nphase main:\n    repeat:\n        ask p1:\n            action go: n += 1\n"
)


@pytest.mark.parametrize(("reward", "paid"), [("win", [0, 0]), ("score", [3, 6])])
def test_an_endless_game_is_cut_short(reward, paid):
    env = started(game_of(ENDLESS), max_steps=3, reward=reward)
    state = openspiel_game(game_of(ENDLESS), max_steps=3, reward=reward).new_initial_state()
    for _ in range(3):
        assert not any(env.truncations.values()) and not state.is_terminal()
        env.step(0)
        state.apply_action(0)
    assert all(env.truncations.values()) and not any(env.terminations.values()) and state.is_terminal()
    assert list(env.rewards.values()) == state.returns() == paid


def test_endless_chance_is_cut_short_too():
    env = started(game_of("phase main:\n    repeat:\n        let n = random(1..2)\n"), max_steps=1500)
    assert all(env.truncations.values())
    assert all(pickle.loads(pickle.dumps(env)).truncations.values())


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (0, rulewright.IllegalMove, "`no`: not today"),
        (1, rulewright.PlayError, "zero"),
        (-1, rulewright.IllegalMove, "from 0 to 2"),
        (3, rulewright.IllegalMove, "from 0 to 2"),
    ],
)
def test_a_refused_action_changes_nothing(action, error, words):
    actions = ['action no: require n > 0 else "not today"', "action bad: n = 1 // n", "action fine"]
    game = asking(actions, "state n: int")
    env, state = started(game), openspiel_game(game).new_initial_state()
    with pytest.raises(error, match=words):
        env.step(action)
    assert offered(env) == {"bad", "fine"}
    if action >= 0:  # OpenSpiel refuses -1 itself.
        with pytest.raises(error, match=words):
            state.apply_action(action)
    assert state.history() == [] and state.legal_actions() == [1, 2]


@pytest.mark.parametrize(
    "settings",
    [{"reward": "points"}, {"max_steps": 0}, {"max_pick": "3"}, {"score_range": (2, 1)}, {"score_sum": 0}],
)
def test_a_wrong_argument_is_named(settings):
    with pytest.raises(rulewright.Error, match=next(iter(settings))):
        openspiel_game(game_of(""), **settings)


def test_a_name_is_not_a_game():
    with pytest.raises(rulewright.Error, match=r"rulewright\.load"):
        pettingzoo_env("hex")


@pytest.mark.parametrize(("module", "make"), [("pettingzoo", pettingzoo_env), ("pyspiel", openspiel_game)])
def test_a_missing_extra_says_how_to_install_it(monkeypatch, module, make):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r'pip install "\.\[rl\]"'):
        make(game_of(""))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_environment_plays_on_by_itself(duplicate):
    env = started(rulewright.load("kuhn_poker"), render_mode="ansi")
    twin = duplicate(env)
    assert twin.render() == env.render() and '"hidden": true' in env.render()
    play(twin, "bet")
    assert (offered(env), offered(twin)) == ({"check", "bet"}, {"fold", "call"})


def test_another_process_loads_a_pickle_after_the_file_has_gone(tmp_path):
    path = tmp_path / "odd (name), too.rules"
    path.write_text('variant "V" of "goofspiel"\n')
    game = openspiel_game(rulewright.load(path, players=3, options={"cards": 4}))
    state = game.new_initial_state().child(2).child(1)
    path.unlink()
    script = (
        "import pickle, sys; game, state = pickle.load(sys.stdin.buffer);"
        "print(game.new_initial_state().child(2).child(1), state, state.legal_actions(), game.num_players(), sep='|')"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps((game, state)), capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.strip()) == (0, b"", b"3, bid 2|3, bid 2|[0, 1, 2, 3]|3")


ENDINGS = """\
game "Endings" for 4 players
each Player has
    points: count = self.index
    loyal: bool = true
{declarations}
phase main:
    ask p1:
        action good: {good}
        action bad: {bad}
"""


@pytest.mark.parametrize(
    ("declarations", "good", "bad", "paid", "zero_sum"),
    [
        ("", "win Player", "win nobody", ([1] * 4, [0] * 4), False),
        ("rank p by p1.points", "win Player", "win nobody", ([1] * 4, [0] * 4), False),
        ("rank p by p1.points", "p1.points = 7", "end", ([7] * 4, [1] * 4), False),
        ("team p by true", "win p2", "end", ([1] * 4, [0] * 4), False),
        ("team p by p", "win Player", "win nobody", ([1] * 4, [0] * 4), False),
        ("team p by p.loyal", "win p1", "p1.loyal = false", ([1] * 4, [0] * 4), False),
        ("team p by p.index % 2", "win p1", "win Player", ([1 / 3, -1 / 3] * 2, [0] * 4), True),
        ("", "win p1", "win Player", ([1, -1 / 3, -1 / 3, -1 / 3], [0] * 4), True),
    ],
)
def test_partners_are_paid_together_by_default(declarations, good, bad, paid, zero_sum):
    game = game_of(ENDINGS.format(declarations=declarations, good=good, bad=bad))
    env, spiel = pettingzoo_env(game), openspiel_game(game)
    assert (spiel.get_type().utility == pyspiel.GameType.Utility.ZERO_SUM) == zero_sum
    for move, rewards in zip(("good", "bad"), paid, strict=True):
        env.reset(seed=0)
        env.step(env.action_names.index(move))
        assert list(env.rewards.values()) == pytest.approx(rewards)
        assert spiel.new_initial_state().child(env.action_names.index(move)).returns() == pytest.approx(rewards)


def test_a_lone_player_is_paid_for_a_win_although_there_is_a_rank():
    rules = ENDINGS.format(declarations="rank p by p.points", good="win p1", bad="win nobody")
    start = openspiel_game(game_of(rules.replace("4 players", "1 player"))).new_initial_state()
    assert [start.child(move).returns() for move in (0, 1)] == [[1], [0]]


def test_a_player_whose_team_is_none_plays_alone():
    env = pettingzoo_env(
        game_of(ENDINGS.format(declarations="team p by 1 if p < p3 else none", good="win p3", bad="end"))
    )
    env.reset(seed=0)
    env.step(0)
    assert [reward > 0 for reward in env.rewards.values()] == [False, False, True, False]
