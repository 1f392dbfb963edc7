import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from rulewright import syntax
from rulewright.check.validation import StateValidator
from rulewright.diagnostics import Source
from rulewright.interpreter import EvalError
from rulewright.runtime.simulator import simulator
from rulewright.runtime.work import MeteredMachine, WorkCounter
from rulewright.session.scenarios import Step, write_scenario
from support import game_of

POT = """
state pot: 0..{most}
phase main:
    repeat 12:
        for me in Player:
            ask me:
                action wait(n: 1..3)
                action add(n: 1..2): pot += n
                action roll: roll()
effect roll:
    let die = random(1..3)
    if pot == 0: pot = die
"""

DEAL = """
option hand_size: 1..5 = 2
state deck: set of 1..12 = 1..12
each Player has hand: set of 1..12
phase main:
    for p in Player:
        repeat hand_size: p.hand += draw(deck)
"""

DOUBLE = """
phase main:
    repeat 30:
        ask p1:
            action throw:
                let a = random(1..6)
                let b = random(1..6)
                let share = 6 // (a + b - 12)
                say "{share}"
"""


SLOW = """
game "Slow" for 2 players
state n: int
phase main:
    repeat 10:
        ask p1:
            action go: n = sum((a + n) % 7 for a in 1..900)
    {last}
"""


def errors(problems):
    return [each for each in problems if each["severity"] == "error"]


@pytest.mark.parametrize(
    ("text", "arguments", "code", "most_steps"),
    [
        (POT.format(most=8), [], "outside-type", 5),
        (POT.format(most=99) + "always pot < 7 or players == 2", [], "broken-always", 6),
        (DEAL, [], "chance-from-nothing", 0),
        (DEAL, ["--set", "hand_size=5"], "chance-from-nothing", 0),
        (DOUBLE, [], "division-by-zero", 3),
        (POT.format(most=99) + "measure m(p: Player) = 1 // (pot % 2)", [], "division-by-zero", 48),
        (POT.format(most=99) + "guide p by 1 // (pot - 3)", [], "division-by-zero", 2),
        (POT.format(most=99) + "state x: bool seen by Player[1 // (pot - 3)]", [], "division-by-zero", 2),
        ("phase main:\n    repeat:\n        let die = random(1..6)", [], "endless-loop", 0),
    ],
)
def test_an_error_comes_with_a_short_scenario_that_shows_it(desk, monkeypatch, text, arguments, code, most_steps):
    monkeypatch.setattr("rulewright.runtime.history.MAX_CHANCE_STEPS", 2_000)
    (problem,) = errors(desk.problems(text, *arguments))
    scenario = problem["notes"][-1]
    assert problem["code"] == code and scenario.count('"') // 2 - 1 <= most_steps
    with (desk.folder / "game.rules").open("a") as file:
        file.write(scenario)
    report = desk.report("game.rules", "--playouts", "0")
    (again,) = errors(report["problems"])
    assert (again["code"], again["line"], report["scenarios"]["failed"]) == (code, problem["line"], 1)
    assert problem["message"].startswith(again["message"])


def test_an_error_under_an_added_variant_is_shown_again_by_a_file_of_tests(desk):
    desk.write_game(POT.format(most=99))
    desk.write("small.rules", 'variant "Small" of "game"\nreplace state pot: 0..3\n')
    (problem,) = errors(desk.report("game.rules", "--with", "small")["problems"])
    desk.write("t.rules", 'tests of "game"\n' + problem["notes"][-1])
    assert desk.found("t.rules") == []
    assert desk.found("t.rules", "--with", "small") == [("outside-type", "game.rules")]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (DEAL, "(seen with hand_size = 5 and 3 players)"),
        ("option size: 0..3 = 1\nstate n: int = 6 // size", "(with size = 0)"),
        ("option size: count = 1\nstate n: int = 6 // size", "(with size = 0)"),
        ("option hard: bool = false\nstate n: 0..1 = 2 if hard else 1", "(with hard = true)"),
        ("kind M: a, b, c\noption mode: M = a\nstate n: int = 6 // (mode.index - 2)", "(with mode = b)"),
        ("state n: int = 6 // (players - 3)", "(with 3 players)"),
        ("state n: int = 6 // (players - players)", "divides by zero"),
    ],
)
def test_a_mistake_is_reported_once_and_says_when_it_arises(desk, text, ending):
    (problem,) = errors(desk.problems(text))
    assert problem["message"].endswith(ending)


