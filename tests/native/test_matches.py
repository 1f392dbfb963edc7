"""A match is the same on native code as on the interpreter, and moves there only when that pays."""

import gc
import os
import pickle
import random
import subprocess
import sys
import threading
import tracemalloc
from unittest.mock import Mock

import pytest

import rulewright
from native.lockstep import follow_points
from native.test_errors import MISTAKES, STATE
from rulewright import bots
from rulewright.bots import arena
from rulewright.bots.registry import parse_bot
from rulewright.native import Unavailable
from rulewright.runtime import native_points, tiers
from rulewright.runtime.history import History
from rulewright.runtime.native_points import NativePoint
from rulewright.runtime.simulator import simulator
from rulewright.session.reloading import Origin
from rulewright.session.session import Session
from support import game_of, play_at_random


def twins(make):
    """A game whose matches are on native code, and the same game with matches that stay on the interpreter."""
    fast, slow = make(), make()
    fast.tiers.load()
    slow.tiers.load = lambda compiles: None
    return fast, slow


def is_native(match):
    return isinstance(match.point, NativePoint)


def shown(match):
    public = [match.asked, match.over, match.moves(), match.chances(), match.winners, match.places, match.scores]
    return repr([*public, match.view("p1"), match.value("[place(p) for p in Player if asked != p or over]")])


def raised(function, *arguments):
    with pytest.raises(rulewright.Error) as caught:
        function(*arguments)
    return type(caught.value), str(caught.value), getattr(caught.value, "moves", None)


@pytest.mark.parametrize("chance", ["auto", "manual"])
@pytest.mark.parametrize("name", ["pig", "leduc_poker", "goofspiel"])
def test_a_seed_gives_the_same_match_through_copies_and_undoing(name, chance):
    games, generator = twins(lambda: rulewright.load(name)), random.Random(1)
    for seed in (0, -1, 2**64 + 5):
        matches = [game.start(seed, chance) for game in games]
        for _ in range(40):
            assert is_native(matches[0])
            assert shown(matches[0]) == shown(matches[1])
            if generator.random() < 0.2:
                matches = [match.copy(seed + 1) for match in matches]
            undoes = matches[0].over or (
                generator.random() < 0.2 and matches[0].point.before and matches[0].latest.number
            )
            move = undoes or generator.choice(matches[0].moves())
            for match in matches:
                match.undo() if undoes else match.play(move)
        assert (matches[0].state(), matches[0].steps) == (matches[1].state(), matches[1].steps)


def test_errors_are_worded_alike_and_change_nothing():
    statements = [each for code, group in MISTAKES.items() for each in group if code != "endless-loop"]
    actions = "".join(f"        action a{number}:\n            {line}\n" for number, line in enumerate(statements))
    games = twins(lambda: game_of(f"{STATE}phase main:\n    ask p1: action wait\n    ask p1:\n{actions}"))
    fast, slow = (game.start(1) for game in games)
    for match in (fast, slow):
        match.play("wait")
    for move in [*fast.moves(), "wait", None, 7, ""]:
        assert raised(fast.play, move) == raised(slow.play, move)
    for ask in (lambda match: match.view("p1"), lambda match: match.value("1 // zero")):
        assert raised(ask, fast) == raised(ask, slow)
    assert (is_native(fast), fast.why_not("a0"), fast.why_not("wait")) == (True, None, slow.why_not("wait"))
    assert fast.steps == ["wait"]


def test_the_interpreter_carries_on_where_native_code_gives_up():
    text = """
        each Player has points: count
        rank p by p.points
        phase main:
            repeat 4:
                ask p1:
                    action grow(n in [1, 7000]): p1.points += [x % 11 for x in 1..(10 + p2.points) * n][9 * n]
    """
    match = twins(lambda: game_of(text))[0].start(1)
    for move, native in [(" grow  1", True), ("grow 7000", False), ("grow 1", False), ("grow 1", False)]:
        match.play(move)
        assert is_native(match) == native
    assert match.scores == {"p1": 27 + 63_000 % 11, "p2": 0}


