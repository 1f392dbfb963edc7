import json
import os
from pathlib import Path

import jsonschema
import pytest

import rulewright
from rulewright.session import save_format, saves
from rulewright.session.recipe import Recipe
from support import ROOT, game_of, play_at_random

HERE = Path(__file__).parent
DICE = """
state total: count
phase main:
    repeat 30:
        for me in Player:
            ask me:
                action roll: total += random(1..1000)
                action rest
"""


@pytest.fixture(scope="module")
def dice():
    return game_of(DICE)


@pytest.fixture
def saved(dice, tmp_path):
    path = tmp_path / "game.json"
    play_at_random(dice.start(seed=1), 6).save(path)
    return path


def future(match, moves=12):
    """The steps that follow when chance settles itself and the last legal move is always played."""
    match, known = match.copy(), len(match.steps)
    match.manual = False
    match.settle()
    for _ in range(moves):
        if not match.over:
            match.play(match.moves()[-1])
    return match.steps[known:]


# These files were written by released versions. Never write them again: add another.
def test_a_version_1_save_of_amyitis_opens_with_the_same_dice():
    match = rulewright.resume(HERE / "v1_amyitis.json")
    assert (match.asked, match.scores, len(match.entries)) == ("p1", {"p1": 20, "p2": 26}, 78)
    assert future(match)[5:11] == ["priest", "peasant", "priest", "merchant", "peasant", "peasant"]


def test_a_version_1_save_with_every_part_of_the_format_opens():
    match = rulewright.resume(HERE / "v1_every_part.json")
    assert (match.asked, match.manual, match.seed) == ("chance", True, 2**70 + 5)
    assert (match.scores, match.value("king.worth + bonus")) == ({"p1": 21, "p2": 7, "p3": 1}, 7)
    assert future(match)[2::2] == ["ten", "ten", "queen", "queen"]
    for _ in range(4):
        match.undo()
    assert match.value("p1.points") == 1