def test_the_ends_of_32_bits_are_not_tried(desk):
    assert errors(desk.problems("option bonus: int = 1\nstate n: int = bonus * 2")) == []


def test_players_and_settings_narrow_the_check(desk):
    assert errors(desk.problems(DEAL, "--players", "2")) == []
    assert errors(desk.problems(DEAL, "--set", "hand_size=4")) == []


def test_independent_errors_are_all_found(desk):
    text = "state n: count\nphase main:\n    ask p1:\n        action a: n -= 1\n        action b: n = 1 // n"
    assert desk.codes(text) == ["outside-type", "division-by-zero"]


@pytest.mark.parametrize("line", ["measure m = 1 // n", "guide p by 1 // n", "state x: bool seen by Player[1 // n]"])
def test_what_only_reports_bots_and_views_evaluate_is_tried(desk, line):
    assert [each["code"] for each in errors(desk.problems(f"state n: int\n{line}"))] == ["division-by-zero"]


@pytest.mark.parametrize("steps", ["expect over\n    given: pot = 0", "start aside\n    expect over"])
def test_a_made_up_position_need_not_suit_the_measures(desk, steps):
    text = "state pot: int\nphase main: pot = 1\nphase aside: pot = 0\nmeasure m = 1 // pot\n"
    assert errors(desk.problems(f'{text}scenario "Made up":\n    {steps}')) == []


RARE = """
game "Rare" for 2 players
state n: 0..9 = 1
{declaration}
phase main:
    let ticket = random(1..2000)
    if ticket == 1234: n = 0
    ask p1:
        action wait
        {action}
"""


@pytest.mark.parametrize(
    ("declaration", "action", "code"),
    [
        ("", "action pay_up: n -= 1", "outside-type"),
        ("always n > 0", "", "broken-always"),
        ("measure m = 1 // n", "", "division-by-zero"),
        ("guide p by 1 // n", "", "division-by-zero"),
        ("each Player has x: bool seen by Player[1 // n]", "", "division-by-zero"),
    ],
)
def test_the_default_run_finds_an_error_in_one_game_of_thousands(desk, native_games, declaration, action, code):
    desk.write_game(RARE.format(declaration=declaration, action=action))
    (problem,) = errors(desk.report("game.rules")["problems"])
    assert problem["code"] == code and 'chance "1234"' in problem["notes"][-1]


def test_what_only_native_games_reach_is_not_reported(desk, native_games):
    action = "action claim: require lucky\n        action never: require n == 5"
    rule = "rule lucky:\n    if n == 0: return true\n    return false"
    desk.write_game(RARE.format(declaration=rule, action=action))
    assert desk.found("game.rules", "--playouts", "100") == [("never-legal", "game.rules")]
    report = desk.report("game.rules")
    assert [each["message"].split()[0] for each in report["problems"]] == ["`never`"]
    assert report["playouts"] > 30_000 and report == desk.report("game.rules")


def test_a_guide_that_fails_only_at_the_end_hides_no_error(desk, native_games):
    text = RARE.format(declaration="state left: 0..1 = 1\nguide p by 1 // left\nmeasure m = 1 // n", action="")
    desk.write_game(text + "    left = 0")
    assert [each["line"] for each in errors(desk.report("game.rules")["problems"])] == [5]


def test_a_rare_game_is_unfinished_only_if_it_is_more_than_long(desk, native_games):
    for loop, codes in [("while n == 0", ["unfinished"]), ("repeat 400 * (1 - n)", [])]:
        stall = f"    {loop}:\n        ask p2:\n            action stall"
        desk.write_game(RARE.format(declaration="", action="") + stall)
        assert [code for code, _ in desk.found("game.rules")] == codes


