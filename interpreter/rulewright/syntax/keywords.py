"""The language's keywords, each declared once. Tests hold the two grammars and the manual to this table."""

from enum import Flag, auto
from typing import Literal

from attrs import frozen

LineKind = Literal["declaration", "statement", "choice", "field", "step", "member", "version", "fragment"]
"""What may stand at some place: a whole line, or as a fragment, the part of one in a cell or in braces."""


class Trait(Flag):
    NONE = 0
    RESERVED = auto()  # It is no name, unless it follows a dot or `action`. Nor is a statement's or a choice's keyword.
    NAMES = auto()  # Its line declares the name that follows.
    BARE = auto()  # It is a whole statement.
    CONTINUES = auto()  # Its line belongs to the `if` above.
    ONE_LINER = auto()  # A stray indent under it most likely means that its block began after the colon.
    INFIX = auto()  # It stands between the parts of an expression.
    CONSTANT = auto()
    SUGGESTED = auto()  # Editors offer it in the middle of a line, as they do the infixes and constants.


@frozen
class KeywordSpec:
    """A keyword: the kind of line that it `starts`, an example for error messages, and what its block holds."""

    word: str
    starts: LineKind | None = None
    example: str = ""
    traits: Trait = Trait.NONE
    opens: LineKind | None = None


def _inner(words: str, traits: Trait = Trait.NONE) -> list[KeywordSpec]:
    return [KeywordSpec(word, traits=traits) for word in words.split()]


ROW_VERBS = ("skip", "keep", "join")
"""Before `rows`, these start a line under `from`."""

_TABLE = (
    KeywordSpec("game", "declaration", 'game "Title" for 2..4 players'),
    KeywordSpec("variant", "declaration", 'variant "Title" of "base"'),
    KeywordSpec("tests", "declaration", 'tests of "base"'),
    KeywordSpec("option", "declaration", "option hand_size: 1..9 = 5", Trait.NAMES),
    KeywordSpec("kind", "declaration", "kind Suit: clubs, hearts", Trait.NAMES, opens="member"),
    KeywordSpec("board", "declaration", "board Square: grid 8 by 8", Trait.NAMES, opens="member"),
    KeywordSpec("state", "declaration", "state pot: count = 0", Trait.NAMES),
    KeywordSpec("each", "declaration", "each Player has coins: count", Trait.NAMES, opens="field"),
    KeywordSpec("rule", "declaration", "rule price(p: Player) = p.level + 1", Trait.NAMES, opens="statement"),
    KeywordSpec("effect", "declaration", "effect refill(p: Player):", Trait.NAMES | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("phase", "declaration", "phase turn(me: Player):", Trait.NAMES | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("measure", "declaration", "measure wealth(p: Player) = p.coins", Trait.NAMES, opens="statement"),
    KeywordSpec("always", "declaration", 'always pot <= 9 else "why"'),
    KeywordSpec("rank", "declaration", "rank p by p.points then p.coins", Trait.NAMES),
    KeywordSpec("guide", "declaration", "guide p by p.points", Trait.NAMES),
    KeywordSpec("team", "declaration", "team p by p.index % 2", Trait.NAMES),
    KeywordSpec("box", "declaration", "box {c: c.stock for c in Card}"),
    KeywordSpec("show", "declaration", 'show pot as "The pot" in the north'),
    KeywordSpec("include", "declaration", 'include "cards.rules"'),
    KeywordSpec("set", "declaration", "set hand_size = 4"),
    KeywordSpec("replace", "declaration", "replace rule goal = 8", Trait.NAMES),
    KeywordSpec("extend", "declaration", "extend Suit: stars", Trait.NAMES, opens="member"),
    KeywordSpec("remove", "declaration", "remove action turn.pass"),
    KeywordSpec("before", "declaration", "before turn.build:", opens="statement"),
    KeywordSpec("after", "declaration", "after turn.build:", opens="statement"),
    KeywordSpec("scenario", "declaration", 'scenario "What it shows":', opens="step"),
    KeywordSpec("let", "statement", "let total = 0", Trait.NAMES),
    KeywordSpec("if", "statement", "if me.coins > 0:", Trait.INFIX | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("elif", "statement", "elif me.coins > 0:", Trait.CONTINUES | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("else", "statement", traits=Trait.INFIX | Trait.CONTINUES | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("for", "statement", "for p in Player:", Trait.INFIX | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("while", "statement", "while deck:", Trait.ONE_LINER, opens="statement"),
    KeywordSpec("repeat", "statement", "repeat 3:", Trait.ONE_LINER, opens="statement"),
    KeywordSpec("break", "statement", traits=Trait.BARE),
    KeywordSpec("continue", "statement", traits=Trait.BARE),
    KeywordSpec("return", "statement"),
    KeywordSpec("say", "statement", 'say "{me} passes" to me.next'),
    KeywordSpec("end", "statement", traits=Trait.BARE),
    KeywordSpec("win", "statement", "win me"),
    KeywordSpec("ask", "statement", "ask me:", opens="choice"),
    KeywordSpec("require", "statement", 'require me.coins > 0 else "why"'),
    KeywordSpec("pay", "statement", "pay 2 from me.coins"),
    KeywordSpec("action", "choice", "action build(at: Square):", Trait.NAMES | Trait.ONE_LINER, opens="statement"),
    KeywordSpec("secret", "choice", "secret action bid(n: 0..9):", Trait.NAMES),
    KeywordSpec("otherwise", "choice", opens="statement"),
    KeywordSpec("with", "step", "with players = 3"),
    KeywordSpec("given", "step", "given: p1.coins = 5", Trait.ONE_LINER, opens="statement"),
    KeywordSpec("start", "step", "start turn(p1)"),
    KeywordSpec("play", "step", 'play "build a1", "pass"'),
    KeywordSpec("chance", "step", 'chance "clubs_2"'),
    KeywordSpec("refuse", "step", 'refuse "build a1" because "taken"'),
    KeywordSpec("expect", "step", "expect p1.coins == 3"),
    *_inner("and or not in is by then", Trait.RESERVED | Trait.INFIX),
    *_inner("none nobody true false", Trait.RESERVED | Trait.CONSTANT),
    *_inner("self", Trait.RESERVED | Trait.SUGGESTED),
    *_inner("from list of seen", Trait.SUGGESTED),
    *_inner(" ".join((*ROW_VERBS, "rows"))),
    *_inner("as at edged linked linking nowhere the turned up"),
    *_inner("bag because beside borders corners every grid has hex map max pile player players sheet sides to"),
)
KEYWORDS = {keyword.word: keyword for keyword in _TABLE}


def having(traits: Trait) -> tuple[str, ...]:
    """The keywords that have any of these traits."""
    return tuple(keyword.word for keyword in _TABLE if keyword.traits & traits)


def starting(*kinds: LineKind) -> tuple[str, ...]:
    """The keywords that start a line of one of these kinds."""
    return tuple(keyword.word for keyword in _TABLE if keyword.starts in kinds)


def accepted_in(kind: LineKind) -> tuple[str, ...]:
    """The keywords that start a line here. A variant adds an `action` at the left margin."""
    return starting(kind) + ("action",) * (kind == "declaration")


def block_under(word: str) -> LineKind | None:
    return KEYWORDS[word].opens if word in KEYWORDS else None


RESERVED = frozenset(having(Trait.RESERVED) + starting("statement", "choice"))
CONSTANTS = frozenset(having(Trait.CONSTANT))
