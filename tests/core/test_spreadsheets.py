"""Spreadsheets as designers keep them: what is read, what is doubted, and what is refused."""

import json
import pickle
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.check.checker import static_problems
from rulewright.cli import rulewright as command_line
from rulewright.session import files
from support import ROOT

GOODS = "kind Good: wood, clay, iron_ore  # allow: unused\n"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(sheet, lines="", rules="", file="cards.csv", tab=""):
    if sheet is not None:
        Path(file).write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
    block = "".join(f"\n    {line}" for line in lines.splitlines())
    kind = f'kind Card from "{file}" {tab}{":" * bool(block)}{block}'
    text = f'game "T" for 2 players\n{kind}\n{GOODS}{rules}\nphase main:\n    ask p1:\n        action take(c: Card)\n'
    Path("game.rules").write_text(text, encoding="utf-8")


def value(expression, *arguments, **options):
    write(*arguments, **options)
    return rulewright.load("game.rules").start().value(expression)


def problems(*arguments, **options):
    write(*arguments, **options)
    return [each for each in static_problems(files.open_game("game.rules"), files.read) if each.code != "unused"]


def column(cells):
    return "Name;X\n" + "".join(f"r{number};{cell}\n" for number, cell in enumerate(cells.split("|")))


@pytest.mark.parametrize(
    ("sheet", "names", "codes"),
    [
        ("Card Name,P\nMoss Hut,1", "moss_hut", ""),
        ("Title,,\n\nNom;P;Q\nCafé;1;2", "café", ""),
        ("Bird\tP\nTeal\t1\nCoot\t2", "teal coot", ""),
        ("From,To,P\nA,B,1\nB,C,2", "card_1 card_2", ""),
        ("Name\n2-Room Hut\n17\nNone\n?", "card_2_room_hut card_17 card_none card_4", ""),
        ("Name,P,/ (cost),* (cost),2nd,\nNewt,1,X,,,note", "newt", ""),
        ("Name,Copies\nScout,2x\nScout,3\nOwl,-", "scout_1 scout_2 scout_3 scout_4 scout_5", "repeated-name"),
        ("Nombre;Nom\n3;Loup", "loup", "unread-copies"),
        ("Name,Copies\nA,n/a\n---,---\nB,1", "b", "doubtful-row"),
        ("Name,Qty\nNewt,3", "newt", "unread-copies"),
        ("Name,P\nA,$1\nB,$2\nTotal,$3", "a b", "doubtful-row"),
        ("Name,P,Q\nA,1,1\n,,note\nB,2,2", "a b", "doubtful-row"),
        ("Common name,Latin name\nTeal,Anas", "teal", "doubtful-column"),
        ("Hut,1\nMill,2", "hut mill", "doubtful-column"),
        ("The Fool\nThe Sun", "the_fool the_sun", "doubtful-column"),
        ("name\rCafé\rMühle".encode("mac_roman"), "café mühle", ""),
        ("name\nCafé\nMühle\nKing\u2019s".encode("cp1252"), "café mühle kings", ""),
        (b"name\n\xc4\xf0\xe0\xea\xee\xed", "äðàêîí", "doubtful-encoding"),
    ],
)
def test_members_and_doubts(sheet, names, codes):
    assert [each.code for each in problems(sheet)] == codes.split()
    assert value("[c for c in Card]", sheet) == names.split()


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
        ("1-3|2-6", "c.x + 1", "one whole number"),
        ("1,200|2,500", "c.x + 1", 'x: int = "X"'),
        ("2 clay|2 gold", "c.x + 1", "unit"),
        ("2W|3", "c.x + 1", "unit"),
        *((cell, "c.x + 1", "one whole number") for cell in ("2k", "3+", "2.5", "(5)", "2d6", "<3", "?", "1/2")),
        ("yes|maybe", "not c.x", "`yes` or `no`"),
        *((cell, "c.x[wood]", "`2 wood, 1 iron_ore`") for cell in ("2W/C|WWC", "wood/clay", "X wood", "1-2 wood")),
    ],
)
def test_what_is_not_plain_is_one_error_for_the_column(cells, use, hint):
    [problem] = problems(column(cells), rules=f"rule f(c: Card) = {use}")
    assert (problem.code, problem.file) == ("bad-cell", "cards.csv")
    assert hint in problem.hint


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
    assert "no workbook" in problems("Name\na", tab='sheet "A"')[0].message


