"""Spreadsheets as designers keep them: what is read, and what is refused with a line to add."""

import re
from pathlib import Path

import pytest

import rulewright
from rulewright.diagnostics import Source
from rulewright.syntax import format_source
from sheets.helpers import members, problems, value, write


def column(cells):
    return "Name;X\n" + "".join(f"r{number};{cell}\n" for number, cell in enumerate(cells.split("|")))


@pytest.mark.parametrize(
    ("sheet", "names"),
    [
        ("Card Name,P\nMoss Hut,1", "moss_hut"),
        ("Title,,\n\nNom;P;Q\nCafé;1;2", "café"),
        ("Bird\tP\nTeal\t1\nCoot\t2", "teal coot"),
        ("From,To,P\nA,B,1\nB,C,2", "card_1 card_2"),
        ("Name\n2-Room Hut\n17\nNone\n?", "card_2_room_hut card_17 card_none card_4"),
        ("Name,P,/ (cost),* (cost),2nd,\nNewt,1,X,,,note", "newt"),
        ("Common name,Latin name\nTeal,Anas", "teal"),
        ("Hut,1\nMill,2", "hut mill"),
        ("Name,Copies\nScout,2x\nElf,1\n---,---\nOwl,-", "scout_1 scout_2 elf"),
        *(
            (f"Name,{each}\nA,2\nB,", "a_1 a_2 b")
            for each in ("Qty", "Count", "No. of copies", "Duplication", "Anzahl")
        ),
        *((f"Name,{each}\nA,2\nB,3", "a b") for each in ("Coin count", "Card number", "#", "Discount")),
        ("Name,Amount\nFine,50\nPrize,200", "fine prize"),
        ("Type,Name,P\nA,Wolf,1\nB,,2\n,,0", "wolf card_2"),
        ("Name,P\nWolf,2\n,3", "wolf card_2"),
        ("P,Q\n,3\n,1\n2,2\n1,2", "card_1 card_2 card_3 card_4"),
        # Plainly no members
        ("Name,P\nA,$1\nB,$2\nTotal,$3", "a b"),
        ("Name,Qty,P\nA,1,1\nB,1,2\nDeck size,2,", "a b"),
        ("Name,P\nA,1\nB,2\nSubtotal,3\nC,4\nD,4\nSubtotal,8\nGrand total,11", "a b c d"),
        ("Name,P\nA,1\nB,2\nC,2\n,5", "a b c"),
        ("#Type,Name,P\n1,A,0\n#The jail is square 42, and more, and more, and more\n// B is next\n0,B,8", "a b"),
        ("Name,P\nA,1\nNAME,p\nB,2", "a b"),
        # Plainly members
        ("Name,P\nBaron,1\nViscount,2\nCount,3", "baron viscount count"),
        ("Name,Text,P\nA,Run,1\nB,Hide,2\nTotal War,Fight,3", "a b total_war"),
        ("Name,P,Q\nAxe,1,2\nDud,,", "axe dud"),
        ("Name,P\nStick,\nAxe,1\nBow,2", "stick axe bow"),
        ("Name,P\n\nAXE,1\n\nSTICK,\n\nBOW,2", "axe stick bow"),
        ("Name,P,Text\nA,1\nB,2\nC,3,Run", "a b c"),
        ("Colour,Name\n#ff0000,Red\n#a0a0a0,Grey", "red grey"),
        ("Name,P\n#1 Fan,1\nB,X\nC,2", "card_1_fan b c"),
    ],
)
def test_what_is_plain_is_read_with_no_warning(sheet, names):
    assert not problems(sheet)
    assert members(sheet) == names


