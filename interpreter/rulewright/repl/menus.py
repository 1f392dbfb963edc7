"""The moves on offer. A move's number is its place among all the legal moves, whether or not they are all listed."""

from collections.abc import Collection, Iterable, Sequence

from rich.text import Text

from rulewright import render
from rulewright.render.look.components import components_of
from rulewright.render.model import Offer, OfferParameter, Scene
from rulewright.render.text.english import first_sentence
from rulewright.render.view.explanations import cost
from rulewright.repl import styles
from rulewright.repl.entry import as_shown, next_words, placeholder, takes_numbers, usage
from rulewright.repl.layout import Block, clipped, flowed, in_columns, indented, width_of, wrapped
from rulewright.repl.polyominoes import side_by_side, ways_among
from rulewright.session.match import Match

_MAX_NUMBERED = 16
_MAX_NUMBERED_PAIRS = 9
"""How many of an action's moves are listed, if it has one parameter, and if it has more."""
_MAX_LINES = 4


def decision(
    match: Match, scene: Scene, width: int, explained: Collection[str], numbered: bool = True, briefly: bool = False
) -> Block:
    """Draws the menu of a decision. Docs that are among the `explained` shrink to a line, as all do if `briefly`."""

    def docs(text: str, lead: Text) -> Block:
        if text not in explained and not briefly:
            return wrapped(Text(text), width, lead)
        return clipped(wrapped(styles.faint(first_sentence(text)), width, lead), 1, width)

    lines = [line for phase in scene.phases[-1:] if phase.doc for line in docs(phase.doc, Text())]
    lines += wrapped(styles.strong(scene.question), width) if scene.question else []
    for offer, first in _numbered(scene.offers):
        if not offer.parameters:
            lines += docs(
                offer.doc, _item(first if numbered else None, styles.spelt(offer.action), styles.STRONG) + "  "
            )
            continue
        lines += docs(offer.doc, styles.strong(styles.spelt(usage(offer.action, offer.parameters))) + "  ")
        if offer.parameters[0].placed:
            lines += indented(_ways(match, offer.parameters[0], next_words(offer, ()), width - 2))
        else:
            lines += indented(_shapes(scene, offer, width - 2))
        if len(offer.moves) <= (_MAX_NUMBERED if len(offer.parameters) == 1 else 4 if briefly else _MAX_NUMBERED_PAIRS):
            lines += indented(_items(match, scene, offer, offer.moves, first if numbered else None, width - 2))
        elif not offer.parameters[0].placed:
            lines += indented(_grouped(_view(match), offer, width - 2))
    if closed := [styles.spelt(offer.action) for offer in scene.offers if not offer.moves]:
        lines += wrapped(styles.faint(f"Not now: {', '.join(closed)} (:why {closed[0]})"), width)
    return lines


def _grouped(view: render.PlayerView, offer: Offer, width: int) -> Block:
    """The values of the first parameter, each with those of the second if there is room."""
    count, firsts = styles.faint(f"{len(offer.moves)} moves:"), next_words(offer, ())
    if len(offer.parameters) == 2 and len(offer.moves) <= width * _MAX_LINES:
        seconds = ("|".join(as_shown(view, [each]) for each in next_words(offer, [word])) for word in firsts)
        pairs = (Text(styles.listed([as_shown(view, [a]), b])) for a, b in zip(firsts, seconds, strict=True))
        if len(lines := flowed([count, *pairs], width, 2)) <= _MAX_LINES:
            return lines
    lead = count + styles.faint(f" {styles.spelt(placeholder(offer.parameters[0]))} can be ")
    return clipped(wrapped(lead + as_shown(view, firsts[: width * _MAX_LINES]), width), _MAX_LINES, width)


def _shapes(scene: Scene, offer: Offer, width: int) -> Block:
    """The shapes of the members that an action's first parameter can be."""
    members = next_words(offer, ())
    rows = [row for table in scene.tables if table.kind == offer.parameters[0].kind for row in table.rows]
    named = (
        (styles.spelt(row.token.label), value)
        for row in rows
        if any(each in members for each in row.members)
        for value in row.values
    )
    return side_by_side([(name, value.tokens[0].name) for name, value in named if value.sort == "shape"], width)


def _ways(match: Match, parameter: OfferParameter, choices: Sequence[str], width: int) -> Block:
    """The ways that a shape can lie, and how to type a placement if there are too many to list."""
    board = components_of(match.game).kinds[parameter.kind or ""]
    drawn = side_by_side([("", way) for way in ways_among(choices, board)], width)
    example = choices[0].replace("+", " ")
    advice = (
        f"{len(choices):,} placements. Type the cells in any order, as in `{example}`; one or two narrow the choice."
    )
    return drawn + wrapped(styles.faint(advice), width) * (len(choices) > _MAX_NUMBERED)


