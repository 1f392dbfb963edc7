import copy
import json
import pickle
from collections import Counter

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.cli.common import split_list
from rulewright.interpreter import rng
from support import BUNDLED, game_of, play_at_random

DICE = (
    "state die: 1..6\nphase main:\n    repeat:\n        die = random(1..6)\n        ask p1:\n            action again"
)


def rolls(match, times=12):
    return [(match.play("again"), match.value("die"))[1] for _ in range(times)]


def test_the_generator_is_splitmix64_and_never_changes():
    # The first outputs of the reference SplitMix64 from state 0.
    assert [rng.roll(0, step, 2**64) for step in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    assert rolls(game_of(DICE).start(seed=7)) == [2, 6, 6, 4, 3, 3, 4, 5, 1, 6, 2, 6]


def test_draws_are_even():
    counts = Counter(rng.roll(seed, step, 6) for seed in range(200) for step in range(30))
    assert sum((counts[side] - 1000) ** 2 / 1000 for side in range(6)) < 20.5  # Chi-squared, 5 degrees, p = 0.001.


def test_a_copy_has_the_same_draws_unless_it_is_given_a_seed():
    match = game_of(DICE).start()
    replayed = match.game.start(seed=match.seed)
    same, fresh, deep = match.copy(), match.copy(seed=match.seed + 1), copy.deepcopy(match)
    assert fresh.state() == match.state()
    assert rolls(match, 30) == rolls(same, 30) == rolls(replayed, 30) == rolls(deep, 30) != rolls(fresh, 30)


def test_undo_takes_back_the_draws_too():
    match = game_of(DICE).start(seed=1)
    first = rolls(match)
    for _ in first:
        match.undo()
    with pytest.raises(rulewright.Error, match="nothing has been played"):
        match.undo()
    assert rolls(match) == first


def test_until_the_end_the_standings_are_provisional():
    match = rulewright.load("amyitis", players=3, options={"rows": 3, "ur.plant": 3}).start(seed=7)
    assert (match.asked, match.over, match.winners, match.chances()) == ("p1", False, [], {})
    assert match.places == {"p1": 1, "p2": 1, "p3": 1}
    assert (match.value("ur.plant"), match.value("count(offer[3])")) == (3, 3)
    play_at_random(match, 5000)
    assert (match.asked, match.moves(), match.why_not("pass")) == (None, [], "the game is over")
    assert match.winners == [seat for seat, place in match.places.items() if place == 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"game": "amytis"}, "did you mean `amyitis`?"),
        ({"game": "a\0b"}, "a"),
        ({"game": "amyitis", "players": 5}, "is for 2 to 4 players, not 5"),
        ({"game": "amyitis", "players": "2"}, "not '2'"),
        ({"game": "amyitis", "options": {"row": 2}}, "did you mean `rows`?"),
        ({"game": "amyitis", "options": {"rows": 7}}, "7 is outside the type `1..6`"),
        ({"game": "amyitis", "options": {"rows": True}}, "a number is needed"),
        ({"game": "amyitis", "options": {"rows": 2.5}}, "cannot be a setting"),
        ({"game": "amyitis", "options": {"rows": "2\nend"}}, "not a setting"),
        ({"game": "amyitis", "options": {"ur.plnt": 2}}, "did you mean `plant`?"),
        ({"game": "amyitis", "variants": ["pangea"]}, "not a variant"),
    ],
)
def test_a_wrong_call_is_explained(arguments, words):
    with pytest.raises(rulewright.Error) as raised:
        rulewright.load(**arguments)
    assert words in str(raised.value)


def test_wrong_calls_on_a_match():
    game = game_of(DICE)
    for call in (lambda: game.start(chance="yes"), lambda: game.start(seed="x"), lambda: game.start().view("p9")):
        with pytest.raises(rulewright.Error):
            call()
    with pytest.raises(rulewright.RulesError, match="did you mean `die`"):
        game.start().value("dice")
    with pytest.raises(rulewright.IllegalMove):
        game.start().play(None)


def test_games_and_errors_cross_between_processes():
    game = pickle.loads(pickle.dumps(rulewright.load("amyitis", players=3, options={"rows": 1})))
    assert (game.players, game.options) == (3, {"rows": 1})
    with pytest.raises(rulewright.IllegalMove) as raised:
        game.start().play("travel ur")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda state: state["Player"]["p1"].update(talents=-1),
        lambda state: state["Player"]["p1"].update(talents=True),
        lambda state: state["Player"]["p1"].update(goods={"gold": 1}),
        lambda state: state["Player"]["p1"].update(goods={"wine": -1}),
        lambda state: state["Player"]["p1"].pop("camels"),
        lambda state: state["Player"].pop("p2"),
        lambda state: state["Player"].update(p3=state["Player"]["p1"]),
        lambda state: state["Canal"]["a1_b1"].update(cubes=["p1", "p1", "p1"]),
        lambda state: state["offer"].pop("2"),
        lambda state: state.update(caravan="rome"),
        lambda state: state.update(caravan={"hidden": True}),
        lambda state: state.update(extra=1),
        lambda state: state.pop("leading"),
    ],
)
def test_the_schemas_are_tight(amyitis, spoil):
    match = amyitis.start(seed=1)
    for data, schema in ((match.state(), amyitis.state_schema()), (match.view("p1"), amyitis.view_schema())):
        assert Draft202012Validator(schema).is_valid(data)
        spoil(data)
        assert not Draft202012Validator(schema).is_valid(data)


@pytest.fixture(scope="module")
def amyitis():
    return rulewright.load("amyitis")


def test_a_state_called_control_keeps_its_value():
    game = game_of("kind Ländle: süd\nstate control: Ländle = süd")
    state = game.start().state()
    Draft202012Validator(game.state_schema()).validate(state)
    assert state["control"] == "süd" and state["@control"]["stack"]


def run(*arguments):
    return CliRunner().invoke(command_line, arguments, catch_exceptions=False)


def test_games_lists_what_is_bundled():
    assert [line.split()[0] for line in run("games").stdout.splitlines()] == BUNDLED


def test_schema_takes_the_common_options():
    result = run("schema", "amyitis", "--players", "3", "--with", "amyitis_box_rules", "--set", "rows=1")
    assert json.loads(result.stdout)["properties"]["offer"]["minProperties"] == 1


def test_exit_statuses(tmp_path):
    (tmp_path / "bad.rules").write_text('game "G" for 1 player\nphase main: oops()\n')
    broken = run("schema", str(tmp_path / "bad.rules"))
    assert (broken.exit_code, broken.stdout) == (1, "")
    assert "bad.rules:2:13" in broken.stderr
    for wrong in (["nothing"], ["pig", "--players", "99"], ["pig", "--set", "x"], ["pig", "--set", "x=1"]):
        assert run("schema", *wrong).exit_code == 2
    assert "set twice" in run("schema", "pig", "--set", "target=20", "--set", "target=30").stderr


def test_lists_split_at_commas_outside_brackets():
    assert split_list('1, {a: 1, b: 2},"x,y",[1,2]') == ["1", "{a: 1, b: 2}", '"x,y"', "[1,2]"]