@pytest.mark.parametrize(
    ("sheet", "results"),
    [
        ("Name,P\nWEAPONS,\nAxe,1\nBow,3", ["axe bow", "weapons axe bow"]),
        ("Name,P\nArms,\nAxe,1\nBow,1\nArmour,\nHelm,3", ["axe bow helm", "arms axe bow armour helm"]),
        ("Name,P,Q\nA,1,1\nJoker,,\nB,2,2", ["a b", "a joker b"]),
        ("Name,P,Q\nA,1,1\n,,note\nB,2,2", ["a b", "a card_2 b"]),
        ("Name,P,Q\nA,1,1\nB,2,2\nTotal,9,9", ["a b", "a b total"]),
        ("Name,P,Q\nA,1,1\nB,2,2\nEverything,3,", ["a b", "a b everything"]),
        ("Name,P\nA,1\n#B,2\nC,3", ["a c", "a b c"]),
        ("Name,P,Q\ntext,int,int\nA,1,1", ["a", "text a"]),
        ("Name,P\nAxe,1\nBow,2\n\nEvent,Toll\nStorm,3", ["axe bow", "axe bow event storm"]),
        ("Name,P,,Key,Value\nA,1,,x,1\n,,,y,2", ["a", "a card_2"]),
        ("Name,Copies\nA,n/a\nB,1", ["b"]),
        ("Name,Text\nA,Run, hide", ["a", "a"]),
        ("Name\tText\tP\nA\tRun\t5\nB\tFly\nHaste\t2\nC\tHide\t3", ["a b c", "a b c", "a b haste c"]),
        ("Name,P,Text\nA,1,Run\nthen hide\nB,2,Fly", ["a b", "a b", "a then_hide b"]),
        ("Nombre;Nom\n2;Loup", ["loup_1 loup_2", "loup"]),
        ("Name,Qty,Count\nA,2,1", ["a_1 a_2", "a", "a"]),
        ("Tarot\nThe Sun", ["the_sun", "tarot the_sun"]),
        ("Teal,Water\nCoot,Reeds", ["coot", "teal coot"]),
    ],
)
def test_what_is_in_doubt_is_refused_and_each_line_that_is_shown_settles_it(sheet, results):
    [problem] = problems(sheet)
    assert (problem.code, problem.severity, problem.file) == ("bad-table", "error", "cards.csv")
    assert [members(sheet, line) for line in re.findall("`(.+?)`", problem.hint)] == results


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        ('skip rows 2, "C c"', "b d"),
        ("skip rows 3..4", "a d"),
        ('skip rows "B".."C c"', "a d"),
        ('skip rows from 3\nkeep rows "D"', "a"),
        ('skip = "Skip"\nkeep: int = "Skip"\nrows = "Skip"', "a b c_c d"),
    ],
)
def test_lines_pick_rows(lines, names):
    assert members("Name,Skip\nA,1\nB,1\nC c,1\nD,1", lines) == names
    assert lines.replace("\n", "\n    ") in format_source(Source("a", Path("game.rules").read_text()))


def test_a_joined_row_has_all_its_cells():
    assert value("b.p == 2 and b.text == c.text", 'Name,Text,P\nB,Fly\nfar,2\nC,"Fly\nfar",3', 'join rows "far"')
    assert value("a.text", "Name,Text\nA,Run, hide", 'join rows "A"') == "Run, hide"


def test_a_row_whose_copies_the_rules_set_is_in_no_doubt():
    assert members("Name,P,Q\nBasics,,\nA,1,1\nB,1,1", rules="set Card.basics.copies = 0") == "a b"


def test_a_second_table_is_read_by_its_headings():
    sheet = "Name,P\n" + "".join(f"r{number},1\n" for number in range(80)) + "\nEvent,Toll\nStorm,3"
    assert members(sheet, 'name = "Event"') == "storm"


QTY = "Name,Qty\nA,2"


def test_a_column_of_quantities_that_the_rules_read_is_theirs():
    assert value("deck", QTY, rules="state deck: bag of Card = {c: c.qty for c in Card}") == {"a": 2}
    assert members(QTY, 'qty = "Qty"') == "a"