def every_move(offers: Sequence[Offer], width: int, numbered: bool) -> Block:
    lines: Block = []
    for offer, first in _numbered(offers):
        lines += in_columns(
            [_item(at if numbered else None, text) for at, text in enumerate(_texts(offer, offer.moves), first)], width
        )
    return lines


def parameter(
    match: Match, scene: Scene, offer: Offer, words: Sequence[str], choices: Sequence[str], width: int
) -> Block:
    """Lists the choices for an action's next parameter."""
    first, wanted = None if takes_numbers(choices) else 1, offer.parameters[len(words)]
    if wanted.placed and len(choices) > _MAX_NUMBERED:
        return indented(_ways(match, wanted, choices, width - 2))
    if len(words) + 1 == len(offer.parameters) and len(choices) <= _MAX_NUMBERED:
        return indented(
            _items(match, scene, offer, [(*words, choice) for choice in choices], first, width - 2, choices)
        )
    view = _view(match)
    items = [_item(first and at, as_shown(view, [choice])) for at, choice in enumerate(choices, 1)]
    if len(choices) > _MAX_NUMBERED or any(each.placed for each in offer.parameters[len(words) + 1 :]):
        return indented(in_columns(items, width - 2))
    then = ("then " + as_shown(view, next_words(offer, [*words, choice])) for choice in choices)
    return indented(_annotated(items, then, width - 2, 1))


def outcomes(match: Match, width: int) -> Block:
    chances, numbered = enumerate(match.chances().items(), 1), not takes_numbers(match.moves())
    items = [_item(at if numbered else None, text) + styles.faint(f" ({chance})") for at, (text, chance) in chances]
    return [
        *wrapped(styles.faint("Choose what chance brings, or leave it to the dice with :roll."), width),
        *in_columns(items, width),
    ]


def _numbered(offers: Sequence[Offer]) -> list[tuple[Offer, int]]:
    """Each action that has a legal move, and the number of its first."""
    counts = [len(offer.moves) for offer in offers]
    return [(offer, 1 + sum(counts[:at])) for at, offer in enumerate(offers) if offer.moves]


def _texts(offer: Offer, moves: Iterable[Sequence[str]]) -> list[str]:
    return [" ".join([offer.action, *words]) for words in moves]


def _item(number: int | None, text: str, style: str = "") -> Text:
    return Text.assemble((f"{number:>2}) " if number else "", "cyan"), (text, style))


def _row(scene: Scene, kind: str | None, member: str) -> str:
    """A member's row in a line, such as `price salt palm, plant 2`."""
    rows = ((table, row) for table in scene.tables if table.kind == kind for row in table.rows if member in row.members)
    cells = (cell for table, row in rows for cell in zip(table.columns, row.values, strict=True))
    told = ((name, value) for name, value in cells if not (value.is_blank or value.is_empty or value.sort == "shape"))
    return ", ".join(f"{styles.spelt(name)}: {styles.shown(value).plain}" for name, value in told)


def _items(
    match: Match,
    scene: Scene,
    offer: Offer,
    moves: Sequence[Sequence[str]],
    first: int | None,
    width: int,
    labels: Sequence[str] = (),
) -> Block:
    """Lists moves, with what each would cost or bring the players at once, and the row of what it names."""
    texts = _texts(offer, moves)
    view = _view(match)
    shown = (as_shown(view, label.split(" "), is_move=not labels) for label in labels or texts)
    items = [_item(first and first + at, label) for at, label in enumerate(shown)]
    effects = [render.preview(match, text, players_only=True) or _cost(view, text) for text in texts]
    if len(offer.parameters) == 1:
        rows = (_row(scene, offer.parameters[0].kind, words[0]) for words in moves)
        effects = [" · ".join(filter(None, parts)) for parts in zip(effects, rows, strict=True)]
    if not any(effects) or (len(set(effects)) == 1 and len(moves) > 3):
        return in_columns(items, width)
    return _annotated(items, effects, width, 2)


def _view(match: Match) -> render.PlayerView:
    return render.PlayerView(match.game, match.position, match.asked)


def _cost(view: render.PlayerView, move: str) -> str:
    return (paid := cost(view, move)) and f"costs {paid}"


def _annotated(items: Block, notes: Iterable[str], width: int, most_lines: int) -> Block:
    widest = width_of(items) + 2
    leads = (item + " " * (widest - item.cell_len) for item in items)
    blocks = (wrapped(styles.faint(note), width, lead) for lead, note in zip(leads, notes, strict=True))
    return [line for block in blocks for line in clipped(block, most_lines, width)]
