"""An error that a bot meets while it looks ahead is reported, with a legal history that reaches it."""

import shlex
from textwrap import dedent

import pytest
from click.testing import CliRunner

import rulewright
from lab.helpers import call, report
from rulewright import bots
from rulewright.bots.arena import Contest, play
from rulewright.bots.registry import parse_bot
from rulewright.bots.seats import Seat
from rulewright.cli import rulewright as command_line
from rulewright.runtime.simulator import Status, simulator
from support import game_of, played

ENGINES = ["native", "interpreter"]

IDOL = """
    game "Idol" for 2 players
    option room: 1..20 = 5
    kind Card:
        | name | points |
        | rug  | 2      |
        | idol | 9      |
    each Player has points: count
    state shelf: 0..room
    rank p by p.points
    phase main:
        repeat 3:
            for me in Player:
                ask me:
                    action buy(c: Card):
                        shelf = c.points
                        me.points += c.points
"""
SOUND = IDOL.replace("= 5", "= 9")
DEBTS = SOUND + "    each Player has debts: count\n    guide p by p.points // p.debts\n"

# It fails only far down one line, after chance, and with cards that the seats do not see.
DEEP = """
    game "Deep" for 2 players
    state deck: set of 1..6 = 1..6 seen by nobody
    state depth: 0..4
    each Player has card: count seen by {viewers}
    rank p by p.card
    phase main:
        for p in Player: p.card = draw(deck)
        repeat 3:
            for me in Player:
                ask me:
                    action dig: depth += random(0..1)
                    action rest
"""


def assert_reaches(game, error):
    """The error's steps are legal, and the last of them fails in the same way."""
    match = played(game, *error.moves[:-1])
    with pytest.raises(rulewright.PlayError) as raised:
        match.play(error.moves[-1])
    assert (raised.value.problem.message, raised.value.problem.span) == (error.problem.message, error.problem.span)


def written(folder, text):
    (path := folder / "game.rules").write_text(dedent(text).lstrip())
    return path


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("bot", ["greedy", "mcts:5", "learned", "learned:5"])
def test_a_move_that_fails_is_not_just_shunned(bot, engine):
    game = game_of(IDOL)
    record = play(runner := simulator(game.graph, engine), [parse_bot(bot)] * 2, 1)
    assert (record.status, record.error.problem.code) == (Status.ERROR, "outside-type")
    assert list(map(runner.codebook.text, record.steps)) == record.error.moves
    assert f"The bot `{bot.removesuffix(':5') if 'learned' in bot else bot}` met this" in str(record.error)
    assert_reaches(game, record.error)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("viewers", ["Player", "self"], ids=["open", "hidden"])
def test_an_error_in_a_rollout_comes_with_its_whole_line(viewers, engine):
    game = game_of(DEEP.format(viewers=viewers))
    runner = simulator(game.graph, engine)
    errors = [play(runner, [parse_bot("mcts:60")] * 2, seed).error for seed in range(12 if engine == "native" else 4)]
    met = [error for error in errors if error and "looked ahead" in str(error)]
    assert met
    for error in met:
        assert_reaches(game, error)


@pytest.mark.parametrize("bot", ["mcts:200", "learned"])
def test_an_error_on_which_native_code_gives_up_is_found_in_the_same_line(bot):
    """It has no room to list so many outcomes, and only the interpreter knows that the rules have none either."""
    game = game_of("""
        state depth: count
        phase main:
            repeat 4:
                ask p1:
                    action dig: depth += 1
                    action rest
            depth = random(1..(500000 if depth == 4 else 2))
    """)
    with pytest.raises(rulewright.PlayError, match="met this while") as raised:
        raise Contest(simulator(game.graph), [parse_bot(bot)] * 2, 1).play(10).error
    assert (raised.value.problem.code, raised.value.moves) == ("too-many-moves", ["dig"] * 4)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_in_others_choices_at_an_ask_each_is_reported(engine):
    game = game_of("""
        state pot: 0..1
        phase main:
            ask each me in Player:
                action put(n: 1..2): pot += n
    """)
    error = play(simulator(game.graph, engine), [parse_bot("greedy")] * 2, 1).error
    assert "looked ahead for p1" in str(error)
    assert_reaches(game, error)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("bot", "rules", "place"),
    [
        ("greedy", DEBTS, "p.points // p.debts"),
        (
            "mcts:5@thrift",
            DEBTS.replace("guide", "guide thrift").replace("repeat 3", "repeat 30"),
            "p.points // p.debts",
        ),
        ("greedy", SOUND.replace("by p.points", "by 99 // p.points"), "99 // p.points"),
        ("greedy", SOUND + "    team p by 99 // p.points\n", "99 // p.points"),
    ],
    ids=["guide", "named guide", "rank", "team"],
)
def test_a_judgement_that_fails_is_reported(bot, rules, place, engine):
    game = game_of(rules)
    error = play(simulator(game.graph, engine), [parse_bot(bot)] * 2, 1).error
    assert (error.problem.code, error.problem.span.text) == ("division-by-zero", place)
    assert ("unless it has a `guide`" in str(error)) == ("by 99" in rules and "team" not in rules)
    assert not played(game, *error.moves).over


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("bot", ["greedy", "mcts:20"])
def test_a_world_that_cannot_be_raises_no_error(bot, engine):
    """Every deal of two different cards is sound, so only a world that was not dealt by the rules could fail."""
    game = game_of("""
        state deck: set of 1..3 = 1..3 seen by nobody
        each Player has card: count seen by self
        rank p by p.card * (6 // (p1.card - p2.card))
        phase main:
            for p in Player: p.card = draw(deck)
            for me in Player:
                ask me:
                    secret action peek(at: 1..2): say "{6 // (me.card - me.next.card) > 0}" to me
    """)
    runner = simulator(game.graph, engine)
    assert {play(runner, [parse_bot(bot)] * 2, seed).status for seed in range(8)} == {Status.FINISHED}


