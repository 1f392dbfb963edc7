"""The session that the terminal and the browser share."""

from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

import pytest
from click.testing import CliRunner

from rulewright import SaveError, load
from rulewright.bots import choose, registry
from rulewright.bots.agent import RandomAgent
from rulewright.cli import rulewright as command_line
from rulewright.session import save_format
from rulewright.session.autosave import Autosave
from rulewright.session.reloading import Origin
from rulewright.session.session import Session
from support import game_of

TUG = """
game "Tug" for 2 players
state holder: Player?
state die: 0..6
rank p by (1 if holder == p else 0)
phase main:
    repeat:
        for me in Player:
            ask me:
                action grab: holder = me
                action roll: die = random(1..6)
                action leave:
                    holder = none
                    end
"""


class Shelf:
    folder = None

    def __init__(self):
        self.written, self.broken = [], False

    def write(self, match, notes):
        if self.broken:
            raise SaveError("the disk is full")
        self.written.append((match.steps, notes["seats"]))

    def append(self, match, record):
        return False


def session_of(*seats, warn=print):
    return Session(game_of(TUG).start(seed=1), seats, Origin("tug"), Shelf(), warn)


def let_bot_move(session):
    session.bot_to_move.advise(session.match.history, 1)
    session.play("grab")


@pytest.fixture
def made(monkeypatch):
    """Registers a bot called `first`, and lists each one that is made."""
    agents = []

    def make(simulator, kernels, iterations):
        agents.append(kernels.new(RandomAgent))
        return agents[-1]

    monkeypatch.setitem(registry.BOTS, "first", registry.BuiltInBot(make))
    return agents


def test_greedy_finishes_in_play_what_it_finishes_in_simulate(tmp_path):
    (tmp_path / "tug.rules").write_text(TUG.replace("                action roll: die = random(1..6)\n", ""))
    result = CliRunner().invoke(command_line, ["play", str(tmp_path / "tug.rules"), "--bots", "greedy", "--seed", "1"])
    assert (result.exit_code, "leave" in result.output) == (0, True)


def test_a_seat_keeps_its_bot_until_the_past_changes(made):
    session = session_of("human", "first")
    for _ in range(3):
        session.play("roll")
        let_bot_move(session)
    assert len(made) == 1
    session.undo()
    session.play("grab")
    let_bot_move(session)
    assert len(made) == 2


def test_undo_goes_back_to_a_persons_choice_and_redo_returns(made):
    session = session_of("human", "first")
    session.play("roll")
    let_bot_move(session)
    session.edit("die = 0")
    steps = session.match.steps
    assert (session.undo().entry.edit, session.undo().mover, session.undo()) == ("die = 0", "p1", None)
    assert session.match.steps == []
    assert (session.redo(), session.redo(), session.redo()) == (True, True, False)
    assert (session.match.steps, session.match.value("die")) == (steps, 0)


def test_a_new_move_leaves_nothing_to_redo():
    session = session_of("human", "human")
    session.play("roll")
    session.undo()
    session.play("grab")
    assert not session.redo()


def test_a_match_is_kept_when_it_changes_and_a_failure_is_told_once():
    warnings = []
    session = session_of("human", "human", warn=warnings.append)
    session.keep()
    session.keep()
    session.storage.broken = True
    for _ in range(2):
        session.play("grab")
        session.keep()
    session.storage.broken = False
    session.keep()
    assert [steps for steps, _ in session.storage.written] == [[], ["grab", "grab"]]
    assert (len(warnings), session.unsaved) == (1, False)


def test_an_autosave_that_fails_leaves_no_empty_file(tmp_path, monkeypatch):
    monkeypatch.setenv("RULEWRIGHT_STATE_DIR", str(tmp_path))
    session = Session(game_of(TUG).start(seed=1), ["human"] * 2, Origin("tug"), Autosave(), print)
    session.play("grab")
    with monkeypatch.context() as full:
        full.setattr(save_format, "MAX_BYTES", 10)
        for _ in range(3):
            session.keep()
    assert (session.unsaved, list((tmp_path / "saves").iterdir())) == (True, [])
    session.keep()
    assert [path.name for path in (tmp_path / "saves").iterdir()] == ["tug.1.json"]


def test_a_bot_that_waits_does_not_hold_up_another_game():
    together = Barrier(2, timeout=10)

    class Waiting:
        def choose(self, turn):
            together.wait()
            return turn.moves[0]

    with ThreadPoolExecutor(2) as threads:
        moves = threads.map(choose, [load("pig").start(1), load("pig").start(1)], [Waiting(), Waiting()])
        assert list(moves) == ["roll", "roll"]


@pytest.mark.parametrize("seed", range(4))
def test_undo_takes_back_choices_in_the_reverse_order_of_their_making(seed):
    dice, seats = Random(seed), ["human", "random", "human", "human"]
    dice.shuffle(seats)
    session = Session(load("banquet", players=4).start(1), seats, Origin("banquet"), Shelf(), print)

    def standing():
        while session.bot_to_move:
            session.play(session.match.moves()[0])
        return session.match.steps, dict(session.record.early)

    made = []
    for _ in range(30):
        now = standing()
        if made and dice.random() < 0.4:
            player, before = made.pop()
            assert (session.undo().mover, standing()) == (player, before)
        else:
            player = dice.choice([each for each in session.choosing if each in session.humans])
            session.choose(player, dice.choice(session.turned_to(player).moves()))
            made.append((player, now))