def xlsx(**sheets):
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile("cards.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        link = '<Relationship Id="{}" Type="' + relations + '/{}" Target="{}"/>'
        book = link.format("book", "officeDocument", "xl/workbook.xml")
        archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        tabs = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relations}"><sheets>{tabs}</sheets></workbook>')
        links = "".join(link.format(name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            text = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
            archive.writestr(f"xl/worksheets/{name}.xml", text)
    return {"sheet": None, "file": "cards.xlsx"}


def row(*cells):
    written = (cell if cell[0] == "<" else f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells)
    return f"<row>{''.join(written)}</row>"


def ods(*rows):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    blank = '<table:table-cell table:number-columns-repeated="16000"/>'
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(map(cell, cells))}{blank}</table:table-row>'
        for times, *cells in rows
    )
    with zipfile.ZipFile("cards.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="A">{body}</table:table></office:body>')
    return {"sheet": None, "file": "cards.ods"}


def test_a_workbook_travels_with_only_the_sheets_that_are_read():
    base = row("Name", "P") + row("Teal", '<c r="B2"><f>1+2</f><v>3</v></c>')
    book = xlsx(Secret=row("Name") + row("Spoiler"), Base=base)
    assert value("first(Card)", **book) == "spoiler"
    assert "`Base`" in problems(**book, tab='sheet "Bass"')[0].hint
    write(**book, tab='sheet "Base"')
    game = rulewright.load("game.rules")
    game.start().save("save.json")
    Path("cards.xlsx").unlink()
    assert "Spoiler" not in Path("save.json").read_text()
    assert (
        rulewright.resume("save.json").value("teal.p") == pickle.loads(pickle.dumps(game)).start().value("teal.p") == 3
    )


@pytest.mark.parametrize("cell", ['<c r="B2" t="e"><v>#DIV/0!</v></c>', '<c r="B2"><f>1+2</f><v/></c>'])
def test_a_formula_with_no_value_is_not_zero(cell):
    [problem] = problems(**xlsx(A=row("Name", "P") + row("Teal", cell)), lines='p: int = "P"')
    assert (problem.code, problem.span.cell) == ("bad-cell", "row 2, column `p`")


def test_an_ods_may_end_in_a_million_empty_rows():
    assert value("teal.p", **ods((1, "Name", "P"), (1, "Teal", "3"), (1_048_000,))) == 3


@pytest.mark.parametrize(
    "make",
    [
        lambda: xlsx(A=row("Name") + '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
        lambda: xlsx(A=" " * 21_000_000),
        lambda: ods((1, "Name"), (1_000_000, "Teal")),
        lambda: ods((1, "Name"), (1_000_000_000,), (1, "Teal")),
        lambda: ods((1, '<text:s text:c="2000000000"/>')),
    ],
)
def test_a_huge_workbook_is_refused(make):
    assert [each.code for each in problems(**make())] == ["too-large"]


@pytest.mark.parametrize("data", [b"", b"name\nhut", b"PK\x03\x04 and no more"])
def test_a_damaged_workbook_is_refused(data):
    assert [each.code for each in problems(data, file="cards.xlsx")] == ["bad-encoding"]


def test_an_old_save_keeps_its_subtractions_when_saved_again():
    rulewright.resume(ROOT / "tests" / "saves" / "v1_range_cell.json").save("again.json")
    match = rulewright.resume("again.json")
    match.play("take ogre")
    assert match.value("[p.points for p in Player]") == [-2, 5]


def test_a_new_save_keeps_its_ranges():
    write(column("1-3"))
    rulewright.load("game.rules").start().save("save.json")
    assert json.loads(Path("save.json").read_text())["spreadsheets"] == 2
    assert rulewright.resume("save.json").value("r0.x") == "1-3"


def test_new_makes_a_game_of_a_sheet_in_another_folder():
    Path("my data").mkdir()
    Path("my data/cards.csv").write_text(
        "Title,#,Type,Cost,VP,End,Damage\nBasics,,,,,,\nHut,3,Action,2 wood,1 VP,x,1-3\n"
        'Hut,2,Action,"1 wood, 2 gems",-,,2\n7 Seas,2,Secret,gem,4 VP,,3\nTotal,7,,,,,\n'
    )
    assert CliRunner().invoke(command_line, ["new", "games/mine", "--sheet", "my data/cards.csv"]).exit_code == 0
    checked = CliRunner().invoke(command_line, ["check", "--strict", "--playouts", "5", "games/mine.rules"])
    assert checked.exit_code == 0, checked.output
    match = rulewright.load("games/mine.rules").start()
    assert match.value("[c.vp for c in Card]") == [1, 1, 1, 0, 0, 4, 4]
    assert match.value("hut_4.cost == {wood: 1, gem: 2} and hut_1.type == action_ and hut_1.end_")
    assert match.value("hut_1.damage") == "1-3"


def test_new_writes_nothing_for_a_sheet_with_no_cards():
    Path("cards.csv").write_text("Name,Cost\n")
    result = CliRunner().invoke(command_line, ["new", "mine", "--sheet", "cards.csv"])
    assert "has no cards" in result.output and not Path("mine.rules").exists()
