"""Files as people really save them."""

import codecs
import unicodedata

import pytest

from rulewright.diagnostics import RulesError
from rulewright.sheets.cell_text import name_from_text
from rulewright.sheets.tables import read_table
from rulewright.syntax import MAX_BYTES, decode, parse, tree
from syntax.helpers import meaning, parsed, source, walk

CLEAN = """\
## Café culture.
game "Café" for 2 players
kind Größe:
    | name  | text     | n  |
    | élevé | "a | é" | -1 |
phase main:
    repeat:
        say "{élevé}!"
    end
"""


def curled(text, opening, closing):
    first, *rest = text.split('"')
    return first + "".join((closing if at % 2 else opening) + part for at, part in enumerate(rest))


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "crlf twice": CLEAN.replace("\n", "\r\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "tabs": CLEAN.replace("    ", "\t").encode(),
    "some tabs": CLEAN.replace("    repeat", "\trepeat").encode(),
    "tabs of eight": CLEAN.replace("        ", "\t").encode(),
    "two spaces": CLEAN.replace("    ", "  ").encode(),
    "all indented": "".join(f"  {line}" for line in CLEAN.splitlines(keepends=True)).encode(),
    "trailing spaces": CLEAN.replace("\n", " \t\n").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "end-of-file mark": CLEAN.encode() + b"\x1a",
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": curled(CLEAN, "\u201c", "\u201d").encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "non-breaking spaces": CLEAN.replace(" ", "\xa0").encode(),
    "zero-width spaces": CLEAN.replace("main", "ma\u200bin").encode(),
    "german quotes": curled(CLEAN, "\u201e", "\u201c").encode(),
    "long minus": CLEAN.replace("-", "\u2013").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_means_what_the_clean_one_does(how):
    file, problems = parse(decode(SAVED[how], "a.rules"))
    assert not problems
    assert meaning(file) == meaning(parsed(CLEAN))


def test_curly_quotes_inside_straight_ones_are_text():
    assert parsed('game "The \u201cBig\u201d One" for 2 players').header.title == "The \u201cBig\u201d One"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\0rest", "workbook"),
        (b"{\\rtf1 game}", "not plain text"),
        (b"game \0\0\0 for 2 players, or so", "not plain text"),
        (b"# \x81\x8d", "in another encoding"),
        ("# é\n# ".encode() + b"\xe9", "a.rules:2:3"),
        ("game".encode("utf-16")[:-1], "damaged"),
        (b"#" * (MAX_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decoded_is_refused_with_its_cause(data, cause):
    with pytest.raises(RulesError, match=cause):
        decode(data, "a.rules")


SHEET = 'name,sale_price,rare,goods: bag of Good\ntown_hall,3,true,"{wood: 1, clay: 2}"\nhut,-1,false,\n'
SHEETS = {
    "semicolons": "name;sale_price;rare;goods: bag of Good\ntown_hall;3,0;true;{wood: 1, clay: 2}\nhut;-1;false;",
    "tabs": "name\tsale_price\trare\tgoods: bag of Good\ntown_hall\t3\ttrue\t{wood: 1, clay: 2}\nhut\t-1\tfalse",
    "headers for people": SHEET.replace("name,sale_price,rare,goods", " NAME ,Sale Price,Rare?,Goods"),
    "names for people": SHEET.replace("town_hall", "Town  Hall").replace("hut", "HUT"),
    "blank rows": "\n,,,\n" + SHEET.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in SHEET.splitlines()),
    "title rows": 'Buildings; by name,,,\n"Name",\n\n' + SHEET,
    "excel's hint": "sep=,\n" + SHEET,
    "spreadsheet values": SHEET.replace("true", "TRUE").replace("false", "False").replace("3", "3.00"),
    "spaces and quotes": SHEET.replace(",3,true,", ', "3" , true, '),
    "wide digits": SHEET.replace("3", "\uff13"),
    "header again": SHEET.replace("hut", SHEET.splitlines()[0] + "\nhut"),
}


def table(text):
    return read_table(source(text), tree.Spreadsheet("a.csv", span=source(text).whole), "Row", (), ())


def values(text):
    read = table(text)
    return read.columns, [[cell.value for cell in row] for row in read.rows]


def test_a_csv_file_reads_as_the_same_table_in_a_rules_file():
    [kind] = parsed("""
        kind A:
            | name      | sale_price | rare  | goods: bag of Good |
            | town_hall | 3          | true  | {wood: 1, clay: 2} |
            | hut       | -1         | false |                    |
    """).declarations
    assert values(SHEET) == (kind.content.columns, [[cell.value for cell in row] for row in kind.content.rows])


@pytest.mark.parametrize("how", SHEETS)
def test_a_saved_sheet_means_what_the_clean_one_does(how):
    assert values(SHEETS[how]) == values(SHEET)


def test_every_span_in_a_cell_names_that_cell():
    cell = table('Title\n\nname,Toll\n"two\nlines",1\nb,"1 + f(""x"")"').rows[1][1]
    assert {(node.span.text, node.span.cell, node.span.line) for node in walk(cell)} == {
        ('1 + f(""x"")', "row 5, column `toll`", 6)
    }
    assert cell.text == '1 + f("x")'


@pytest.mark.parametrize(
    "text", ["Mind the gap", "card #3", "2.5", "(5)", "1,000", "1.000", "end", "50%", "a\nb", "(a"]
)
def test_a_cell_that_is_no_expression_has_only_its_text(text):
    assert table(f'name;a\nb;"{text}"').rows[0][1] == tree.Cell(text, None, span=None)


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("", "bad-table", "is empty"),
        ("name,cost\nhut,{a, b}", "bad-table", "row 2, column C"),
        ("name,cost\nhut,2\n,see below", "bad-table", "has no name"),
        ("name,cost: in coins\nhut,1", "bad-table", "not a type"),
        ('name,text\nhut,"oops\nmill,fine', "unclosed", "2:5"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_cause(text, code, cause):
    with pytest.raises(RulesError) as refusal:
        table(text)
    [problem] = refusal.value.problems
    assert problem.code == code
    assert cause in str(problem)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Town Hall", "town_hall"),
        (" King\u2019s Road! ", "kings_road"),
        ("Élan-2", "élan_2"),
        ("a_b", "a_b"),
        ("?", ""),
    ],
)
def test_names_from_text(text, name):
    assert name_from_text(text) == name