def test_reading_another_field_of_that_name_does_not_hide_the_copies():
    [problem] = problems(QTY, rules="each Player has qty: count\nrank p by p.qty")
    assert 'add the line `copies = "Qty"`' in problem.hint


def test_a_variant_cannot_change_the_deck_by_reading_its_quantities():
    write(QTY)
    Path("more.rules").write_text('variant "V" of "game"\nrule f(c: Card) = c.qty')
    with pytest.raises(rulewright.RulesError, match='add the line `qty = "Qty"`'):
        rulewright.load("more.rules")


def test_rows_with_one_name_are_numbered_with_a_warning():
    sheet = "Name,Copies\nScout,2\nScout,1\nScout,1"
    assert [each.code for each in problems(sheet)] == ["repeated-name"]
    assert members(sheet) == "scout_1 scout_2 scout_3 scout_4"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("mac_roman", "Café Mühle Bäckerei"),
        ("cp1252", "Café Mühle Forêt"),
        ("cp1252", "Café"),
        ("cp1250", "Młyn Książę Wieża"),
        ("cp1251", "Дракон Рыцарь Башня"),
        ("cp932", "ドラゴン 風車 騎士"),
        ("utf-16", "Café Дракон"),
    ],
)
def test_a_code_page_is_known_by_a_few_names_among_english_text(encoding, names):
    sheet = "Name,Text\r\n" + "".join(f"{name},Draw a card and gain two actions\r\n" for name in names.split())
    assert members(sheet.encode(encoding)) == names.lower()


@pytest.mark.parametrize(
    ("cells", "use", "expected"),
    [
        ("$3|-$2|-|n/a||$1,200", "c.x + 0", [3, -2, 0, 0, 0, 1200]),
        ("1 coin|2 coins|3|1 200", "max(c.x, 0)", [1, 2, 3, 1200]),
        ("3 €|-", "c.x if c.index > 0 else 0", [3, 0]),
        ("3 VP|-", "sum(d.x for d in Card)", [3, 3]),
        ("3 VP|-", "max(d.x for d in Card)", [3, 3]),
        ("Yes|no|X||WAHR|nein|✓|-", "not not c.x", [True, False, True, False, True, False, True, False]),
        ("Yes|No", 'c.x == "Yes"', [True, False]),
        ("2 Wood|1 clay, 3 woods|wood + wood|Wood x4|2 iron ore|-", "c.x[wood]", [2, 3, 2, 4, 0, 0]),
        ("2 wood|3 wood", "c.x <= {wood: 2}", [True, False]),
        ("Wood|-", "c.x == wood", [True, False]),
        ("2 wood|3 wood", "c.x + 1", [3, 4]),
        ("Wood|-", "c.x[wood]", [1, 0]),
        ("1|-|0", "not c.x", [False, True, True]),
        ("Wood|-", "wood in c.x", [True, False]),
        ("x2|x3|0", "c.x + 0", [2, 3, 0]),
        ("free|0|$2", "c.x + 0", [0, 0, 2]),
        ("1E+03|5", "c.x", [1000, 5]),
        ("10 - 2|1 + 1", "c.x", [8, 2]),
        ("1-3|2 - 6", "c.x", ["1-3", "2 - 6"]),
        ("2024-11-15", "c.x", ["2024-11-15"]),
    ],
)
def test_a_column_is_read_as_it_is_used(cells, use, expected):
    assert value("[f(c) for c in Card]", column(cells), rules=f"rule f(c: Card) = {use}") == expected


