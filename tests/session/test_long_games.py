"""A move costs the same however long the game is, and a save's journal means what the whole save would."""

import asyncio
import json
import os
import sys
from random import Random

import pytest

import rulewright
from rulewright import SaveError
from rulewright.repl import output
from rulewright.repl.session import TerminalSession
from rulewright.repl.terminal import Terminal
from rulewright.session import save_file, saves
from rulewright.session.autosave import Autosave
from rulewright.session.record import Record
from rulewright.session.reloading import Origin
from rulewright.session.session import Session
from support import game_of, play_at_random

ENDLESS = """
game "Endless" for 3 players
state die: 0..6
each Player has points: 0..3
rank p by p.points
phase main:
    repeat:
        for me in Player:
            ask me:
                action roll: die = random(1..6)
                action rest: me.points = 0
        ask each me in Player:
            action bid(n: 1..3): me.points = n
"""


def lines_run(work):
    """How many lines of Python some work runs."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


def long_match(moves):
    match = game_of(ENDLESS).start(seed=1)
    while match.latest.number < moves:
        match.play(match.moves()[0])
    return match


def play_one(session):
    """A bot is asked, but the same moves are played each time. The last to choose at an `ask each` chooses early."""
    if bot := session.bot_to_move:
        bot.advise(session.match.history, 1)
    player = session.choosing[-1]
    session.choose(player, session.turned_to(player).moves()[0])


@pytest.fixture
def served(tmp_path):
    pytest.importorskip("watchfiles")
    from rulewright.web.room import Room
    from rulewright.web.store import Store
    from rulewright.web.table import HostedTable
    from rulewright.web.visitors import Visitor

    """Starts a table. Gives it, and a function that has the next view of each of three pages."""
    loop, stores = asyncio.new_event_loop(), []

    def start(match, seats):
        stores.append(store := Store(tmp_path, "table", len(stores)))
        table = HostedTable(match, seats, Origin("pig"), store, print)
        room = Room(table)
        pages = [room.views(Visitor(table, role), log) for role, log in (("host", 30), ("p1", 30), ("onlooker", None))]
        return table, lambda: [loop.run_until_complete(anext(page)) for page in pages]

    yield start
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
    for store in stores:
        store.close()


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("RULEWRIGHT_STATE_DIR", str(tmp_path))


def cost_of_a_round(session, show, path):
    """The lines that six moves run and the bytes that they write, in a game that has a note and an undone line."""

    def play_round():
        for _ in range(6):
            play_one(session)
            show()

    session.record.add_note(session.match.latest, "p1", "so far so good")
    session.play("rest")
    session.undo()
    play_round()
    before = path().stat()
    lines = lines_run(play_round)
    assert path().stat().st_ino == before.st_ino
    return pytest.approx((lines, path().stat().st_size - before.st_size), rel=0.03)


@pytest.mark.parametrize("seats", [["human"] * 3, ["human", "greedy", "random"]], ids=["people", "bots"])
def test_a_move_in_the_browser_costs_the_same_in_a_long_game(served, seats):
    def cost(moves):
        table, show = served(long_match(moves), seats)
        return cost_of_a_round(table, show, lambda: table.storage.game)

    assert cost(240).expected == cost(2400)


def test_a_move_in_the_terminal_costs_the_same_in_a_long_game(state):
    def cost(moves):
        session = TerminalSession(Terminal(), long_match(moves), ["human", "greedy", "random"], Origin("pig"))
        return cost_of_a_round(
            session, lambda: (session.keep(), output.situation(session)), lambda: session.storage.path
        )

    cost(240)  # The first drawing imports and remembers much.
    assert cost(240).expected == cost(2400)


def test_the_search_for_a_move_to_undo_does_not_grow_while_only_bots_move(state):
    def cost(moves):
        match = game_of(ENDLESS.replace("in Player:", "in {p2, p3}:")).start(seed=1)
        session = Session(play_at_random(match, moves), ["human", "random", "random"], Origin("pig"), Autosave(), print)
        assert session.latest_choices() == []
        play_one(session)
        return lines_run(session.latest_choices)

    assert cost(20) == cost(400)


def test_a_whole_log_goes_on_until_something_is_taken_back(served):
    table, show = served(long_match(60), ["human"] * 3)
    log = []
    for deed in (None, "roll", "rest", table.undo, "roll", table.restart):
        table.play(deed) if isinstance(deed, str) else deed and deed()
        view = show()[-1]
        assert view["log_goes_on"] == isinstance(deed, str)
        log = log + view["log"] if view["log_goes_on"] else view["log"]
        assert [each["entry"] for each in log if each["kind"] != "chance"] == list(range(len(table.match.entries)))


def meaning(save):
    return saves.dumps(save.match, {"seats": save.notes["seats"], "record": Record.of_save(save).to_json(save.match)})


@pytest.mark.parametrize("seed", range(2))
def test_a_journal_means_what_the_whole_save_would(state, monkeypatch, seed):
    monkeypatch.setattr(save_file, "MAX_REWRITTEN", 0)
    game, random = game_of(ENDLESS), Random(seed)
    monkeypatch.setattr(saves, "Game", lambda recipe: game)
    session = Session(long_match(1), ["human"] * 3, Origin("pig"), Autosave(), pytest.fail)

    def move():
        player = random.choice(session.choosing)
        session.choose(player, random.choice(session.turned_to(player).moves()[:2]))

    def note():
        session.record.add_note(session.match.latest, "p1", "hm")

    def seat():
        session.seat("p3", random.choice(["human", "random"]))

    deeds, journals = [*[move] * 12, *[session.undo, session.redo] * 3, note, seat, lambda: session.edit("die = 2")], 0
    for _ in range(60):
        for deed in random.choices(deeds, k=random.choice([1, 1, 3])):
            deed()
        session.keep()
        journals += b'\n{"after"' in session.storage.path.read_bytes()
        whole = saves.loads(saves.dumps(session.match, session.notes()))
        assert meaning(saves.read(session.storage.path)) == meaning(whole)
    assert journals > 20


@pytest.fixture
def table(served):
    """One whose save has a journal of three lines."""
    table, _ = served(long_match(240), ["human"] * 3)
    for _ in range(3):
        table.play("rest")
    return table


def entries_in(data):
    return saves.loads(data).match.latest.number


def test_a_crash_in_the_last_line_of_a_journal_loses_only_that_line(table):
    data = table.storage.game.read_bytes()
    last = data.rindex(b"\n", 0, -1) + 1
    torn = [
        data[:last],
        data[: last + 3],
        data[:-2],
        data[:last] + bytes(90),
        data[:last] + bytes(9) + data[last + 9 :],
    ]
    assert [entries_in(each) for each in torn] == [242] * 5
    whole = [data, data[:-1], data.replace(b"\n", b"\r\n"), data.decode().encode("utf-16")]
    assert [entries_in(each) for each in whole] == [243] * 4


SPOILT = {
    "edited": lambda lines: [*lines[:-1], lines[-1].replace("rest", "roll")],
    "a line gone": lambda lines: [*lines[:-2], lines[-1]],
    "a line twice": lambda lines: [*lines, lines[-1]],
    "cut in the middle": lambda lines: [*lines[:-2], lines[-2][:40], lines[-1]],
    "a remark": lambda lines: [*lines, "a good game"],
    "other JSON": lambda lines: [*lines, "[]"],
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_spoilt_journal_is_refused_and_never_replaced(table, spoil):
    path, warnings = table.storage.game, []
    path.write_text(text := "\n".join(spoil(path.read_text().splitlines())))
    with pytest.raises(SaveError, match="of its journal"):
        rulewright.resume(path)
    table.warn = warnings.append
    table.play("bid 1")
    assert (path.read_text(), table.unsaved, len(warnings)) == (text, True, 1)


def test_a_move_that_could_not_be_added_is_kept_with_the_next(table, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    table.warn = print
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        table.play("bid 1")
    assert table.unsaved
    table.play("bid 2")
    assert not table.unsaved and rulewright.resume(table.storage.game).steps == table.match.steps


def test_a_game_that_is_left_or_put_aside_is_plain_json_again(table):
    table.keep(whole=True)
    assert len(json.loads(table.storage.game.read_bytes())["history"]) == 244
    table.play("bid 1")
    table.restart()
    assert len(json.loads((table.storage.folder / "earlier.1.json").read_bytes())["history"]) == 245
