import os
import re
import subprocess
import sys

import pytest

import rulewright
from rulewright.repl import commands
from rulewright.session import saves
from support import ROOT

HUMANS = "play market --bots human --seed 1"


def rewrite(path, old, new):
    return lambda: path.write_text(path.read_text().replace(old, new))


def said(output):
    return " ".join(output.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (":help", "Buy low."),
        ("?", ":reload [GAME]"),
        ("/help buy", "an action in turn; good: Good; many: 1..2 Pay for goods."),
        (":help TURN", "Do one thing. buy GOOD MANY Pay for goods."),
        (":help price", "an option, now 2"),
        (":help :undo", "Take back"),
        (":help Good", "salt silk wine"),
        (":moves", "11) waste"),
        (":why buy wine 1", "wine is sold out"),
        (":why buy", "buy wine wine is sold out `buy` can go on with salt or silk."),
        (":why save", "`save` is legal: p1 gains 1 coin (now 6)"),
        (":eval [p.coins * price for p in Player]", "[10, 10]"),
        (":set p2.coins += 4", "edited (p2.coins += 4). p2 gains 4 coins (now 9)."),
        (":hint random", "Try "),
    ],
)
def test_a_command_answers(piped, line, expected):
    result = piped("play market", line)
    assert (result.exit_code, expected in said(result.stdout)) == (0, True), result.output


def test_no_argument_upsets_any_command(typed, folder):
    (folder / "empty").mkdir()
    odd = ["", "0", "-1", "²", "9" * 5000, "empty", "no/such/file", "\0", '"', "p9 x", "x" * 300, "[/]", "a.", "~"]
    lines = [
        f":{name} {argument}" for name in commands.NAMES if name not in ("quit", "hint", "bot") for argument in odd[:-1]
    ]
    output = typed(
        HUMANS,
        "save",
        *lines,
        *odd,
        ",",
        "+",
        *(f":{name} {each}" for name in ("hint", "bot") for each in odd[1:]),
        ":eval 6 * 7",
    )
    assert "\n42\n" in output


def test_undo_and_redo_go_past_bots_and_lone_moves(typed, folder):
    rewrite(folder / "market.rules", "action waste: me.coins -= 99", "")()
    saving = ["gamble", ":save 1.json", "save", ":save 2.json", ":undo", ":save 3.json", ":undo", ":save 4.json"]
    typed("play market --bots human,random --seed 1", *saving, ":redo 2", ":save 5.json")
    one, two, undone, start, redone = (rulewright.resume(f"{number}.json").steps for number in range(1, 6))
    assert len(two) > len(one) >= 4
    assert (undone, start, redone) == (one, [], two)


def test_a_bot_takes_a_seat_even_after_an_edit(piped, folder):
    rewrite(folder / "market.rules", "action waste: me.coins -= 99", "")()
    result = piped("play market --seed 1", ":set p2.coins = 50", ":bot p2 greedy", ":bot p1 random")
    assert "The game is over: p2 wins." in result.stdout


def test_manual_chance_is_chosen_or_rolled_and_is_saved(piped):
    piped("play market", ":chance manual", "gamble", "6", "collect", "gamble", ":save game.json")
    assert rulewright.resume("game.json").steps == ["gamble", "6", "collect", "gamble"]
    for line in (":roll", ":chance auto"):
        assert piped("play --resume game.json", line, "collect").exit_code == 0
    assert "chance is to pick" in piped("play --resume game.json", "7").stderr


def test_reload_takes_up_an_edited_rule_and_says_where_the_game_first_differs(typed, folder):
    change = rewrite(folder / "market.rules", "me.coins += 1", "me.coins += 3")
    output = typed(HUMANS, "buy salt 1", "save", "save", ":reload", change, ":reload", ":eval p1.coins")
    assert "Replayed all 3 steps, and nothing differs." in output
    assert "It first differs after step 2 (p2 `save`): p2 coins is 8, not 6" in output
    assert "p1.coins\n6\n" in output