def test_an_edit_that_breaks_only_other_worlds_raises_no_error():
    game = game_of("""
        state card: count seen by nobody
        state gap: int = 1 seen by nobody
        state points: int
        phase main:
            card = random(1..3)
            ask p1:
                action divide(n: 1..2): points = n // (card - gap + 1)
    """)
    (match := played(game, "3")).edit("gap = 2")
    assert all(bots.choose(match, bot, seed) for bot in ("greedy", "mcts:20") for seed in range(4))
    match.edit("gap = 4")
    with pytest.raises(rulewright.PlayError, match="divides by zero"):
        bots.choose(match, "mcts:40")


@pytest.mark.parametrize("bot", ["greedy", "mcts:50"])
def test_a_seat_reports_an_error_once_and_then_plays_on(bot):
    match, seat = game_of(IDOL).start(1), Seat(bot)
    with pytest.raises(rulewright.PlayError, match="9 is outside") as raised:
        seat.advise(match.history, 1)
    assert_reaches(match.game, raised.value)
    assert (match.steps, seat.advise(match.history, 1)[0].move) == ([], "buy rug")


@pytest.mark.parametrize("bot", ["greedy", "mcts", "learned"])
def test_choose_raises_it_every_time(bot):
    match = game_of(IDOL).start(1)
    for _ in range(2):
        with pytest.raises(rulewright.PlayError, match="9 is outside"):
            bots.choose(match, bot)


def test_the_command_in_a_report_saves_the_line_that_failed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call("simulate", written(tmp_path, IDOL), "--bots", "greedy", "--games", 2, "--json", status=1)
    saved = call(*shlex.split(result.stderr.partition("To save it: rulewright ")[2].splitlines()[0]))
    assert "just before `buy idol` makes the rules fail" in saved.output
    with pytest.raises(rulewright.PlayError, match="9 is outside"):
        rulewright.resume("game-1.json").play("buy idol")


@pytest.mark.parametrize(
    "words",
    [
        "simulate --bots greedy,random --games 4",
        "simulate --bots greedy,mcts:5 --round-robin --games 4",
        "simulate --bots auto --games 4",
        "compare --set room=9,10 --bots greedy --games 4",
        "balance --bots greedy --games 4",
        "tune --vary room=9..10 --goal seat=even --bots greedy --games 4",
    ],
)
def test_every_command_reports_it_and_exits_with_1(tmp_path, words):
    command, *options = words.split()
    output = call(command, written(tmp_path, DEBTS), *options, status=1).output
    assert "divides by zero" in output and "To save it" in output


def test_an_error_that_only_the_tournament_meets_is_kept_and_reported(tmp_path):
    """Nothing but a search looks far enough ahead, and a run of one decision does not."""
    rules = DEEP.format(viewers="Player").replace("repeat 3", "repeat 4").replace("0..4", "0..6")
    result = call("simulate", written(tmp_path, rules), "--bots", "auto", "--games", 1, "--json", status=1)
    _, _, told = result.stderr.partition("in the tournament: error[outside-type]")
    path = shlex.split(told.partition("makes the rules fail: ")[2].splitlines()[0])[-1]
    with pytest.raises(rulewright.PlayError, match="7 is outside"):
        rulewright.resume(path).play("1")


def test_a_failure_in_training_fails_each_game_of_that_bot(tmp_path):
    found = report("simulate", written(tmp_path, IDOL), "--bots", "learned", "--games", 3, status=1)
    assert found["errors"] == 3 and "while it practised" in found["first_errors"][0]["message"]


def test_play_tells_of_it_and_keeps_the_game_and_the_bots_secret(tmp_path):
    rules = """
        game "Held" for 2 players
        kind Card: rug, idol
        state shelf: 0..5
        each Player has card: Card? seen by self
        phase main:
            p2.card = random({idol})
            ask p1:
                action wait(n: 1..2)
            ask p2:
                action sell(c in {p2.card}): shelf -= 1
                action keep
    """
    words = ["play", str(written(tmp_path, rules)), "--bots", "human,greedy"]
    result = CliRunner().invoke(command_line, words, input="wait 1\n", catch_exceptions=False)
    assert result.exit_code == 1 and "a line of play that a bot tried out" in result.output
    assert not any(word in result.output for word in ("idol", "shelf -=", "game.rules:"))
    resumed = shlex.split(result.output.partition("To resume it:\n")[2].splitlines()[0])[-1]
    assert rulewright.resume(resumed).steps == ["idol", "wait 1"]
