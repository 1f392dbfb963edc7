"""At the terminal too, secrets stay with their owners and nothing that was played is lost."""

import json

import pytest

import rulewright
from rulewright.session import saves
from rulewright.session.record import Record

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
    assert "p2 buys 1 salt." in piped("replay b.json --line 1").output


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


def test_a_replay_keeps_the_notes_of_an_unfinished_game_with_secrets_private(typed, piped):
    typed("play peek --bots human", "", ":note I hold 71", ":save a.json")
    views = ["", "--view p2", "--view p1", "--view all"]
    assert ["I hold 71" in piped(f"replay a.json {view}").output for view in views] == [False, False, True, True]


def test_every_finished_game_is_kept_with_its_notes(piped, folder):
    for text in ("first", "second"):
        piped("play market", *["save"] * 6, f":note {text}")
    kept = [saves.read(path) for path in sorted((folder / "state" / "saves").iterdir())]
    assert [each.match.over for each in kept] == [True, True]
    assert [each.notes["record"]["notes"][0]["text"] for each in kept] == ["first", "second"]


def test_a_result_is_kept_when_its_last_move_is_undone(typed, folder):
    typed("play market --bots human", *["save"] * 6, ":note over", ":undo")
    kept = [saves.read(path) for path in sorted((folder / "state" / "saves").iterdir())]
    assert [(each.match.over, len(each.notes["record"]["notes"])) for each in kept] == [(True, 1), (False, 1)]


def test_undo_takes_back_the_choice_that_a_save_has_waiting(piped, folder):
    match = rulewright.load("banquet").start(1)
    for _ in range(2):
        match.play(match.moves()[0])
    record = Record(early={"p2": match.history.moves(2)[0]})
    saves.write(match, "a.json", {"record": record.to_json(match)})
    assert "Took back the choice of p2" in piped("play --resume a.json", ":undo", ":save b.json").output
    assert rulewright.resume("b.json").steps == match.steps


SEALED = """\
game "Sealed" for 2 players
state trap: bool seen by nobody
each Player has bid: 0..9 seen by self
phase main:
    trap = random([false, true])
    repeat 2:
        for me in Player:
            ask me:
                secret action bid(n: 1..9): me.bid = n
            # more
"""


@pytest.mark.parametrize(
    ("more", "waits"),
    [
        ("me.bid = 0", False),
        ("me.bid = me.bid // 2", False),
        ('say "{me.next.bid}"; me.bid = 3', False),
        ('if trap: say "a trap" to me', True),
        ("if trap: me.bid = 1", True),
        ("me.bid = me.next.bid", True),
    ],
)
def test_whether_the_keyboard_waits_for_a_reader_tells_no_secret(typed, folder, more, waits):
    (folder / "sealed.rules").write_text(SEALED.replace("# more", more.replace("; ", "\n" + " " * 12)))
    seeds = {rulewright.load("sealed").start(seed).value("trap"): seed for seed in range(8)}
    waited = ["p1 alone" in typed(f"play sealed --bots human --seed {seed}", "", "bid 5") for seed in seeds.values()]
    assert waited == [waits, waits]
