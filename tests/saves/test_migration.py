"""Saves of version 1 whose spreadsheets would be read in another way today.

Released versions wrote the saves, and `sheet_saves_meant.json` has what they then gave: every member and cell, and how
the game ended when the last move was always played. Never write these again: add others.
"""

import json
import shutil
from pathlib import Path

import pytest

import rulewright
from rulewright.session import save_format, saves

HERE = Path(__file__).parent
MEANT = json.loads((HERE / "sheet_saves_meant.json").read_text())


def values(match):
    graph = match.game.graph
    found = {kind.name: list(kind.members) for kind in graph.kinds if kind.span}
    for kind, column in (table.name.split(".") for table in graph.columns):
        found[f"{kind}.{column}"] = [match.value(f"{kind}[{at + 1}].{column}") for at in range(len(found[kind]))]
    return found


@pytest.mark.parametrize("name", MEANT)
def test_an_old_save_has_its_deck_and_cells_and_plays_on_after_it_is_saved_again(name):
    opened = rulewright.resume(HERE / name)
    text = saves.dumps(opened)
    assert json.loads(text)["version"] == 2
    for match in (opened, saves.loads(text).match):
        assert values(match) == MEANT[name]["values"]
        while not match.over:
            match.play(match.moves()[-1])
        assert (list(match.steps), match.scores) == (MEANT[name]["steps"], MEANT[name]["scores"])


def test_a_stored_table_lists_an_old_save_under_the_rules_that_it_opens_with(tmp_path):
    from rulewright.web.archive import Archive, rules_digest

    path = Path(shutil.copy(HERE / "v1_sheet_rows.json", tmp_path))
    [listed] = Archive([path]).saves
    assert listed.rules == rules_digest(rulewright.resume(path).game.recipe)


def test_the_earliest_save_keeps_its_subtractions_when_saved_again():
    match = saves.loads(saves.dumps(rulewright.resume(HERE / "v1_range_cell.json"))).match
    match.play("take ogre")
    assert match.value("[p.points for p in Player]") == [-2, 5]


def as_version_1(game):
    content = json.loads(saves.dumps(game.start(seed=1))) | {"version": 1, "spreadsheets": 2}
    del content["checksum"]
    return content


def test_rules_whose_meaning_is_the_same_are_left_as_they_are():
    game = rulewright.load("duel")
    content = as_version_1(game)
    assert saves.loads(save_format.seal(content)).match.game.recipe.texts == content["files"]


def test_an_old_save_with_a_damaged_spreadsheet_is_a_save_error():
    content = as_version_1(rulewright.load("tickets"))
    content["files"]["<bundled>/routes.csv"] = ""
    with pytest.raises(rulewright.SaveError, match="is empty"):
        saves.loads(save_format.seal(content))


def test_a_state_called_control_opens_under_its_own_name():
    assert rulewright.resume(Path(__file__).with_name("v1_state_control.json")).state()["control"] == 3
