"""Rules of thumb for English words, and the links that a line of a rulebook may hold.

A link or a quotation of the rules is marked off by control characters. Names cannot hold those, and
`printable` takes them out of authors' text.
"""

import re
from collections.abc import Iterator

from rulewright.diagnostics import printable
from rulewright.graph.types import CollectionType, Type, kind_named
from rulewright.graph.values import clipped


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


YOU = "you"
CODE, ALIAS, STRONG = "code", "alias", "strong"
"""The keys of runs that are only set in another type, and lead nowhere."""

# Names that authors give to things although they are no nouns.
NO_NOUNS = word_set("at to from on onto into along toward who what which where here there")

_PREPOSITIONS = (
    "at|to|in|into|on|onto|for|from|with|between|near|beside|under|above|below|behind|around|along|towards?|via"
)
_PREPOSITION = re.compile(rf"(?:^| )({_PREPOSITIONS})$")
_MASS_NOUNS = word_set(
    """ammo armor armour attack brick cash clay coal corn credit damage debt defence defense energy experience faith
    fame fatigue fish food fuel glory gold grain health honor honour hp income influence iron knowledge life loot
    luck lumber magic mana money morale oil ore oxygen power prestige renown reputation science sheep silver stamina
    steel stone strength vp water wealth wheat wood wool xp"""
)
MODALS = ("can", "may", "must", "will", "is", "has")
_NOUNS = word_set(
    """amount attacker base bidder bonus buyer card column cost dealer defender destination die distance enemy face
    fee friend leader length level loser opponent origin owner partner payee penalty place position price prize
    quantity rank reward rival roll round row score seller size source stake target total turn value victim wage
    winner"""
)
_ADVERBS = word_set("ahead north east south west northeast southeast southwest northwest")
_NO_FIRST_WORDS = word_set("get find compute calculate how what who which").union(MODALS)
_NO_ADJECTIVES = frozenset([*MODALS, *f"{_PREPOSITIONS}|of|max|min|num|n|last|next".split("|")])
# These only choose where a noun is added, so a wrong guess costs a needless word and never a wrong meaning.
_ADJECTIVE = re.compile(
    r"\w{2,}[^e]ed|\w{3,}[ai]ble|won|lost|held|sold|kept|built|worn|taken|chosen|hidden|known|shown|drawn|left"
    r"|broken|struck|spent|dealt|bought|fresh|waiting|leading|following|touching|remaining|willing|standing|winning"
    r"|other|own|second|third|current|previous|active|alive|dead|legal|adjacent|productive|loose"
    r"|used|longest|highest|lowest|largest|smallest|nearest"
    r"|free|open|vacant|empty|full|dry|wet|ripe|safe|ready|new|old|high|low|near|far|best|worst|first|last|next"
)

_LINK = re.compile("\x01([^\x02]*)\x02([^\x03]*)\x03")
_LIST_ITEM = re.compile(r"\n(?=\s*(?:[-*\N{BULLET}]|\d+[.)]) )")


def link(label: str, key: str) -> str:
    return f"\x01{key}\x02{label}\x03"


def code(text: str) -> str:
    return link(printable(text), CODE)


def has_code(text: str) -> bool:
    return any(key == CODE for _, key in runs(text))


def alias(name: str) -> str:
    """A local's own name, to follow what it is called."""
    return f" ({link(name, ALIAS)})"


