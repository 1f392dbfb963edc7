"""Workbooks (`.xlsx` and `.ods`) as text, so that they are parsed, saved and sent like any other file.

The text has a form feed, a name and a line end before each sheet, and the sheet follows as CSV. A tab ends the name of
a hidden sheet.
"""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from datetime import datetime, time
from html import escape
from xml.parsers import expat

from rulewright.diagnostics import Source
from rulewright.syntax.decoding import decode, normalise, unreadable
from rulewright.syntax.limits import MAX_BYTES, MAX_UNPACKED_BYTES, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS

WORKBOOK_SUFFIXES = (".xlsx", ".ods")
SPREADSHEET_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

# Besides Windows-1252, these are what Excel saves CSV in.
_CODE_PAGES = ("mac_roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "big5", "cp949")
_NEW_SHEET = "\f"  # Decoding drops it from every other text.
_MAX_PARTS = 5_000
_SPLIT = "move the game's sheets to a workbook of their own, and delete any stray cell far below or beside them"
_EMPTY_ELEMENT = re.compile(rb"<[^<]*/>")
_PLACE = ("r", "table:number-columns-repeated")
_ADDRESS = re.compile(r"([A-Za-z]+)(\d+)")

# A column, and the first and last row, from 0, of cells that are merged down it.
_Merge = tuple[int, int, int]


class _TooLarge(Exception):
    pass


def is_spreadsheet(name: str) -> bool:
    return name.lower().endswith(SPREADSHEET_SUFFIXES)


def is_workbook(name: str) -> bool:
    return name.lower().endswith(WORKBOOK_SUFFIXES)


def decode_spreadsheet(data: bytes, name: str) -> Source:
    """The saved values of every sheet, the hidden sheets last. Raises `RulesError` if it is damaged or too large."""
    if not is_workbook(name):
        return decode(data, name, _CODE_PAGES)
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ImportError:
        hint = "save it as .csv, or run: pip install python-calamine"
        raise unreadable("unreadable-file", name, "cannot be read without python-calamine", hint) from None

    try:
        scan = _Scan()
        workbook = CalamineWorkbook.from_filelike(_repacked(data, scan))
        pieces = []
        for about in sorted(workbook.sheets_metadata, key=lambda about: about.visible != SheetVisibleEnum.Visible):
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not scan.is_ods)
                merges = scan.merges.get(about.name, [])
                if not scan.is_ods:
                    merges = [(left, top, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True) if sheet.start else []
                title = " ".join(about.name.split()) + "\t" * (about.visible != SheetVisibleEnum.Visible)
                pieces.append(normalise(f"{title}\n{_as_csv(rows, merges, scan)}", name).text)
    except _TooLarge as limit:
        raise unreadable("too-large", name, str(limit), _SPLIT) from None
    except BaseException as error:
        damage = (CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError, OSError, EOFError)
        # A panic in calamine has no class that can be imported.
        if not isinstance(error, (*damage, ValueError, RuntimeError, LookupError)) and not _is_panic(error):
            raise
        hint = "open it in a spreadsheet program, and save it as .xlsx or .ods with no password"
        raise unreadable("bad-encoding", name, "is not a workbook, or is damaged or locked", hint) from None
    if not pieces:
        raise unreadable("bad-table", name, "has no sheet of cells", "add one")
    return Source(name, "".join(_NEW_SHEET + piece for piece in pieces))


def sheets_of(source: Source, hidden: bool = True) -> dict[str, Source]:
    """A workbook's sheets by name, each as a CSV file with the workbook's name. Any other file has none."""
    pieces = (piece.partition("\n") for piece in source.text.split(_NEW_SHEET)[1:])
    return {title.strip(): Source(source.name, text) for title, _, text in pieces if hidden or "\t" not in title}


def rewritten(source: Source, rewrite: Callable[[Source], str]) -> str:
    """A file's text, with each of its sheets rewritten. A file that is no workbook is its one sheet."""
    pieces = []
    for title, _, text in (piece.partition("\n") for piece in source.text.split(_NEW_SHEET)[1:]):
        text = rewrite(Source(source.name, text))
        pieces.append(f"{_NEW_SHEET}{title if text else title.strip()}\n{text}")
    return "".join(pieces) or rewrite(source)


def _is_panic(error: BaseException) -> bool:
    return type(error).__name__ == "PanicException"


def _repacked(data: bytes, scan: "_Scan") -> io.BytesIO:
    """An archive of the XML alone, all of it measured: calamine ends the process if it runs out of memory."""
    if len(data) > MAX_WORKBOOK_BYTES:
        raise _TooLarge(f"is larger than {MAX_WORKBOOK_BYTES:,} bytes")
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(packed, "w") as copy:
        parts = {each.filename: each for each in archive.infolist()}
        parts = {path: each for path, each in parts.items() if path.lower().endswith((".xml", ".rels", "mimetype"))}
        if len(parts) > _MAX_PARTS or sum(each.file_size for each in parts.values()) > MAX_UNPACKED_BYTES:
            raise _TooLarge(f"unpacks to more than {MAX_UNPACKED_BYTES:,} bytes or {_MAX_PARTS:,} parts")
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in parts.values()):
            raise zipfile.BadZipFile
        # Cells are measured by the shared strings, and shown by the styles, so they come last.
        for path in sorted(parts, key=lambda path: not re.search("sharedstrings|styles|workbook", path.lower())):
            with archive.open(parts[path]) as part:
                content = part.read(parts[path].file_size)
            if content and not path.lower().endswith("mimetype"):
                content = scan.read(content)
            copy.writestr(path, content)
    packed.seek(0)
    return packed