@pytest.mark.parametrize(
    ("cells", "use", "hint"),
    [
        ("1|1-3|2-6", "c.x + 1", "one whole number"),
        ("10|x2", "c.x + 1", "unit"),
        ("-|0|1", "c.x + 1", 'x: int? = "X"'),
        ("1,200|2,500", "c.x + 1", 'x: int = "X"'),
        ("2 clay|2 gold", "c.x + 1", "unit"),
        ("2W|3", "c.x + 1", "unit"),
        *((f"1|{cell}", "c.x + 1", "one whole number") for cell in ("2k", "3+", "2.5", "(5)", "2d6", "<3", "?", "1/2")),
        ("yes|maybe", "not c.x", "`yes` or `no`"),
        *((cell, "c.x[wood]", "`2 wood, 1 iron_ore`") for cell in ("2W/C|WWC", "wood/clay", "X wood", "1-2 wood")),
    ],
)
def test_what_is_not_plain_is_one_error_for_the_column(cells, use, hint):
    [problem] = problems(column(cells), rules=f"rule f(c: Card) = {use}")
    assert (problem.code, problem.file) == ("bad-cell", "cards.csv")
    assert hint in problem.hint


def test_a_lone_sign_is_no_binary_file():
    assert value("a.p", "Name,P\nA,\u2013".encode("cp1252")) == "\u2013"


def test_a_column_that_the_rules_only_show_stays_as_it_is_written():
    assert value("r0.x", column("3 VP"), rules='effect f(c: Card): say "{c.x}"') == "3 VP"


def test_a_stated_type_says_what_a_dash_is():
    assert value("[r0.x, r1.x]", column("-|0"), 'x: int? = "X"') == [None, 0]
    assert value("[r0.x, r1.x]", column("-|0"), 'x: int = "X"') == [0, 0]


def test_lines_name_and_type_columns():
    sheet = 'Name,Notes\nCode,"Common\nname",Name,Qty,VP,Points,Cost,Cost\n1,Teal,Anas,2,"1,200",9,wood,2 clay'
    lines = (
        'name = "common name"\ncopies = "Qty"\npoints: count = "VP"\na: set of Good = "Cost"\nb: bag of Good = "Cost"'
    )
    assert not problems(sheet, lines)
    assert value(
        "teal_2.points == 1200 and teal_1.a == {wood} and teal_1.b == {clay: 2} and teal_1.code == 1", None, lines
    )


def test_mistakes_in_the_lines_say_what_there_is():
    assert "`Points`" in problems("Name,Points\na,1", 'name = "Name"\np = "Ponts"')[0].hint
    assert 'cost = "/ (cost)"' in problems("Name,/ (cost),* (cost)\na,1,2", rules="rule r = a.cost")[0].hint
    assert "`Total`" in problems("Name\nTotal", 'skip rows "Totl"')[0].hint
    assert "`2..5`" in problems("Name\na", "skip rows 5..2")[0].hint
    assert "skip rows from 20" in problems("Name\na", "skip 5")[0].hint
    assert "formula" in problems("Name,P\n#REF!,1")[0].hint
    assert "no workbook" in problems("Name\na", tab='sheet "A"')[0].message


def test_a_save_keeps_its_ranges():
    write(column("1-3"))
    rulewright.load("game.rules").start().save("save.json")
    assert rulewright.resume("save.json").value("r0.x") == "1-3"


@pytest.mark.parametrize(
    ("rows", "line", "cards"),
    [
        ("Axe,1,3 Bow,2,2 Arms,,5 Cap,3,4 Mail,1,2 Armour,,6", 'skip rows "Arms", "Armour"', 11),
        ("Arms,,5 Axe,1,3 Bow,2,2 Armour,,6 Cap,3,4 Mail,1,2", 'skip rows "Arms", "Armour"', 11),
        ("Axe,1,3 Bow,2,2 Arms_total,,5 Cap,3,4 Mail,3,1", 'skip rows "Arms_total"', 10),
        ("Axe,1,3 Bow,2,2 Cap,3,4 Updated,2024-11-15,", 'skip rows "Updated"', 9),
    ],
)
def test_subtotals_and_footnotes_are_refused_with_a_line_that_keeps_every_card(rows, line, cards):
    sheet = "Name,Cost,Stück\n" + rows.replace(" ", "\n")
    (problem,) = problems(sheet)
    assert f"`{line}`" in problem.hint
    assert len(members(sheet, line).split()) == cards
