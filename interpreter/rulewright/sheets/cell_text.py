"""What people write in a spreadsheet's cells: names, marked numbers, yes and no, and costs in words."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from rulewright.sheets import vocabulary
from rulewright.syntax.keywords import CONSTANTS
from rulewright.syntax.limits import MAX_NAME_LENGTH
from rulewright.syntax.tokens import DASHES, is_name

# Apostrophes, and the marks that only say how to draw an emoji.
_DROPPED = "'\u2019\ufe0e\ufe0f\u200d"
_DASH = f"[-{DASHES}\u2014]"
_PLACEHOLDER = re.compile(rf"(?:\$ *)?{_DASH}*|[_./\u00f8\u2205]|n[/.]?a\.?|none|nil|null|free|nothing", re.IGNORECASE)
_NUMBER = re.compile(
    rf"'?(?P<sign>\+|{_DASH})? ?(?P<before>[^\d\s.,+(<>~-]{{1,3}}?)?? ?(?P<inner>{_DASH})?"
    r"(?P<digits>\d{1,12}|[1-9]\d{0,2}(?P<mark>[,. '\u2019])\d{3}(?:(?P=mark)\d{3}){0,3})"
    r"(?:(?!(?P=mark))[.,](?:0{1,2}|0{4,}|-))? ?(?P<after>[^\W\d_]{1,20}\.?|[^\w\s]{1,2})?"
)
_EXPONENT = re.compile(r"[-+]?[0-9]{1,12}(?:[.,][0-9]{1,15})?[eE][-+]?[0-9]{1,2}")
_ERROR = re.compile(r"#(?:N/A|NV|[^\W\da-z][^\sa-z]{1,14}[!?])|Err:\d+|=[-+($\w].*")
_TIMES = "x\u00d7"
_JOINT = re.compile(r"[,;+&\n]|\s(?:and|und|et|y|e|en)\s", re.IGNORECASE)
_TERM_WORD = re.compile(
    rf"[{_TIMES}*]?(\d{{1,9}})(?:[{_TIMES}*](?![^\W\d]))?|([^\W\d][\w'\u2019-]*+)|([^\s:()*\u00d7])"
)
_MAX_WORDS_IN_NAME = 5


class Amount(NamedTuple):
    """A whole number and its unit, if any. It `is_ambiguous` if its thousands mark could be a decimal point."""

    value: int
    unit: str
    is_ambiguous: bool


def name_from_text(text: str) -> str:
    """A name for free text: `King's Road` is `kings_road`. It may be empty or start with a digit."""
    letters = (letter if f"_{letter}".isidentifier() else " " for letter in text.lower() if letter not in _DROPPED)
    return "_".join("".join(letters).split())


def member_name(text: str, kind: str) -> str:
    """The name of the member that a text stands for. The kind's goes in front if it needs one; it may be empty."""
    name = text if is_name(text) and text.islower() else name_from_text(text)
    if not name or len(name) > MAX_NAME_LENGTH or (is_name(name) and name not in CONSTANTS):
        return name
    return f"{kind.lower()}_{'minus' if re.match(rf'{_DASH}[0-9]', text) else ''}{name}"


def read_member(text: str, members: Collection[str], kind: str) -> str | None:
    """The member that a cell names. As `action` is reserved, `Action` may name `action_` or `type_action`."""
    name = member_name(text, kind)
    return next((each for each in (name, f"{name}_", f"{kind.lower()}_{name}") if name and each in members), None)


def is_placeholder(text: str) -> bool:
    """Whether a cell says that there is nothing, as `-` and `n/a` do."""
    return bool(_PLACEHOLDER.fullmatch(text))


def is_error(text: str) -> bool:
    """Whether a cell is a formula's error, such as `#DIV/0!`, or a formula that has no value."""
    return bool(_ERROR.fullmatch(text))


def read_bool(text: str) -> bool | None:
    word = text.lower().removesuffix("\ufe0f")
    return True if word in vocabulary.YES else False if word in vocabulary.NO or is_placeholder(text) else None


