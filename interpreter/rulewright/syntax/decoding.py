"""Decodes the bytes that editors, word processors and spreadsheets save into one normal form of text."""

import codecs
import re
import unicodedata

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax.limits import MAX_BYTES

WORKBOOK_SUFFIXES = (".xlsx", ".ods")
SPREADSHEET_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

# UTF-32 comes first, as its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook, a document or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook or a document",
    b"{\\rtf": "rich text",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "compressed",
}
_SAVE_AS = "save it as plain text, or a table as CSV, in UTF-8"
_LINE_END = re.compile("[\r\x0b\x85\u2028\u2029]")
_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\x0c\xad\u200b\u200e\u200f\u2060\ufeff]")
_BEYOND_ASCII = re.compile("[^\x00-\x7f\ufffd]")
# Unicode normalisation sorts a run of accents in quadratic time, so one that no language needs is left as it is.
_LONG_RUN = re.compile(r"([^\w\s\x00-\x7f]{200,})")
_GARBLED = re.compile(
    "[a-z][\xc0-\xd6\xd8-\xde\u0152\u0160\u0178\u017d](?![a-z]{3})"  # A capital inside a word,
    "|[a-z][\u0152\u0160\u0178\u017d]"
    "|[A-Za-z][\u201a\u0192\u02c6\u2030\u02dc\xa4\xa8\xaf\xb8]"  # a rare sign after a letter,
    "|[A-Za-z][\u201e\u2020\u2021\u2039\u203a\xa1-\xb3\xb5\xb6\xb9-\xbf\xf7][a-z]"  # a sign between letters,
    "|[\xc2\xc3][\xa1-\xbf]|\xe2\u20ac|\ufffd"  # UTF-8 taken for Windows-1252,
    "|(?<![A-Za-z])[\xa1-\xff\u0192\u201a]{3}(?![A-Za-z])|[\xa1-\xff]{4}"  # or a word of another script.
)


def is_spreadsheet(name: str) -> bool:
    return name.lower().endswith(SPREADSHEET_SUFFIXES)


def is_workbook(name: str) -> bool:
    return name.lower().endswith(WORKBOOK_SUFFIXES)


def looks_garbled(text: str) -> bool:
    """Whether a text has what no language writes, but decoding with the wrong 8-bit encoding gives."""
    return bool(_GARBLED.search(text))


def decode(data: bytes, name: str) -> Source:
    """Reads UTF-8, UTF-16, UTF-32 or Windows-1252. Raises RulesError for anything else, and for too large a file."""
    if len(data) > MAX_BYTES:
        raise unreadable("too-large", name, f"is larger than {MAX_BYTES:,} bytes", "split it into several files")
    for start, what in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise unreadable("bad-encoding", name, f"is not plain text: it is {what}", _SAVE_AS)
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    encoding = marked or _unmarked_utf16(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        text = _decode_legacy(data, name, encoding, error)
    if "\0" in text:
        raise unreadable("bad-encoding", name, "is not plain text: it holds zero bytes", _SAVE_AS)
    return normalise(text, name)


def normalise(text: str, name: str) -> Source:
    """Gives the text `\\n` line ends, plain spaces and composed accents, and drops what cannot be seen."""
    text = re.sub("\r{2,}", lambda run: "\r" if text.startswith("\n", run.end()) else run[0], text)
    text = _LINE_END.sub("\n", text.replace("\r\n", "\n")).removesuffix("\x1a")
    text = _INVISIBLE.sub("", _SPACE.sub(" ", text))
    pieces = _LONG_RUN.split(text)
    pieces[::2] = [unicodedata.normalize("NFC", piece) for piece in pieces[::2]]
    return Source(name, "".join(pieces))


def _unmarked_utf16(data: bytes) -> str | None:
    """Detects UTF-16 with no byte-order mark: mostly ASCII text has a zero in every other byte."""
    even, odd = data[0:2000:2], data[1:2000:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) // 4 and low.count(0) <= len(low) // 20:
            return encoding
    return None


def _decode_legacy(data: bytes, name: str, encoding: str | None, error: UnicodeDecodeError) -> str:
    readable = data.decode(encoding or "utf-8", "replace")
    if encoding is None and not _BEYOND_ASCII.search(readable):
        if is_spreadsheet(name) and _is_mac_roman(data):
            return data.decode("mac_roman")
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError:
            raise unreadable("bad-encoding", name, "is not in UTF-8, UTF-16 or Windows-1252", _SAVE_AS) from None
    source = normalise(readable, name)
    at = len(normalise(data[: error.start].decode(encoding or "utf-8", "replace"), name).text)
    message = f"this file is in {(encoding or 'utf-8').upper()}, but part of it is damaged or in another encoding"
    span = Span(source, at, min(at + 1, len(source.text)))
    raise RulesError([Problem("bad-encoding", message, span, "type this character again, and save the file in UTF-8")])


def _is_mac_roman(data: bytes) -> bool:
    """Whether it reads as Excel for the Mac saves CSV, and not as Windows-1252."""
    mac, windows = data.decode("mac_roman"), data.decode("cp1252", "replace")
    has_mac_line_ends = b"\r" in data and b"\n" not in data
    # The Mac's `ö` is a letter in Windows-1252 too.
    is_doubtful = looks_garbled(windows) or (has_mac_line_ends and "ö" in mac)
    signs = {letter for letter in _BEYOND_ASCII.findall(mac) if not letter.isalpha()}
    return is_doubtful and not looks_garbled(mac) and signs <= set("\u2018\u2019“”\u2013—…•€£°\xa0«»¿¡")


def unreadable(code: str, name: str, complaint: str, hint: str) -> RulesError:
    return RulesError([Problem(code, f"{name} {complaint}", Source(name, "").whole, hint)])
