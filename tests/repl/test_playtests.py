"""At the terminal too, secrets stay with their owners and nothing that was played is lost."""

import json

import pytest

import rulewright
from rulewright.session import saves

PEEK = """\
game "Peek" for 2 players
each Player has card: 0..99 seen by self
phase main:
    for p in Player: p.card = 70 + p.index
    repeat 3:
        for me in Player:
            ask me:
                action peek: say "the other holds {me.next.card}" to me
                action wait: say "{me} waits"
"""


@pytest.fixture(autouse=True)
def peek(folder):
    (folder / "peek.rules").write_text(PEEK)


def test_what_was_peeked_at_is_read_before_the_hand_over(typed):
    first, second, third = typed("play peek --bots human", "", "peek", "", "", "wait").split("<cleared>")
    assert first.index("the other holds 72") < first.index("That is for p1 alone")
    assert "71" not in second and "alone" not in second and "Pass the keyboard to p1" in third


def test_the_last_person_at_the_keyboard_is_asked_for_too(typed):
    after = typed("play peek --bots human", "", ":bot p1 random").split("<cleared>")[1]
    assert "Pass the keyboard to p2" in after and "72" not in after.partition("The game is saved")[0]


def test_a_held_enter_does_not_take_the_keyboard(program):
    game = program("play peek --bots human")
    game.wait("to p1, then press Enter.")
    game.enter("", "p1>")
    game.child.delaybeforesend = None
    game.child.send("wait\r")
    while b"\x1b[3J" not in game.raw.getvalue():
        game._read()
    game.child.send("\r\r")
    game.wait("to p2, then press Enter.")
    assert "72" in game.enter("", "p2>") and game.text.count("p2>") == 1


def test_notes_and_undone_moves_outlive_the_session_and_a_reload(piped, folder):
    piped("play market", "save", ":note a dull start", "buy salt 1", ":undo 2", "buy silk 1", ":undo", ":save a.json")
    assert rulewright.resume("a.json").steps == []
    piped("play --resume a.json", ":redo", ":save b.json", ":undo", "save", ":reload", ":save c.json")
    assert rulewright.resume("b.json").steps == ["buy silk 1"]
    assert "note by p2: a dull start" in piped("replay c.json").output
    assert "buy salt 1" in piped("replay b.json --line 1").output


@pytest.mark.parametrize(
    "damage",
    [{"id": 3}, {"redo": [{"line": 4, "step": 0}]}, {"lines": [{"from": 1, "history": [{"steps": ["fly"]}]}]}],
)
def test_a_record_that_does_not_fit_its_game_is_refused(piped, folder, damage):
    piped("play market", "save", ":save a.json")
    notes = json.loads((folder / "a.json").read_text())["notes"]
    saves.write(rulewright.resume("a.json"), "a.json", {"record": notes["record"] | damage})
    result = piped("replay a.json")
    assert result.exit_code == 1 and "damaged" in result.stderr
