"""The real program, through a pseudo-terminal."""

import re
import signal

import pytest

import rulewright
from rulewright.session import saves
from support import ROOT

COLOUR = re.compile(rb"\x1b\[[0-9;]*(?<![0-9])(3[0-8]|4[0-8]|9[0-7])[0-9;]*m")


def kept(folder):
    (path,) = (folder / "state" / "saves").glob("*.json")
    return path


def test_a_game_is_played_to_its_end_with_completion_numbers_and_questions(program):
    game = program("play market --bots human --seed 1")
    assert "Pay for goods." in game.wait("p1>")
    game.child.send("bu\t")
    game.wait("p1> buy")
    game.child.send("sa\t")
    game.wait("p1> buy salt")
    game.enter("", "buy salt MANY?")
    game.enter("2", "p2>", "loses 4 coins (now 1)")
    game.enter("buy wine 1", "p2>", "wine is sold out")
    game.child.send("half a thought\x03")
    game.enter("1", "p1>", "p2 buys 1 salt.")
    game.child.send("\x1b[200~save\nsave\nsave\nsave\x1b[201~")
    game.enter("", "over>", "The game is over: p2 wins.")
    game.child.send("\r")
    assert game.finish() == 0
    assert COLOUR.search(game.raw.getvalue())


@pytest.mark.parametrize(
    ("leave", "status"),
    [
        (lambda child: child.sendintr(), 130),
        (lambda child: child.sendeof(), 0),
        (lambda child: child.kill(signal.SIGTERM), 143),
        (lambda child: child.kill(signal.SIGKILL), None),
        (lambda child: child.ptyproc.fileobj.close(), "unknown"),
    ],
    ids=["Ctrl-C", "Ctrl-D", "terminated", "killed", "terminal closed"],
)
def test_a_game_survives(program, piped, folder, leave, status):
    game = program("play market --bots human")
    game.wait("p1>")
    game.enter("buy silk 1", "p2>")
    leave(game.child)
    if status == "unknown":
        game.child.wait()
    else:
        assert game.finish() == status
        assert b"Traceback" not in game.raw.getvalue()
    assert rulewright.resume(kept(folder)).steps == ["buy silk 1"]
    assert f"rulewright play --resume {kept(folder)}" in piped("play market").stderr


def test_two_people_at_one_keyboard_never_see_each_others_cards(program, folder):
    rulewright.Match.from_steps(rulewright.load("goofspiel", options={"cards": 9}), ["5"]).save("game.json")
    game = program("play --resume game.json --bots human", NO_COLOR="1")
    assert "hand" not in game.wait("Pass the keyboard to p1, then press Enter.")
    game.enter("", "p1>")
    assert game.enter("bid 7", "to p2, then press Enter.") == "Pass the keyboard to p2, then press Enter."
    assert b"\x1b[3J" in game.raw.getvalue()
    assert re.search(r"bid +\? +0", game.enter("", "p2>", "p1 chooses in secret."))
    game.child.send("\x1b[A")
    assert "bids 7" not in game.enter(":log", "p2>", "  1 p1 chooses in secret.").split("p2> :log")[1]
    assert not COLOUR.search(game.raw.getvalue())


def test_the_manual_shows_a_real_screen(program):
    old = rulewright.resume(ROOT / "tests" / "saves" / "v1_amyitis.json")
    match = rulewright.Match.from_steps(rulewright.load("amyitis"), old.steps)
    saves.write(match, "game.json", {"seats": ["human", "mcts"], "rules": ["gone.rules"]})
    screen = program("play --resume game.json", rows=100).wait("p1>")
    shown = re.search(r"```text\n(.*?)\n```", (ROOT / "docs" / "play.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert "Garden" in shown
    assert screen.endswith(shown), screen
