"""Decodes the bytes that editors, word processors and spreadsheets save into one normal form of text."""

import re
import unicodedata
from collections.abc import Sequence

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax.limits import MAX_BYTES

_WIDE: tuple[str, ...] = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_USUAL = "cp1252"
_SIGNS = "\u2013\u2014\u2018\u2019\u201c\u201d…•€£°™\xd7\xa0".encode(_USUAL)
_LINE_END = re.compile("[\r\x0b\x85\u2028\u2029]")
_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\x0c\xad\u200b\u200e\u200f\u2060\ufeff]")
# Unicode normalisation sorts a run of accents in quadratic time, so one that no language needs is left as it is.
_LONG_RUN = re.compile(r"([^\w\s\x00-\x7f]{200,})")


def decode(data: bytes, name: str, code_pages: Sequence[str] = ()) -> Source:
    """Reads Unicode, Windows-1252 or one of `code_pages`. Raises RulesError for anything else, or too large a file."""
    if len(data) > MAX_BYTES:
        raise unreadable("too-large", name, f"is larger than {MAX_BYTES:,} bytes", "split it into several files")
    encoding = _encoding(data, code_pages)
    if encoding is None or data.startswith(b"{\\rtf"):
        hint = "save it as plain text, or a table as CSV, in UTF-8; a workbook's name ends in .xlsx or .ods"
        raise unreadable("bad-encoding", name, "is not plain text, or not in an encoding that can be read", hint)
    try:
        return normalise(data.decode(encoding), name)
    except UnicodeDecodeError:
        source = normalise(data.decode(encoding, "replace"), name)
    at = source.text.index("\ufffd")
    message = f"this file is in {encoding.upper()}, but part of it is damaged or in another encoding"
    hint = "type this character again, and save the file in UTF-8"
    raise RulesError([Problem("bad-encoding", message, Span(source, at, at + 1), hint)])


def _encoding(data: bytes, code_pages: Sequence[str]) -> str | None:
    # Given whole files and no head start, chardet misread half of 24 short card lists in Windows-1252.
    allowed = _WIDE
    if b"\0" not in data:
        words = [] if data.isascii() else [word for word in re.split(rb"[\s,;]", data) if not word.isascii()]
        # Loading chardet would add a tenth of a second to every command, and it would garble damaged UTF-8.
        if 2 * sum("\ufffd" in word.decode(errors="replace") for word in words) <= len(words):
            return "utf-8"
        # It goes by letters, so ASCII would drown the evidence, and dashes and quotes would mislead it.
        data = b" ".join(word for word in words if not word.translate(None, _SIGNS).isascii()) + b"\n"
        allowed = (_USUAL, *code_pages)
    import chardet

    found = chardet.detect_all(data, True, include_encodings=allowed, compat_names=False, no_match_encoding=None)
    scores = {each["encoding"]: each["confidence"] for each in found}
    if allowed is not _WIDE:  # One accent is little evidence, so the commonest code pages have a head start.
        scores["mac-roman"] = 2 * scores.get("mac-roman", 0)
        scores = {**scores, None: 0, _USUAL: 2 * scores.get(_USUAL, 0) + 0.005} if data.strip() else {_USUAL: 1}
    return max(scores, key=scores.__getitem__)


def normalise(text: str, name: str) -> Source:
    """Gives the text `\\n` line ends, plain spaces and composed accents, and drops what cannot be seen."""
    text = re.sub("\r{2,}", lambda run: "\r" if text.startswith("\n", run.end()) else run[0], text)
    text = _LINE_END.sub("\n", text.replace("\r\n", "\n")).removesuffix("\x1a")
    text = _INVISIBLE.sub("", _SPACE.sub(" ", text))
    pieces = _LONG_RUN.split(text)
    pieces[::2] = [unicodedata.normalize("NFC", piece) for piece in pieces[::2]]
    return Source(name, "".join(pieces))


def unreadable(code: str, name: str, complaint: str, hint: str) -> RulesError:
    return RulesError([Problem(code, f"{name} {complaint}", Source(name, "").whole, hint)])