def read_amount(text: str) -> Amount | None:
    """A number with its marks: `$3`, `3 VP`, `x2`, `1 200`, `1.2E+03`."""
    if _EXPONENT.fullmatch(text):
        exact = Decimal(text.replace(",", "."))
        return Amount(int(exact), "", False) if exact == int(exact) else None
    found = _NUMBER.fullmatch(text.removesuffix("\ufe0f"))
    if not found or (found["sign"] and found["inner"]) or (found["before"] and found["after"]):
        return None
    unit = (found["before"] or found["after"] or "").lower().removesuffix(".").replace("\u00d7", "x")
    is_money = any(unicodedata.category(letter) == "Sc" for letter in unit)
    is_picture = any(unicodedata.category(letter) == "So" for letter in unit)
    is_word = unit.isalpha() and unit not in vocabulary.QUALIFIERS and not (found["before"] and unit != "x")
    if (unit or found["after"]) and not (is_money or is_picture or is_word or unit == "%"):
        return None
    digits = found["digits"]
    value = int("".join(filter(str.isdecimal, digits)))
    is_negative = found["inner"] or found["sign"] not in (None, "+")
    is_ambiguous = digits.count(",") + digits.count(".") == 1 and not is_money
    return Amount(-value if is_negative else value, unit, is_ambiguous)


def read_amounts(texts: Sequence[str], are_copies: bool = False) -> list[Amount | None]:
    """The numbers of one column. A cell has none if its unit is not the column's, since `2 wood` is not `2 clay`."""
    amounts = [read_amount(text) for text in texts]
    unit = next((each.unit for each in amounts if each and each.unit), "")
    # One letter beside plain numbers is more likely a code, as in `2W`, or a multiplier, as in `x2`.
    is_code = len(unit) == 1 and (unit.isalpha() or unit == "%") and not (are_copies and unit == "x")
    if is_code and any(each and each.value and not each.unit for each in amounts):
        unit = ""
    forms = set(singulars(unit))
    return [each if each and (not each.unit or forms.intersection(singulars(each.unit))) else None for each in amounts]


def read_items(text: str, members: Collection[str], kind: str) -> list[tuple[str, int]] | None:
    """The members that a cell lists, with how many of each: `2 wood, 1 clay`, `wood x2`, `wood + wood`."""

    def member(words: Sequence[str]) -> str | None:
        return next(filter(None, (read_member(each, members, kind) for each in singulars(" ".join(words)))), None)

    if is_placeholder(text) or text == "0":
        return []
    items: list[tuple[str, int]] = []
    for term in filter(str.strip, _JOINT.split(text)):
        found = _read_term(term, member)
        if not found:
            return None
        items += found
    return items or None


def _read_term(term: str, member: Callable[[Sequence[str]], str | None]) -> list[tuple[str, int]] | None:
    """Members with a number before each, or after each, or with none."""
    if re.fullmatch(r"[\w\s'\u2019-]+", term) and (whole := member([term.strip().lower()])):
        return [(whole, 1)]
    found = _TERM_WORD.findall(term.lower())
    if any(other for _, _, other in found):
        return None
    words = [number or word for number, word, _ in found if word != "x"]
    parts: list[str | int] = []
    at = 0
    while at < len(words):
        lengths = [1] if words[at].isdecimal() else range(_MAX_WORDS_IN_NAME, 0, -1)
        length, name = next(((n, name) for n in lengths if (name := member(words[at : at + n]))), (1, None))
        if not name and not words[at].isdecimal():
            return None
        parts.append(int(words[at]) if words[at].isdecimal() else name or "")
        at += length
    shape = "".join("n" if isinstance(part, int) else "m" for part in parts)
    names, numbers = [part for part in parts if isinstance(part, str)], [p for p in parts if isinstance(p, int)]
    # A lone `x` is a number that the cell does not give, as in `X wood`.
    if not re.fullmatch("(nm)+|(mn)+|m+", shape) or (not numbers and len(words) < len(found)):
        return None
    return list(zip(names, numbers or [1] * len(names), strict=True))


def singulars(word: str) -> list[str]:
    """A word, and what it may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("en", ""), ("e", ""), ("n", ""))
    return [word, *(word.removesuffix(end) + stem for end, stem in endings if word.endswith(end) and len(word) > 2)]