def test_chance_may_run_long_but_not_for_ever(monkeypatch):
    text = """
        state total: int
        phase main:
            ask p1:
                action long:
                    repeat 15000: total += random(1..40)
                action endless:
                    while true: total = random(1..2)
    """
    fast, slow = (game.start(1) for game in twins(lambda: game_of(text)))
    for match in (fast, slow):
        match.play("long")
    assert (is_native(fast), fast.view("p1")) == (True, slow.view("p1"))
    for module in ("history", "native_points"):
        monkeypatch.setattr(f"rulewright.runtime.{module}.MAX_CHANCE_STEPS", 50)
    for match in (fast, slow):
        match.undo()
    assert raised(fast.play, "endless") == raised(slow.play, "endless")


def test_chance_draws_texts_in_the_same_order():
    text = """
        phase main:
            repeat 9:
                let side = random(["tails", "heads", "edge", "heads"])
                say "{side}"
    """
    assert follow_points(game_of(text).graph, seed=1)


def test_heavy_points_drop_their_contents_and_get_them_back(monkeypatch):
    monkeypatch.setattr(native_points, "_HEAVY_BYTES", 0)
    monkeypatch.setattr(native_points, "_HEAVY_BYTES_KEPT", 1000)
    fast, slow = (play_at_random(game.start(1), 30) for game in twins(lambda: rulewright.load("hearts")))
    assert fast.latest.back_to(5)[0].point.contents is None
    for _ in range(30):
        for match in (fast, slow):
            match.undo()
        assert shown(fast) == shown(slow)


def test_memory_does_not_grow_with_the_games_played():
    game, _ = twins(lambda: rulewright.load("connect_four"))
    tracemalloc.start()
    sizes = []
    for games in (100, 400):
        for seed in range(games):
            play_at_random(game.start(seed), 50, seed)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 30_000


@pytest.fixture
def hasty(monkeypatch, tmp_path):
    """An empty cache, and games that move to native code after a hundredth of the usual work."""
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path))
    for name in ("LOADING_SECONDS", "_COMPILING_SECONDS", "_SECONDS_PER_NODE"):
        monkeypatch.setattr(tiers, name, getattr(tiers, name) / 100)


def moves_until_native(match):
    for moves in range(1000):
        if is_native(match):
            return moves
        match.play("stop")
    return None


@pytest.mark.usefixtures("hasty")
def test_a_match_moves_in_mid_game_and_sooner_if_the_code_is_in_the_cache(capsys):
    first, second = (rulewright.load("pig").start(1) for _ in range(2))
    compiled, loaded = map(moves_until_native, (first, second))
    assert 10 < loaded < compiled / 2
    assert (first.steps, capsys.readouterr()) == (["stop"] * compiled, ("", ""))
    for _ in range(compiled):
        first.undo()
    assert is_native(play_at_random(first.copy(), 2))


@pytest.mark.usefixtures("hasty")
def test_sessions_and_edited_matches_stay_on_the_interpreter():
    session = Session(rulewright.load("pig").start(1), ["human"] * 2, Origin("pig"), Mock(), print)
    for _ in range(300):
        session.play("stop")
    assert isinstance(session.match.game.start().point, History)
    edited = twins(lambda: rulewright.load("pig"))[0].start(1)
    edited.edit("p1.points = 7")
    assert (moves_until_native(edited), edited.value("p1.points")) == (None, 7)


@pytest.mark.usefixtures("hasty")
def test_without_native_code_the_interpreter_plays_on(monkeypatch):
    def refuse():
        raise Unavailable("there is none")

    monkeypatch.setattr("rulewright.native.jit.host", refuse)
    assert moves_until_native(rulewright.load("pig").start(1)) is None


