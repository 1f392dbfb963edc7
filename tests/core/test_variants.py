import pytest

import rulewright
from support import game_of, played, problems_of

BASE = """
    option goal: 1..9 = 3
    kind Good: fish, salt
    kind Hut:
        | name | points | copies |
        | hut  | 1      | 2      |
    state trail: list of 1..9 max 30
    rule price(n: int) = n
    rule extras = {fish}
    effect mark(n: 1..9): trail += n
    phase main: turn(p1)
    phase turn(me: Player):
        repeat 2:
            ask me:
                action build(n: 1..2): mark(n)
                action done: break
        mark(9)
"""


def test_variants_combine_through_the_definitions_that_they_replace():
    game = game_of(BASE, "replace rule price(n: int) = price(n) + 1", "replace rule price(n: int) = price(n) * 10")
    assert game.start().value("price(2)") == 30


def test_a_replacement_may_be_empty():
    assert game_of(BASE, "replace rule extras = {}").start().value("Good - extras") == ["fish", "salt"]


def test_of_several_actions_beside_one_the_last_comes_first():
    variant = "action c beside turn.a\naction a beside turn.build\naction b beside turn.build\nremove action turn.build"
    assert game_of(BASE, variant).start().moves() == ["b", "a", "c", "done"]


def test_an_action_can_be_moved():
    moved = game_of(BASE, "remove action turn.build\naction build beside turn.done")
    assert moved.start().moves() == ["done", "build"]


NEW_TURN = """
    replace phase turn(player: Player):
        ask player:
            action build(height: 1..2): mark(5)
"""


def test_earlier_changes_stay_with_the_old_definition_but_hooks_survive():
    earlier = "action rest beside turn.build\nafter turn.build: mark(n + 5)\nafter turn: mark(me.index)"
    game = game_of(BASE, earlier, NEW_TURN)
    assert game.start().moves() == ["build 1", "build 2"]
    assert played(game, "build 2").value("trail") == [5, 7, 1]


def test_later_changes_reach_every_definition_that_is_still_called():
    game = game_of(
        BASE, NEW_TURN + "        turn(player)\n", "before turn.build: mark(8)\naction rest beside turn.build"
    )
    assert played(game, "build 1", "build 2", "rest").value("trail") == [8, 5, 8, 2, 9]


def test_a_definition_that_is_not_called_is_not_checked():
    assert game_of(BASE.replace("mark(9)", "mark(nonsense)"), NEW_TURN).start().moves() == ["build 1", "build 2"]


def test_an_action_of_a_definition_that_is_not_called_cannot_be_changed():
    (problem,) = problems_of(BASE, NEW_TURN, "remove action turn.done")
    assert problem.message == "`turn` has no action `done`"


def test_every_after_runs_however_the_action_is_left():
    hooks = "before turn.build: if n == 2: return\nafter turn.build: mark(6)\nafter turn.build: mark(7)"
    game = game_of(BASE, hooks.replace(": if", ":\n    if"))
    assert played(game, "build 1", "build 2").value("trail") == [1, 6, 7, 6, 7]


def test_the_remaining_afters_run_when_one_returns():
    game = game_of(BASE, "after turn.done: return\nafter turn.done: mark(4)\nafter turn: return\nafter turn: mark(5)")
    assert played(game, "done").value("trail") == [4, 5]


def test_a_hook_may_ask():
    game = game_of(BASE, "after turn:\n    ask me.next:\n        action done: mark(3)")
    match = played(game, "done")
    assert match.asked == "p2"
    match.play("done")
    assert match.value("trail") == [9, 3]


def test_replacing_a_kind_drops_earlier_changes_to_it():
    replaced = "replace kind Hut:\n    | name | points |\n    | hut | 4 |"
    game = game_of(BASE, "set hut.points = 7\nextend Hut: well", replaced)
    assert game.start().value("[h.points for h in Hut]") == [4]


def test_set_and_extend():
    more = """
        set hut.copies = 3
        set hut_3.points = goal
        extend Hut: well
        extend Good:
            | name | size |
            | tar  | 2    |
    """
    match = game_of(BASE, more, "set goal = 8").start()
    assert match.value("[h.points for h in Hut]") == [1, 1, 8, 0]
    assert match.value("[g.size for g in Good]") == [0, 0, 2]


