"""Workbooks: which sheet is read, that a cell means what it does in CSV, and what is refused."""

import pickle
import zipfile
from pathlib import Path

import pytest

import rulewright
from sheets.helpers import members, problems, value, write

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
STYLES = (
    '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%"/>'
    '<numFmt numFmtId="165" formatCode="0\\%"/></numFmts>'
    '<cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>'
)


def xlsx(after="", hidden=(), merges="", **sheets):
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile("cards.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        link = '<Relationship Id="{}" Type="' + relations + '/{}" Target="{}"/>'
        book = link.format("book", "officeDocument", "xl/workbook.xml")
        archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        states = {name: "hidden" if name in hidden else "visible" for name in sheets}
        archive.writestr("xl/styles.xml", STYLES)
        tabs = "".join(f'<sheet name="{name}" r:id="{name}" state="{states[name]}"/>' for name in sheets)
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{relations}"><sheets>{tabs}</sheets>{after}</workbook>'
        )
        links = "".join(link.format(name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            text = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{merges}</worksheet>'
            archive.writestr(f"xl/worksheets/{name}.xml", text)
    return {"sheet": None, "file": "cards.xlsx"}


def row(*cells):
    written = (cell if cell[0] == "<" else f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells)
    return f"<row>{''.join(written)}</row>"


def ods(*rows):
    def cell(text):
        if text.startswith("<table:"):
            return text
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
    assert "`Base`" in problems(**book, tab='sheet "Bass"')[0].hint
    write(**book, tab='sheet "Base"')
    game = rulewright.load("game.rules")
    game.start().save("save.json")
    Path("cards.xlsx").unlink()
    assert "Spoiler" not in Path("save.json").read_text()
    assert (
        rulewright.resume("save.json").value("teal.p") == pickle.loads(pickle.dumps(game)).start().value("teal.p") == 3
    )


PLAYERS, CARDS = row("Name", "Age") + row("Ann", "30"), row("Name", "P") + row("Teal", "3")


@pytest.mark.parametrize(
    ("sheets", "lines"),
    [
        ({"Base": CARDS, "Notes": row("Ideas") + row("More birds")}, ""),
        ({"Empty": "", "Base": CARDS}, ""),
        ({"Players": PLAYERS, "Cards": CARDS}, ""),
        ({"Base": CARDS, "Players": PLAYERS}, 'p = "P"'),
        ({"Players": PLAYERS, "Base": CARDS, "hidden": ["Players"]}, ""),
    ],
)
def test_a_sheet_that_is_plainly_meant_needs_no_name_even_in_a_save(sheets, lines):
    assert members(**xlsx(**sheets), lines=lines) == "teal"
    assert pickle.loads(pickle.dumps(rulewright.load("game.rules"))).start().value("teal.p") == 3


def test_a_choice_of_sheets_is_refused_with_the_line_for_each():
    [problem] = problems(**xlsx(Players=PLAYERS, Base=CARDS))
    assert problem.hint == 'write `from "cards.xlsx" sheet "Players"` or `from "cards.xlsx" sheet "Base"`'


def in_csv(cell):
    return {"sheet": f"Name,P\nTeal,{cell}"}


def in_xlsx(cell, after=""):
    return xlsx(after, A=row("Name", "P") + row("Teal", cell))


def in_ods(attributes, shown=""):
    cell = (
        f"<table:table-cell {attributes}>{shown}</table:table-cell>" if shown else f"<table:table-cell {attributes}/>"
    )
    return ods((1, "Name", "P", "Q"), (1, "Teal", cell, "next"))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: in_csv("70%"), 70),
        (lambda: in_xlsx('<c s="1"><v>0.7</v></c>'), 70),
        (lambda: in_xlsx('<c r="B2" s="2"><f>7/100</f><v>7.0000000000000007E-2</v></c>'), 7),
        (lambda: in_xlsx('<c s="3"><v>70</v></c>'), 70),
        (lambda: in_ods('office:value-type="percentage" office:value="1"', "<text:p>100 %</text:p>"), 100),
        (lambda: in_ods('office:value-type="percentage" office:value="0.7"'), 70),
        (lambda: in_csv("1.20E+03"), 1200),
        (lambda: in_csv("1e3"), 1000),
        (lambda: in_xlsx("<c><v>1.2E+3</v></c>"), 1200),
        (lambda: in_xlsx("<c><f>1-1</f><v>0</v></c>"), 0),
        (lambda: in_xlsx("<c><f>1+2</f><v>3</v></c>", '<calcPr fullCalcOnLoad="1"/>'), 3),
        (lambda: in_ods('table:formula="of:=1-1" office:value-type="float" office:value="0"'), 0),
    ],
)
def test_a_number_is_the_same_in_every_format(make, expected):
    assert value("f(teal)", **make(), rules="rule f(c: Card) = c.p + 0") == expected


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (lambda: in_csv("#DIV/0!"), "#DIV/0!"),
        (lambda: in_csv("=1+2"), "=1+2"),
        (lambda: in_xlsx('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>'), "#DIV/0!"),
        (lambda: in_xlsx('<c r="B2"><f>1+2</f><v/></c>'), "=1+2"),
        (lambda: in_xlsx("<c><f>1+2</f></c>"), "=1+2"),
        (lambda: in_xlsx("<c><f>1+2</f><v>0</v></c>", '<calcPr fullCalcOnLoad="1"/>'), "=1+2"),
        (lambda: in_ods('table:formula="of:=1+2"'), "=1+2"),
        (lambda: in_ods('office:string-value="" calcext:value-type="error"', "<text:p>#N/A</text:p>"), "#N/A"),
    ],
)
def test_a_formula_with_no_value_is_not_zero(make, shown):
    [problem] = problems(**make(), lines='p: int = "P"')
    assert (problem.code, problem.span.cell, problem.span.text) == ("bad-cell", "row 2, column `p`", shown)
    assert "formula" in problem.hint


def test_a_cell_that_is_merged_downwards_stands_in_each_row():
    rows = row("Name", "P") + row("Teal", "3") + row("Coot")
    assert value("coot.p", **xlsx(merges='<mergeCells><mergeCell ref="B2:B3"/></mergeCells>', A=rows)) == 3
    merged = '<table:table-cell table:number-rows-spanned="2" office:value-type="percentage" office:value="0.03"/>'
    assert value("coot.p", **ods((1, "Name", "P"), (1, "Teal", merged), (1, "Coot"))) == "3%"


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