def test_a_reload_that_cannot_go_all_the_way_keeps_the_old_game(typed, folder):
    output = typed(HUMANS, "save", "buy silk 1", rewrite(folder / "market.rules", "!= wine", "!= silk"), ":reload")
    assert "stops before step 2 (p2 `buy silk 1`): wine is sold out" in said(output)
    old, new = (rulewright.resume(path).steps for path in sorted((folder / "state" / "saves").iterdir()))
    assert (old, new) == (["save", "buy silk 1"], ["save"])


def test_mistakes_in_the_rules_leave_the_game_to_go_on(typed, folder):
    rules = folder / "market.rules"
    mending = [rewrite(rules, "coins -= 99", "cions -= 1"), ":reload", rewrite(rules, "cions", "coins"), ":reload"]
    output = typed(HUMANS, "save", "waste", *mending, "waste")
    assert "The game is as it was." in output and "did you mean `coins`?" in output
    assert "p2 chooses “waste”. p2 loses 1 coin (now 4)." in output


def test_an_error_in_the_rules_fails_a_pipe_and_the_game_is_kept(piped):
    result = piped("play market", "save", "waste")
    assert result.exit_code == 1 and "market.rules:" in result.stderr
    assert rulewright.resume(result.stderr.split("--resume ")[1].strip('"\n')).steps == ["save"]


def test_a_resumed_game_keeps_its_seats_and_finds_its_files_from_another_folder(piped, folder, monkeypatch):
    piped("play market --bots human,random", ":save game.json")
    rewrite(folder / "market.rules", "count = 5", "count = 6")()
    monkeypatch.chdir(folder.parent)
    output = piped(f"play --resume {folder / 'game.json'}", ":reload").stdout
    assert "The files differ now" in said(output) and "p1 coins is 6, not 5" in said(output) and "p2 random" in output


def test_a_save_cannot_name_code_to_run(piped, folder):
    (folder / "trap.py").write_text("open('sprung', 'w').close()")
    saves.write(rulewright.load("market").start(), "game.json", {"seats": ["human", "trap.py:Bot"], "rules": [1]})
    assert "p2 mcts" in piped("play --resume game.json").stdout
    assert not (folder / "sprung").exists()


def test_load_sets_the_present_game_aside(piped, folder):
    output = piped("play market", ":save start.json", "save", ":load start.json", ":eval p1.coins").stdout
    assert "\n5\n" in output
    assert rulewright.resume(re.search(r":load (.*)", output)[1]).steps == ["save"]


def test_a_damaged_save_is_refused_and_left_alone(piped, folder):
    (folder / "game.json").write_text(text := saves.dumps(rulewright.load("market").start())[:-40])
    for result in (
        piped("play --resume game.json"),
        piped("replay game.json"),
        piped("play market", ":save game.json"),
    ):
        assert result.exit_code == 1 and "game.json is damaged" in result.stderr
    assert (folder / "game.json").read_text() == text


def test_a_finished_game_is_not_offered_again(piped):
    assert "unfinished" not in piped("play market", "save").stderr
    path = piped("play market").stderr.split("--resume ")[1].strip('"\n')
    piped(f"play --resume {path}", *["save"] * 5)
    assert piped("play market").stderr == ""


def test_a_state_folder_that_cannot_be_written_is_told_once(piped, folder):
    (folder / "state").write_text("in the way")
    result = piped("play market", "save", ":save game.json", "save")
    assert (result.exit_code, result.stderr.count("not being kept")) == (0, 1)


@pytest.mark.parametrize("more", ["", "--with dear --with rich --players 3 --set price=1"])
def test_a_scenario_passes_and_fails_once_the_rules_change(piped, folder, more):
    (folder / "dear.rules").write_text('variant "Dear" of "market"\nafter turn.park:\n    me.coins -= 1\n')
    (folder / "rich.rules").write_text('variant "Rich" of "market"\nstate pot: count = 3\nafter turn: pot += 1\n')
    moves = [":set p1.coins = 9", "gamble", "collect", "buy salt 2", ":scenario mine", "park a1_b1", "save"]
    result = piped(f"play market --seed 1 {more}", *moves, ":scenario mine.rules", ":scenario")
    assert result.exit_code == 0, result.output
    assert 'scenario "The game so far":' in result.stdout
    assert '"passed": 2' in piped("check mine.rules --playouts 0 --format json").stdout
    rewrite(folder / "market.rules", "coins += die", "coins += die + 1")()
    assert '"failed": 2' in piped("check mine.rules --playouts 0 --format json").stdout