@pytest.mark.parametrize("path", sorted(HERE.glob("v*.json")), ids=lambda path: path.name)
def test_saves_fit_the_schema(path):
    schema = json.loads((ROOT / "schemas" / "save.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate(json.loads(path.read_text()), schema)
    jsonschema.validate(json.loads(saves.dumps(rulewright.resume(path))), schema)


@pytest.mark.parametrize("chance", ["auto", "manual"])
def test_a_resumed_match_is_the_same_at_every_undo(dice, tmp_path, chance):
    match = play_at_random(dice.start(seed=5, chance=chance), 9)
    match.edit("total = 7")
    play_at_random(match, 4).save(tmp_path / "game.json")
    resumed = rulewright.resume(tmp_path / "game.json")
    assert len(resumed.entries) == len(match.entries) == 15
    while len(match.entries) > 1:
        for each in (match, resumed):
            each.play(each.moves()[0])
        assert resumed.state() == match.state()
        for each in (match, resumed, match, resumed):
            each.undo()


def test_a_copy_with_a_new_seed_keeps_its_past_and_its_own_future(dice):
    original = dice.start(seed=1)
    original.play("roll")
    copy = original.copy(seed=2)
    resumed = saves.loads(saves.dumps(copy)).match
    assert resumed.steps == original.steps
    for each in (original, copy, resumed):
        each.play("roll")
    assert resumed.steps == copy.steps != original.steps


def test_steps_make_a_match_whose_undo_takes_back_a_move_with_its_chance(dice):
    match = rulewright.Match.from_steps(dice, ["roll", "5", "rest", "roll", "7"])
    match.undo()
    assert (match.steps, match.manual) == (["roll", "5", "rest"], False)
    assert rulewright.Match.from_steps(dice, ["roll"]).asked == "chance"


def test_a_save_outlives_its_files_and_names_no_folder(tmp_path):
    for folder, text in {
        "a": 'game "G" for 2..3 players\n' + DICE,
        "b": 'variant "V" of "../a/game"\nstate x: 1..3 = 2',
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "game.rules").write_text(text)
    rulewright.load(tmp_path / "b" / "game.rules", players=3).start().save(tmp_path / "game.json")
    for path in tmp_path.glob("*/game.rules"):
        path.unlink()
    assert tmp_path.name not in (tmp_path / "game.json").read_text()
    assert rulewright.resume(tmp_path / "game.json").value("x + players") == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_layout_or_encoding_is_no_edit(saved, encoding):
    state = rulewright.resume(saved).state()
    text = json.dumps(json.loads(saved.read_text()), indent=4, sort_keys=True, ensure_ascii=False)
    saved.write_text(text, encoding=encoding, newline="\r\n")
    assert rulewright.resume(saved).state() == state


SPOILT = {
    "cut short": (lambda text: text[: len(text) // 2], "is damaged"),
    "other seed": (lambda text: text.replace('"seed": 1', '"seed": 2'), "has been edited"),
    "other rules": (lambda text: text.replace("repeat 30", "repeat 31"), "has been edited"),
    "no checksum": (lambda text: text.replace('"checksum"', '"sum"'), "has been edited"),
    "newer": (lambda text: text.replace('"version": 2', '"version": 3'), "newer rulewright"),
    "other JSON": (lambda text: '{"name": "mine"}', "not a saved game"),
    "a list": (lambda text: "[]", "not a saved game"),
    "nested for ever": (lambda text: "[" * 100_000, "not a saved game"),
    "a rules file": (lambda text: DICE, "not a saved game"),
}


@pytest.mark.parametrize(("spoil", "message"), SPOILT.values(), ids=SPOILT)
def test_what_is_no_sound_save_is_refused_and_never_replaced(dice, saved, spoil, message):
    saved.write_text(text := spoil(saved.read_text()))
    with pytest.raises(rulewright.SaveError, match=message):
        rulewright.resume(saved)
    with pytest.raises(rulewright.SaveError, match="left as it is"):
        dice.start().save(saved)
    assert saved.read_text() == text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fields": {"total": 0}}, "do not lead to the position"),
        ({"history": [{"steps": []}, {"steps": ["fly"]}]}, "cannot play `fly`"),
        ({"players": 9}, "2 to 3 players"),
        ({"seed": "1"}, r"\$.seed"),
        ({"game": "lost"}, "rules are missing"),
    ],
)
def test_a_right_checksum_is_not_enough(saved, change, message):
    content = json.loads(saved.read_text()) | change
    del content["checksum"]
    with pytest.raises(rulewright.SaveError, match=message):
        saves.loads(save_format.seal(content))


def test_a_failed_write_leaves_the_old_save_and_no_litter(dice, saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(rulewright.SaveError, match="No space left"):
        dice.start().save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")
def test_replacing_a_save_keeps_its_permissions_and_a_link_to_it(dice, saved):
    saved.chmod(0o600)
    (link := saved.with_name("link.json")).symlink_to(saved)
    dice.start(seed=9).save(link)
    assert (link.is_symlink(), saved.stat().st_mode & 0o777, rulewright.resume(saved).seed) == (True, 0o600, 9)


@pytest.mark.parametrize("name", [".", "no/such/folder.json", "null\0.json"])
def test_a_bad_path_is_a_save_error(dice, tmp_path, name):
    for attempt in (dice.start().save, rulewright.resume):
        with pytest.raises(rulewright.SaveError, match="cannot"):
            attempt(tmp_path / name)


@pytest.mark.parametrize("edit", ["total = -1", "total = random(1..6)", "totl = 1", "total +", "main()"])
def test_a_refused_edit_changes_nothing(dice, edit):
    match = dice.start()
    with pytest.raises(rulewright.Error):
        match.edit(edit)
    assert len(match.entries) == 1


def test_a_save_keeps_rules_that_write_none_into_a_set(tmp_path):
    text = 'game "Old" for 2 players\nphase main:\n    ask p1:\n        action aim(at in {p2, none})\n'
    rulewright.Game(Recipe("old", (), {"old": text}, (), is_saved=True)).start().save(tmp_path / "old.json")
    assert rulewright.resume(tmp_path / "old.json").moves() == ["aim p2"]