def runs(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in pieces, each with the key of the entry that it links to."""
    pieces = _LINK.split(text)
    yield pieces[0], None
    for key, label, rest in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        yield label, key
        yield rest, None


def plain(text: str) -> str:
    return _LINK.sub(r"\2", text)


def without_aliases(text: str) -> str:
    return re.sub(f" \\(\x01{ALIAS}\x02[^\x03]*\x03\\)", "", text)


def without_figures(text: str) -> str:
    """The text with no option's value and no alias in it, so that it stays the same when only those differ."""
    return _LINK.sub(lambda found: found[1] if found[1].startswith("option:") else found[0], without_aliases(text))


def first_sentence(text: str, most: int = 10_000) -> str:
    """The first sentence, with no links, in at `most` so many letters."""
    return clipped(re.split(r"(?<=[.!?])\s", plain(text), maxsplit=1)[0], most)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def paragraphs(doc: str) -> list[str]:
    """Splits a doc at each blank line, and before each item of a list."""
    parts = (item for part in re.split(r"\n\s*\n", doc) for item in _LIST_ITEM.split(part))
    return [one_line(part) for part in parts if part.strip()]


def words(name: str) -> str:
    """A name as words. That of an ability or a version has a dot: `toll_gate.on_buy` is "toll gate: on buy"."""
    return name.replace("_", " ").replace(".", ": ").strip() or name


def noun(kind: str) -> str:
    """A kind's name as a noun: `TownHall` is a town hall."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind)).lower()


def plural(singular: str) -> str:
    # inflect knows more words, but takes a second to import, which is longer than a rulebook takes to write.
    if re.search(r"(ss|us|x|ch|sh)$", singular):
        return singular + "es"
    if re.search(r"[^aeiou]y$", singular):
        return singular[:-1] + "ies"
    return singular if singular.endswith("s") else singular + "s"


def article(singular: str) -> str:
    return f"{'an' if re.match('[aeio]|u(?!se|ni)', plain(singular)) else 'a'} {singular}"


def capital(text: str) -> str:
    if text.startswith(f"\x01{CODE}\x02"):
        return text
    start = text.find("\x02") + 1 if text.startswith("\x01") else 0
    return text[:start] + text[start : start + 1].upper() + text[start + 1 :]


def uncapital(text: str) -> str:
    """The start of a sentence, for use within another. A link keeps its capital."""
    return text[:1].lower() + text[1:]


def title(name: str) -> str:
    return capital(words(name))


def sentence(text: str) -> str:
    """A text with a full stop, and with a capital unless it starts with a name such as `p1` or `b2`."""
    return with_stop(text if re.match(r"[a-z]{1,2}\d", text) else capital(text))


def with_stop(text: str) -> str:
    return text + "." * bool(re.search(r"[^.!?:\N{HORIZONTAL ELLIPSIS}]$", text.rstrip('"\u201d')))


def is_plural(phrase: str) -> bool:
    """Guesses from the head of a noun phrase, as `cards` is of "cards in play"."""
    head = re.split(rf" (?:of|this|per|{_PREPOSITIONS}) ", phrase.lower())[0]
    return bool(re.search(r"[^\Wsui\d]s$|\b(dice|men|\w+smen|people|children|feet|teeth)$", head))


def singular(phrase: str) -> str:
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<=[^su])s$", "", re.sub(r"(?<=\w\w)ies$", "y", phrase))


def is_measure(phrase: str) -> bool:
    """Whether one can gain two of it, as of `coins` or `prestige`, but not of `time` or `road length`."""
    *first, last = phrase.lower().split() or [""]
    return (is_plural(last) or last in _MASS_NOUNS) and len(first) < 2 and not _NO_ADJECTIVES.intersection(first)


def agreeing(verb: str, is_plural: bool = False) -> str:
    """A verb, which may follow an adverb, in the form for a subject that is one thing or several."""
    *adverbs, last = verb.split()
    forms = {"be": ("is", "are"), "have": ("has", "have"), "go": ("goes", "go"), "do": ("does", "do")}
    return " ".join([*adverbs, forms.get(last, (plural(last), last))[is_plural]])


def as_noun(name: str, type: Type | None) -> str | None:
    """A name in words as a noun, if it can be one. Its type may lend it one: "vacant squares", "cards in play"."""
    (first, *rest), kind = name.split(), kind_named(type) if type else None
    if (
        name in NO_NOUNS
        or first in _NO_FIRST_WORDS
        or last_preposition(name)
        or name in _ADVERBS
        or (rest and first.endswith("ed") and is_adjective(rest[-1]))
    ):
        return None
    if not kind:
        return None if last_preposition(first) or (not rest and is_adjective(name)) else name
    thing = plural(noun(kind.name)) if isinstance(type, CollectionType) else noun(kind.name)
    if last_preposition(first):
        return f"{thing} {name}"
    if not isinstance(type, CollectionType) and is_plural(name):
        return None  # It is a verb, as `carries` is.
    return f"{name} {thing}" if is_adjective(name.split()[-1]) and not is_plural(first) and name != thing else name


def is_noun(name: str, is_several: bool) -> bool:
    """Whether a local's name is surely a noun for it. Many are not, such as `give`, `due` or `enough`."""
    return " " not in name and (is_plural(name) if is_several else name in _NOUNS | _MASS_NOUNS)


def is_adjective(word: str) -> bool:
    return bool(_ADJECTIVE.fullmatch(word))


def last_preposition(phrase: str) -> str | None:
    found = _PREPOSITION.search(phrase)
    return found[1] if found else None
