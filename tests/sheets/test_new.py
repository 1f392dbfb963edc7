"""`new --sheet`, whose game must pass `check --strict` with the right deck."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line


def new(sheet):
    Path("cards.csv").write_text(sheet, encoding="utf-8")
    return CliRunner().invoke(command_line, ["new", "mine", "--sheet", "cards.csv"])


def checked(path="mine.rules"):
    result = CliRunner().invoke(command_line, ["check", "--strict", "--playouts", "3", path])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        ("Name,Cost\nWEAPONS,\nAxe,1\nBow,3\nARMOUR,\nHelm,2", "axe bow helm"),
        ("Tool,Cost,Hits\nAxe,1,2\nJoker,,\nBow,3,1\n,,spare\nAverage,2,", "axe joker bow"),
        ("Name,Cost\nAxe,1\nBow,2\n\nEvents,\nEvent,Toll\nStorm,3", "axe bow"),
        ("Name,Text,Cost\nAxe,Chop,1\nBow,Shoot\nfar\naway,2\nSaw,Cut,3\nAwl,Pierce,1", "axe bow saw awl"),
        ("Name,Cost,Text\nAxe,1,Chop\nBow,2,Aim, then shoot", "axe bow"),
        ("Type,Number,Name,Text,P\nA,1,Wolf,Bite,2\nA,2,Owl,Hoot,3\nB,1,,Hide,\nB,2,,Rest,", "wolf owl card_3 card_4"),
        ("Name,Amount\nFine,50\nPrize,200", "fine prize"),
        ("Name,Cards\nSmithy,3\nCopper,0", "smithy copper"),
        ("Name,Amount,Skip\nAxe,2,x\nBow,1,", "axe_1 axe_2 bow"),
        ("Name,Cost,Text\nAxe,1,Chop\nBow,2,Shoot\nGun,3,", "axe bow gun"),
        ("The Fool\nThe Sun", "the_fool the_sun"),
        ("Name,Cost\ntext,number\nAxe,1\nAxe,2", "axe_1 axe_2"),
    ],
)
def test_the_guesses_give_the_right_deck(sheet, names):
    result = new(sheet)
    assert f": {len(names.split())} members of Card" in result.output
    assert checked().splitlines()[0] == result.output.splitlines()[0]
    assert rulewright.load("mine.rules").start().value("[c for c in Card]") == names.split()


def test_the_guesses_outlast_an_edit_of_the_sheet():
    new("Name,Qty,Cost\nWEAPONS,,\nAxe,1,1\nBow,1,3")
    Path("cards.csv").write_text("Name,Qty,Cost\nClub,2,0\nWEAPONS,,\nAxe,1,1\nBow,1,3\nSaw,1,2")
    assert rulewright.load("mine.rules").start().value("[c for c in Card]") == ["club_1", "club_2", "axe", "bow", "saw"]


def test_a_joined_row_is_not_said_to_be_left_out_and_a_broken_formula_is_named():
    result = new("Name,Text,Cost,Toll\nAxe,Chop,1,#REF!\nBow,Shoot\nfar,2,#REF!\nSaw,Cut,3,#REF!")
    assert result.output.startswith("read cards.csv, rows 2..5: 3 members of Card\n")
    assert "#REF! is a formula with no value" in Path("mine.rules").read_text()


def test_names_from_emoji_can_be_typed():
    new("Titel,💰,🛠️,Kosten ☁️,Art\n⚔️ Netz,1,2,0,🛡️ Schutz\nDach,2,1,1,🛡️ Schutz\nRad,0,1,3,🛡️ Schutz")
    checked()
    assert rulewright.load("mine.rules").start().value("[netz.money_bag, netz.hammer_and_wrench, rad.kosten]") == [
        1,
        2,
        3,
    ]


def test_a_dash_stays_apart_from_a_zero_and_a_multiplier_from_a_number():
    new("Name,Symbol,Votes\nMill,-,3\nBaths,0,x2")
    checked()
    assert rulewright.load("mine.rules").start().value('mill.symbol is none and baths.votes == "x2"')


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("Name,Cost\n", "has no cards"),
        ("Name,Qty\nAxe,2\nBow,one each", "`one each` in row 3"),
        ("Name,Text,Cost\nAxe,Chop,1\nBow,Aim, then shoot,2", "row 3 has more cells than the header"),
    ],
)
def test_nothing_is_written_for_a_sheet_that_cannot_be_guessed(sheet, cause):
    assert cause in new(sheet).output and not Path("mine.rules").exists()


def test_new_makes_a_game_of_a_sheet_in_another_folder():
    Path("my data").mkdir()
    Path("my data/cards.csv").write_text(
        "Title,#,Type,Cost,VP,End,Damage\nBasics,,,,,,\nHut,3,Action,2 wood,1 VP,x,1-3\n"
        'Hut,2,Action,"1 wood, 2 gems",-,,2\n7 Seas,2,Secret,gem,4 VP,,3\nTotal,7,,,,,\n'
    )
    assert CliRunner().invoke(command_line, ["new", "games/mine", "--sheet", "my data/cards.csv"]).exit_code == 0
    read = 'read my data/cards.csv, rows 3..5: 7 members of Card, with the copies under "#"; left out rows 2 and 6'
    assert checked("games/mine.rules").startswith(read)
    match = rulewright.load("games/mine.rules").start()
    assert match.value("[c.vp for c in Card]") == [1, 1, 1, 0, 0, 4, 4]
    assert match.value("hut_4.cost == {wood: 1, gem: 2} and hut_1.type == action_ and hut_1.end_")
    assert match.value("hut_1.damage") == "1-3"