def test_games_past_the_sample_are_native_and_counted(desk, native_games):
    desk.write_game('game "G" for 2 players')
    assert desk.report("game.rules", "--playouts", "500000")["playouts"] == 500_000


def test_a_hundred_playouts_take_no_more_work_than_the_default(desk, native_games, monkeypatch):
    monkeypatch.setattr("rulewright.check.playouts.DEFAULT_WORK", 200_000)
    counters = []
    monkeypatch.setattr(
        "rulewright.check.checker.WorkCounter", lambda n: counters.append(WorkCounter(n)) or counters[-1]
    )
    desk.write_game(SLOW.format(last="end"))
    default, hundred = (desk.report("game.rules", *more)["playouts"] for more in ([], ["--playouts", "100"]))
    assert default > hundred == 100 and counters[1].spent <= counters[0].spent


@pytest.mark.parametrize(("last", "codes"), [("end", []), ("n = 1 // (n - n)", ["division-by-zero"])])
def test_a_game_too_dear_for_the_interpreter_is_played_in_native_code(desk, native_games, monkeypatch, last, codes):
    monkeypatch.setattr("rulewright.check.playouts.MAX_WORK_IN_A_GAME", 20_000)
    assert desk.codes(SLOW.format(last=last)) == codes


def test_without_native_code_the_interpreter_plays_what_is_asked(desk, native_games, monkeypatch):
    monkeypatch.setattr("rulewright.check.playouts.simulator", lambda graph, **_: simulator(graph, "interpreter"))
    desk.write_game('game "G" for 2 players')
    assert [desk.report("game.rules", *more)["playouts"] for more in ([], ["--playouts", "150"])] == [100, 150]


def test_the_seed_alone_decides_the_games(desk):
    desk.write_game(POT.format(most=99) + "measure m = 1 // (pot - pot)")
    first, again, other = (desk.run("game.rules", "--playouts", "1", "--seed", seed).stdout for seed in "112")
    assert first == again != other


def test_playouts_are_for_each_count_and_a_quarter_for_each_end_of_an_option(desk):
    desk.write_game('option n: 1..3 = 2\nphase main:\n    say "{n}"')
    assert [desk.report("game.rules", "--playouts", n)["playouts"] for n in "08"] == [0, 2 * 8 + 4 * 2]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("state x: 0..3", 4),
        ("state x: 0..3 = 1", True),
        ("state x: Player = p1", None),
        ("state x: set of 1..3 = {1}", (1, 1)),
        ("state x: set of 1..3", (4,)),
        ("state x: bag of Player = {p1}", {1: 0}),
        ("state x: list of Player max 1 = [p1]", (1, 1)),
        ("each Player has x[1..2]: count", ((0, 0), (0, -1))),
    ],
)
def test_a_position_outside_the_schema_is_caught(field, value):
    machine = MeteredMachine(game_of(field).graph, None, WorkCounter(10**6))
    validator, position, layout = StateValidator(machine, {}), machine.start(), machine.evaluator.layout
    validator.check(position)
    state = layout.copy(position.state)
    setattr(state, layout.attribute[machine.graph.fields[0]], value)
    with pytest.raises(EvalError) as raised:
        validator.check(evolve(position, state=state))
    assert raised.value.problem.code == "bad-state"


def test_random_games_are_held_to_the_schema(desk, monkeypatch):
    schema = game_of("state pot: 0..5").state_schema()
    monkeypatch.setattr("rulewright.check.validation.state_schema", lambda graph: schema)
    assert desk.codes(POT.format(most=200)) == ["bad-state"]


@settings(max_examples=30)
@given(
    st.text('ab "\\{}#\n', max_size=9),
    st.lists(st.tuples(st.sampled_from(["play", "chance"]), st.sampled_from(["go a1", "-3", "x" * 70]))),
)
def test_a_written_scenario_reads_back(title, steps):
    file, problems = syntax.parse(
        Source("s", write_scenario(title, [*map(Step._make, steps), Step("expect", "true")], ["players = 3"]))
    )
    (scenario,) = file.declarations
    assert problems == [] and scenario.title == " ".join(title.split())
    read = [(step.word, step.move) for step in scenario.steps[:-1]]
    assert read == steps