class _Scan:
    """Measures the cells and the text that a workbook's XML stands for, and finds what calamine does not tell.

    That is the merged cells of an ODS; and percentages and formulas with no value, which it makes cells of text.
    """

    def __init__(self) -> None:
        self.is_ods = False
        self.merges: dict[str, list[_Merge]] = {}
        self._cells = self._characters = 0
        self._strings: list[int] = []
        self._sheet = ""
        self._row = self._column = self._height = self._width = 0
        self._down = self._across = 1
        self._text: list[str] = []
        self._cell: dict[str, str] = {}
        self._is_filled = self._is_uncalculated = False
        self._percent_formats = {"9", "10"}
        self._styles: list[str] = []

    def read(self, xml: bytes) -> bytes:
        self._parser = parser = expat.ParserCreate()
        self._texts: list[tuple[int, int, str]] = []
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._text.append, self._refuse_entities
        parser.Parse(xml, True)
        pieces, done = [], 0
        for start, end, cell in self._texts:
            pieces += [xml[done:start], cell.encode()]
            # An empty element ends before its end is reported, and any other after.
            done = end if _EMPTY_ELEMENT.fullmatch(xml, start, end) else xml.index(b">", end) + 1
        return b"".join([*pieces, xml[done:]])

    def spend(self, cells: int, characters: int) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > MAX_WORKBOOK_CELLS:
            raise _TooLarge(f"spreads over more than {MAX_WORKBOOK_CELLS:,} cells")
        if self._characters > MAX_BYTES:
            raise _TooLarge(f"holds more than {MAX_BYTES:,} characters")

    def _refuse_entities(self, *_: object) -> None:
        raise expat.ExpatError

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def repeats(name: str) -> int:
            return max(1, int(attributes.get(name, 1)))

        match tag.rpartition(":")[2]:
            case "c":
                self._start_cell(attributes, False)
                if address := _ADDRESS.fullmatch(attributes.get("r", "").replace("$", "")):
                    self._row, self._column = int(address[2]) - 1, _column_index(address[1][:8])
                elif "r" in attributes:
                    raise expat.ExpatError
            case "v" | "is":
                self._is_filled = True
            case "calcPr":
                self._is_uncalculated = attributes.get("fullCalcOnLoad") in ("1", "true")
            case "numFmt" if "%" in re.sub(r'"[^"]*"|\\.', "", attributes.get("formatCode", "")):
                self._percent_formats.add(attributes.get("numFmtId", ""))
            case "cellXfs":
                self._styles.clear()
            case "xf":
                self._styles.append(attributes.get("numFmtId", ""))
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)) - 1, 0
            case "si":
                self._text.clear()
            case "sst" if repeats("uniqueCount") > MAX_WORKBOOK_CELLS:
                self.spend(repeats("uniqueCount"), 0)
            case "mergeCells" if repeats("count") > MAX_WORKBOOK_CELLS:
                self.spend(repeats("count"), 0)
            case "sheetData" | "table":
                self._sheet = attributes.get("table:name", "")
                self.is_ods |= bool(self._sheet)
                self._row = self._column = self._height = self._width = 0
            case "table-row":
                self._column, self._down = 0, repeats("table:number-rows-repeated")
            case "table-cell" | "covered-table-cell":
                self._start_cell(
                    attributes, any(name.startswith("office:") or "formula" in name for name in attributes)
                )
                self._across = repeats("table:number-columns-repeated")
                self._text += (attributes.get("office:string-value", ""), attributes.get("table:formula", ""))
                if (rows := repeats("table:number-rows-spanned")) > 1:
                    self.merges.setdefault(self._sheet, []).append((self._column, self._row, self._row + rows - 1))
            case "s" if "text:c" in attributes:
                self.spend(0, repeats("text:c") * self._down * self._across)

    def _start_cell(self, attributes: dict[str, str], is_filled: bool) -> None:
        self._cell, self._is_filled, self._offset = attributes, is_filled, self._parser.CurrentByteIndex
        self._text.clear()

    def _end(self, tag: str) -> None:
        match tag.rpartition(":")[2]:
            case "f":
                self._cell["formula"] = "".join(self._text).strip()
                self._text.clear()
            case "c" | "table-cell" | "covered-table-cell":
                self._column += self._across
                value = "".join(self._text).strip()
                if shown := self._shown_in_ods() if self.is_ods else self._shown_in_xlsx(value):
                    self._replace_cell(tag, shown)
                if text := shown or value or ("0" if self._is_filled else ""):
                    self._count_cell(text)
                self._across = 1
            case "row" | "table-row":
                self._row, self._down = self._row + self._down, 1
            case "si":
                self._strings.append(sum(map(len, self._text)))

    def _shown_in_xlsx(self, value: str) -> str | None:
        is_number, style = self._cell.get("t", "n") == "n", int(self._cell.get("s", 0))
        # A library that cannot calculate saves nothing or 0, and asks for the workbook to be calculated on opening.
        if "formula" in self._cell and is_number and value in ("", "0" * self._is_uncalculated):
            return f"={self._cell['formula'] or 'formula'}"
        is_percentage = not self._percent_formats.isdisjoint(self._styles[style : style + 1])
        return _percentage(value) if value and is_number and is_percentage else None

    def _shown_in_ods(self) -> str | None:
        if "table:formula" in self._cell and not any(name.endswith("value") for name in self._cell):
            is_empty = "".join(self._text).strip() == self._cell["table:formula"]
            return f"={self._cell['table:formula'].split('=', 1)[-1]}" if is_empty else None
        return _percentage(self._cell["office:value"]) if self._cell.get("office:value-type") == "percentage" else None

    def _replace_cell(self, tag: str, text: str) -> None:
        place = "".join(f" {name}='{escape(self._cell[name])}'" for name in _PLACE if name in self._cell)
        cell = f'<{tag}{place} t="str"><v>{escape(text)}</v></{tag}>'
        if self.is_ods:
            cell = f'<{tag}{place} office:value-type="string" office:string-value="{escape(text)}"></{tag}>'
        self._texts.append((self._offset, self._parser.CurrentByteIndex, cell))

    def _count_cell(self, text: str) -> None:
        before = self._height * self._width
        self._height, self._width = max(self._height, self._row + self._down), max(self._width, self._column)
        is_known = self._cell.get("t") == "s" and text.isdecimal() and int(text) < len(self._strings)
        length = self._strings[int(text)] if is_known else len(text)
        self.spend(self._height * self._width - before, length * self._down * self._across)


def _percentage(value: str) -> str:
    return f"{float(value) * 100:.12g}%"


def _column_index(letters: str) -> int:
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters.upper()))) - 1


def _as_csv(values: Sequence[Sequence[object]], merges: list[_Merge], scan: _Scan) -> str:
    rows = [[_shown(value) for value in row] for row in values]
    for column, top, bottom in merges:
        for row in rows[top + 1 : bottom + 1]:
            scan.spend(1, 0)
            if column < len(row):
                scan.spend(0, len(rows[top][column]))
                row[column] = rows[top][column]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _shown(value: object) -> str:
    from python_calamine import CellError

    match value:
        case CellError():
            return value.value
        case str():
            return normalise(value, "").text if value else ""
        case bool():
            return str(value).upper()
        case float():
            # With three decimals, it could be taken for thousands.
            return re.sub(r"\.\d{3}$", r"\g<0>0", f"{value:.15g}")
        case datetime() if value.time() == time():
            return str(value.date())
    return str(value)
