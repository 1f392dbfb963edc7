"""Typing moves, at a terminal and in a pipe."""

import pytest

import rulewright
from rulewright import render
from rulewright.repl import menus, screen
from rulewright.repl.entry import Reader, as_shown
from support import game_of, play_at_random


def steps_after(run, *lines, arguments="play market --bots human --seed 1"):
    run(arguments, *lines, ":save game.json")
    return rulewright.resume("game.json").steps


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("BUY Salt  2", "buy salt 2"),
        ("bu sil 1", "buy silk 1"),
        ("2", "buy salt 2"),
        ("silk 2", "buy silk 2"),
        ("park b1_a1", "park a1_b1"),
        ("A1_A2", "park a1_a2"),
        ("park a1-b1", "park a1_b1"),
        ("sav", "save"),
        ("\ufeffsave\r", "save"),
        ("# old line ends\rsave\r", "save"),
    ],
)
def test_what_is_forgiven(piped, line, move):
    assert steps_after(piped, "# a comment", "", line) == [move]


@pytest.mark.parametrize("line", ["barter silk+salt", "barter sil sa", "bart silk + salt"])
def test_a_pick_may_come_in_any_order(piped, line):
    assert steps_after(piped, ":set p1.goods = {salt, silk, wine}", line) == ["barter salt+silk"]


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("build on town hall, 2", "build_on town_hall 2"),
        ("Build On Town Hall 2", "build_on town_hall 2"),
        ("build_on town 2", "build_on town 2"),
        ("build on town 2, 1", "build_on town_2 1"),
        ("build on town 2 1", "build_on town_2 1"),
        ("sell town hall + town 2", "sell town_2+town_hall"),
        ("sell town, town hall", "sell town+town_hall"),
    ],
)
def test_names_may_be_typed_with_spaces(line, move):
    match = game_of("""
        kind Site: town, town_2, town_hall
        phase main:
            ask p1:
                action build_on(site: Site, floors: 1..2)
                action sell(sites in picks(Site, 2))
    """).start()
    offer, words = Reader(render.PlayerView(match.game, match.position, "p1")).read(line)
    assert " ".join([offer.action, *words]) == move


@pytest.mark.parametrize("name", ["ember", "pangea", "island", "tickets"])
def test_the_screen_has_no_internal_name_and_what_it_shows_can_be_typed(name):
    match = rulewright.load(name).start(seed=1)
    play_at_random(match, 14)
    scene, view = render.scene(match, match.asked), render.PlayerView(match.game, match.position, match.asked)
    lines = screen.position(scene, [""] * match.game.players, 100) + menus.decision(match, scene, 100, ())
    assert [line.plain for line in lines if "_" in line.plain] == []
    for move in match.moves()[:20]:
        offer, words = Reader(view).read(as_shown(view, move.split(), is_move=True))
        assert [offer.action, *words] == move.split()


def test_a_corner_may_be_named_after_any_of_its_cells(piped):
    assert steps_after(piped, "dig b2_s", arguments="play oasis") == ["dig a1_ne"]


def test_a_whole_name_is_never_taken_for_the_start_of_another(piped):
    result = piped("play hex --set size=10", *(f"place a{row}" for row in range(1, 10)), "place a1")
    assert (result.exit_code, "a1 is taken" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("buy wine 1", "cannot play `buy wine 1`: wine is sold out"),
        ("buy w", "wine is sold out"),
        ("bye salt 1", "did you mean `buy`?"),
        ("buy slat 1", "did you mean `salt`?"),
        ("buy s 1", "`s` could be salt or silk"),
        ("buy salt", "it is written `buy GOOD MANY`"),
        ("buy salt 1 1", "it is written"),
        ("99", "they go from 1 to 11"),
        ("collect", "no action `collect` now"),
        ("undo", "`:undo`"),
        (":udno", "did you mean `undo`?"),
        (":undo", "nothing to undo"),
        ("\x1b[31m", "no action"),
    ],
)
def test_a_pipe_fails_at_a_bad_line_and_goes_no_further(piped, line, message):
    result = piped("play market", line, "save")
    assert result.exit_code == 1
    assert result.stderr.startswith("error: line 1: ") and message in result.stderr
    assert "\x1b" not in result.output and "p1     save" not in result.stdout


def test_a_pipe_has_no_prompts_and_gives_every_move_of_every_player(piped):
    result = piped("play market --seed 1", "gamble", "collect", *["save"] * 5)
    assert result.exit_code == 0
    assert "The game is over: p1 wins." in result.stdout and "p1>" not in result.stdout


def test_after_the_end_a_stream_of_numbers_stops_but_a_move_is_illegal(piped):
    assert piped("play market", *["1"] * 20).exit_code == 0
    assert "the game is over" in piped("play market", *["save"] * 7).stderr


def test_an_action_alone_asks_until_it_has_good_parameters(typed):
    assert steps_after(typed, "park", "", "buy", "wine", "7", "2", "2") == ["buy silk 2"]


def test_a_lone_move_plays_itself_only_at_a_terminal_and_unless_told_not_to(typed, piped):
    assert steps_after(typed, "gamble")[-1] == "collect"
    assert steps_after(typed, ":auto off", "gamble")[-1] != "collect"
    assert steps_after(piped, "gamble")[-1] != "collect"


def test_where_the_choices_are_numbers_a_number_means_itself(typed):
    steps = steps_after(typed, *["1"] * 6, "2", "1", arguments="play connect_four --bots human")
    assert steps == ["drop 1"] * 6 + ["drop 2"]


def test_a_long_list_is_grouped_by_action(typed):
    output = typed("play hex --bots human", ":moves")
    before, after = output.split("p1> :moves")
    assert "121 moves: AT can be a1 b1" in before and "place k11" not in before
    assert "121) place k11" in after


def test_at_a_terminal_the_others_are_bots_unless_told_otherwise(typed):
    assert "You play p1, against mcts." in typed("play market")


@pytest.mark.parametrize("arguments", ["", "market --bots human,random,random", "market --bots clever", "nothing"])
def test_a_wrong_call_has_status_2(piped, arguments):
    assert piped(f"play {arguments}").exit_code == 2