def test_a_scenario_is_not_added_where_it_would_fail(piped, folder):
    (folder / "other.rules").write_text(text := 'tests of "pig"\n')
    assert "would not pass" in piped("play market", "save", ":scenario other.rules").stderr
    assert (folder / "other.rules").read_text() == text


def test_a_player_sees_another_hand_only_by_asking_to(typed):
    rulewright.Match.from_steps(rulewright.load("kuhn_poker"), ["jack", "king"]).save("game.json")
    prying = [
        ":log all",
        ":eval p2.card",
        ":help p2",
        ":help Card",
        ":why call",
        ":set p1.chips = 0",
        ":undo",
        ":scenario",
    ]
    before, after = typed("play --resume game.json --bots human,random", *prying, ":view p2").split("p1> :view p2")
    assert "jack" in before and "king" not in before.replace("jack queen king", "")
    assert re.search(r"card +\? +king", after)


def test_taking_back_another_persons_secret_move_does_not_show_it(typed):
    output = typed("play goofspiel --bots human --seed 1", "", "bid 11", "", ":undo")
    assert "bid 11" not in output.split("<cleared>")[-1]
    assert output.split("<cleared>")[-1].startswith("\nPass the keyboard to p1")


def test_replay_shows_what_the_chosen_viewer_saw(piped):
    rulewright.Match.from_steps(rulewright.load("kuhn_poker"), ["jack", "king", "bet", "fold"]).save("game.json")
    public, own, early = (piped(f"replay game.json {more}").stdout for more in ("", "--view p2", "--view all --to 1"))
    assert "p1 wins" in public and "jack" not in public and "king" not in public
    assert "king" in own and "jack" not in own
    assert "jack and king" in early and "p2 is to move" in early


def test_the_manual_lists_every_command():
    manual = (ROOT / "docs" / "play.md").read_text(encoding="utf-8")
    assert [name for name in commands.NAMES if f"| `:{name}" not in manual] == []


def test_a_game_is_kept_where_no_file_s_name_can_hold_its_title(folder):
    rules = folder / "market.rules"
    rules.write_text(rules.read_text().replace("Market", "Caf\u00e9"), encoding="utf-8")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command, lines = [sys.executable, "-m", "rulewright", "play", "market"], "save\n:save\n:save \u00e9.json\n"
    result = subprocess.run(command, input=lines.encode(), env=plain, capture_output=True, check=False)
    assert b"Traceback" not in result.stderr
    for path in (*folder.glob("caf*.json"), kept := next((folder / "state" / "saves").iterdir())):
        assert rulewright.resume(path).value("p1.coins") == 6
    assert kept.name.startswith("caf") and len(list(folder.glob("caf*.json"))) == 1


@pytest.mark.parametrize("command", ["save", "load", "scenario", "reload"])
def test_an_impossible_name_for_a_file_is_refused(piped, command):
    result = piped("play market", f":{command} a\0b")
    assert result.exit_code == 1 and "no file's name can have" in result.stderr


def test_an_error_that_a_bot_meets_is_shown_only_to_who_sees_all_and_the_game_goes_on(typed, folder):
    (folder / "held.rules").write_text(
        'game "Held" for 2 players\n'
        "state shelf: count seen by p1\n"
        "phase main:\n"
        "    ask p1:\n"
        "        action sell: shelf -= 1\n"
        "        action keep\n"
        "    ask p2:\n"
        "        action wait(n: 1..2)\n"
    )
    output = typed("play held.rules --bots greedy,human", ":view all", "", "", "wait 1")
    withheld, _, shown = output.partition("You see everything")
    assert "a line of play that a bot tried out" in withheld and "held.rules:5" not in withheld
    assert shown.count("held.rules:5") == 1 and "keep" in shown.partition("held.rules:5")[2]