def test_a_short_script_imports_nothing_of_native_code():
    script = """if True:
        import sys, rulewright
        match = rulewright.load("amyitis").start(1)
        while not match.over:
            match.play(match.moves()[0])
        print([name for name in sys.modules if name.startswith(("rulewright.native", "llvmlite", "numpy"))])
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


def results_of(game):
    return [shown(play_at_random(game.start(seed), 25, seed)) for seed in range(60)]


def test_threads_forks_and_pickles_play_the_same_games(tmp_path):
    game, slow = twins(lambda: rulewright.load("pig"))
    other, expected, results = pickle.loads(pickle.dumps(game)), results_of(slow), []
    other.tiers.load()
    threads = [threading.Thread(target=lambda own=own: results.append(results_of(own))) for own in (game, other)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [expected] * 2
    (match := play_at_random(game.start(4), 9)).save(tmp_path / "game.json")
    assert shown(rulewright.resume(tmp_path / "game.json")) == shown(match)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.filters", [("ignore", None, DeprecationWarning, None, 0)])  # Of other tests' threads.
        if not (child := os.fork()):
            try:
                os._exit(results_of(game) != expected)
            finally:
                os._exit(2)
    assert (results_of(game), os.waitpid(child, 0)[1]) == (expected, 0)


class Recorder:
    def __init__(self):
        self.turns = []

    def choose(self, turn):
        self.turns.append((turn.player, turn.view, turn.moves, turn.random.random()))
        return turn.random.choice(turn.moves)


def test_a_bot_of_ones_own_gets_the_same_turns_without_a_replay():
    fast, slow = matches = [game.start(2) for game in twins(lambda: rulewright.load("hearts"))]
    recorders = Recorder(), Recorder()
    for match, recorder in zip(matches, recorders, strict=True):
        while not match.over:
            match.play(bots.choose(match, "random" if match.asked == "p1" else recorder))
    assert (recorders[0].turns, fast.scores, fast.point._history) == (recorders[1].turns, slow.scores, None)


def test_a_turn_is_plain_data_though_its_view_is_made_when_it_is_read():
    match, turns = twins(lambda: rulewright.load("tic_tac_toe"))[0].start(), []
    view = match.view("p1")
    match.play(bots.choose(match, Mock(choose=lambda turn: turns.append(turn) or turn.moves[0])))
    (turn,) = turns
    assert pickle.loads(pickle.dumps(turn)).view == view != match.view("p1")
    assert turn == bots.Turn(player="p1", view=view, moves=turn.moves, random=turn.random)
    assert turn.view is turn.view
    assert not hasattr(turn, "veiw")


class Seated(Recorder):
    made = []  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.made.append(self)


@pytest.mark.parametrize("engine", ["native", "interpreter"])
@pytest.mark.parametrize("name", ["leduc_poker", "amyitis"])
def test_a_bot_in_a_simulation_is_shown_the_game_that_is_recorded(name, engine):
    game = rulewright.load(name)
    games = simulator(game.graph, engine)
    record = arena.play(games, [parse_bot(f"{__name__}:Seated"), parse_bot("random")], seed=1, limit=40)
    match, expected = game.start(chance="manual"), []
    for step in map(games.codebook.text, record.steps):
        if match.asked == "p1":
            expected.append(("p1", match.history.view(1), match.moves()))
        match.play(step)
    assert [turn[:3] for turn in Seated.made.pop().turns] == expected != []


def test_a_view_that_fails_in_a_simulation_is_an_error_of_the_rules():
    text = "state left: count = 2\nstate coin: bool seen by Player[2 // left]\nphase main:\n    repeat:\n"
    games = simulator(game_of(text + "        ask p1: action wait: left -= 1").graph)
    record = arena.play(games, [parse_bot(f"{__name__}:Recorder")] * 2, seed=1)
    assert (record.error.problem.code, record.error.moves) == ("division-by-zero", ["wait", "wait"])