def test_a_mistake_that_a_variant_causes_in_its_base_shows_both_places():
    (problem,) = problems_of(BASE, "set goal = 4\nreplace kind Good: tar")
    assert (problem.file, problem.message) == ("0", "nothing is called `fish`")
    assert [(label.span.file, label.span.line) for label in problem.related] == [("1", 3)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "base.rules").write_text('game "B" for 1..2 players\ninclude "parts/a.rules"\nphase main: end\n')
    (tmp_path / "parts/a.rules").write_text('kind Card from "cards.csv"\nrule n = 1\noption tags: set of Card = {}\n')
    (tmp_path / "parts/cards.csv").write_text("Name,Cost,Needs,Flavour\nTown Hall,2,,Big and old\nInn,,Town Hall,Ale\n")
    (tmp_path / "plus.rules").write_text('variant "Plus" of "base"\nreplace rule n = n + 1\n')
    (tmp_path / "times.rules").write_text('variant "Times" of "base.rules" for 2 players\nreplace rule n = n * 10\n')
    return tmp_path


def test_added_variants_apply_in_order_and_once(folder):
    def n(game, *variants):
        return rulewright.load(folder / game, variants=[folder / each for each in variants]).start().value("n")

    assert (n("base", "plus", "times"), n("times", "plus"), n("plus", "plus")) == (20, 11, 2)
    assert rulewright.load(folder / "times").players == 2


def test_a_variant_of_another_game_cannot_be_added(folder):
    with pytest.raises(rulewright.RulesError, match="is a variant of B, not of"):
        rulewright.load("tic_tac_toe", variants=[folder / "plus"])


def test_spreadsheets_and_settings(folder):
    match = rulewright.load(folder / "base", options={"inn.cost": 5, "tags": ["inn"]}).start()
    assert match.value("[c.cost for c in Card]") == [2, 5]
    assert (match.value("inn.needs"), match.value("inn.flavour"), match.value("tags")) == ("town_hall", "Ale", ["inn"])


def test_a_variant_may_have_the_name_of_the_bundled_game_that_it_changes(tmp_path):
    (tmp_path / "pig.rules").write_text('variant "Mine" of "pig"\n')
    assert rulewright.load(tmp_path / "pig.rules").title == "Pig (Mine)"


@pytest.mark.parametrize("line", ['include "secret.txt"', 'include "link.rules"', 'kind K from "secret.txt"'])
def test_no_other_kind_of_file_is_read(tmp_path, line):
    (tmp_path / "secret.txt").write_text("hunter2 hunter2\n")
    (tmp_path / "link.rules").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "game.rules").write_text(f'game "G" for 1 player\n{line}\nphase main: end\n')
    with pytest.raises(rulewright.RulesError) as raised:
        rulewright.load(tmp_path / "game.rules")
    assert [problem.code for problem in raised.value.problems] == ["unreadable-file"]
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("a", "b"), [('variant "A" of "b"', 'variant "B" of "a"'), ('game "A" for 1 player\ninclude "b"', 'include "a"')]
)
def test_a_circle_of_files_is_refused(tmp_path, a, b):
    (tmp_path / "a.rules").write_text(a)
    (tmp_path / "b.rules").write_text(b)
    with pytest.raises(rulewright.RulesError) as raised:
        rulewright.load(tmp_path / "a.rules")
    assert [problem.code for problem in raised.value.problems] == ["circular"]


LEVELS = """
    kind Card:
        | name  | cost | copies |
        | level | 1    | 1      |
    kind Tile:
        | name    | cost |
        | level_2 | 6    |
    rule Card.fame = 0
    rule Tile.fame = 0
"""


@pytest.mark.parametrize("column", ["cost", "fame"])
def test_a_set_means_the_kind_that_has_the_member(column):
    match = game_of(LEVELS, f"set level_2.{column} = 9").start()
    assert match.value(f"[Tile.level_2.{column}, level.{column}]") == [9, int(column == "cost")]
    (problem,) = problems_of(LEVELS, f"set level_2.{column} = 9", "set level.copies = 2")
    assert problem.message == "`level_2` is a row of Card and of Tile"
    (problem,) = problems_of(LEVELS, f"set level_3.{column} = 9")
    assert problem.message == "no table has a row `level_3`"


def test_only_a_row_has_a_number_of_copies():
    assert game_of(BASE, "set hut.copies = 3").start().value("count(Hut)") == 3
    (problem,) = problems_of(BASE, "set hut_1.copies = 3")
    assert problem.message == "no table has a row `hut_1`"
    assert game_of(LEVELS, "set level.copies = 1").start().value("count(Card)") == 1
