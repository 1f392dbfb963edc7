"""The parts of the screen: the position, what has happened, and the result."""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum, auto

from attrs import evolve
from rich.cells import cell_len
from rich.text import Text

from rulewright.diagnostics import series
from rulewright.render.model import Board, Fact, KindTable, LogEntry, Scene, Token, Viewer
from rulewright.render.text.english import capital, noun, title, words
from rulewright.render.view.verdict import verdict_of
from rulewright.repl import boards, numbers, styles
from rulewright.repl.layout import GUTTER, Block, clipped, indented, shelved, table, width_of, wrapped
from rulewright.session.match import Match

_MAX_ROWS = 16
_MAX_LINES = 3
_LEAST_FOR_TEXTS = 20


class Detail(IntEnum):
    """How much of a position is drawn."""

    LEAST = auto()  # No table of pieces, no titles or legends, and no texts of small kinds.
    TURN = auto()  # No fixed tables.
    WHOLE = auto()


def position(scene: Scene, seats: Sequence[str], width: int, detail: Detail = Detail.WHOLE) -> Block:
    """Draws a scene. What matters most comes last, where it stays in sight above the prompt."""
    pieces = {thing.token.kind for board in _grids(scene) for spot in board.spots for thing in spot.things}
    tables = [each for each in scene.tables if detail is Detail.WHOLE or not each.fixed]
    tables = [each for each in tables if detail > Detail.LEAST or each.kind not in pieces]
    tables = [table for each in tables if (table := _without_prose(each) if detail is Detail.LEAST else each).columns]
    tables.sort(key=lambda each: (not each.changing, not any(row.marks for row in each.rows)))
    drawn = [_board(scene, board, width, detail is Detail.LEAST) for board in _grids(scene)]
    beside = width - width_of(drawn[0]) - GUTTER if len(drawn) == 1 else 0
    players = _players(scene, seats, width, beside, detail is Detail.LEAST)
    drawn += [*(numbers.draw_tracks(each, width) for each in scene.tracks), *numbers.grids(scene, width)]
    blocks = [*drawn, players, _facts(scene, width), *(_short_table(scene, each, width) for each in tables)]
    return [heading(scene, width), *_bottom_up(blocks, width)]


def _without_prose(whole: KindTable) -> KindTable:
    kept = [at for at in range(len(whole.columns)) if not (whole.small and _is_prose(whole, at))]
    rows = tuple(evolve(row, values=tuple(row.values[at] for at in kept)) for row in whole.rows)
    return evolve(whole, columns=tuple(whole.columns[at] for at in kept), rows=rows)


def _is_prose(whole: KindTable, column: int) -> bool:
    values = (row.values[column] for row in whole.rows if column < len(whole.columns) - whole.changing)
    return any(value.sort == "text" and " " in value.text for value in values)


def in_question(scene: Scene, width: int) -> Block:
    """Draws only the boards and tables that the moves on offer are about."""
    kinds = {each.kind for offer in scene.offers if offer.moves for each in offer.parameters}
    drawn = [board for board in _grids(scene) if any(spot.kind in kinds for spot in board.spots)]
    kinds |= {
        thing.token.kind for board in drawn if board.kind in kinds for cell in board.cells for thing in cell.things
    }
    # The list of moves gives the row of an action's only parameter.
    kinds -= {offer.parameters[0].kind for offer in scene.offers if len(offer.parameters) == 1}
    kinds |= {token.kind for fact in scene.subjects for token in fact.value.tokens}
    blocks = [_short_table(scene, each, width) for each in scene.tables if each.kind in kinds]
    slots = {slot.field for offer in scene.offers for each in offer.parameters for slot in each.slots}
    blocks += [numbers.draw_tracks(each, width) for each in scene.tracks if f"{each.name}:" in slots]
    blocks.append(_listed(scene.subjects, width))
    return _bottom_up([*(_board(scene, board, width) for board in drawn), *blocks], width)


def _grids(scene: Scene) -> list[Board]:
    """The boards that characters can draw. A map's places and routes are in its tables."""
    return [board for board in scene.boards if board.shape != "map"]


def _bottom_up(blocks: Iterable[Block], width: int) -> Block:
    return [line for shelf in reversed(shelved(blocks, width)) for line in (*shelf, Text())]


def heading(scene: Scene, width: int) -> Text:
    where = " › ".join(words(phase.name) for phase in scene.phases if phase.name != "main")  # noqa: RUF001
    line = styles.faint("── ") + styles.strong(scene.title) + (styles.faint(" · ") + where if where else "") + " "
    line += styles.faint("─" * width)
    line.truncate(width)
    return line


def _board(scene: Scene, board: Board, width: int, bare: bool = False) -> Block:
    choices = (offer for offer in scene.offers if [each.kind for each in offer.parameters] == [board.kind])
    return boards.draw(board, width, {move[0] for offer in choices for move in offer.moves}, bare)


def _players(scene: Scene, seats: Sequence[str], width: int, beside: int, low: bool) -> Block:
    """Draws the players side by side: in the room `beside` the board if no word would break, else as many as fit.

    If they must be `low`, each has a row instead, where that takes fewer lines.
    """
    columns, gridded = [], numbers.gridded(scene)
    scored = not scene.score_is_a_fact and any(player.score is not None for player in scene.players)
    for player, seat in zip(scene.players, seats, strict=True):
        name = styles.inked(player.token.name, player.token) + styles.faint(f" {seat}" if seat else "")
        name.stylize(styles.STRONG, 0, len(player.token.name))
        values = [styles.shown(fact.value) for fact in player.facts if fact.source not in gridded]
        columns.append([name, *[Text(str(player.score))] * scored, *values])
    names = [
        Text(),
        *[Text("score")] * scored,
        *(_label(f, 1) for f in scene.players[0].facts if f.source not in gridded),
    ]
    if len(names) == 1:
        return []
    least = 2 + max(cell_len(word) for column in columns for text in column for word in text.plain.split(" "))
    if width_of(names) + least * len(columns) <= beside:
        width = beside
    elif low and len(columns) + 1 < len(names) and len(lying := table([names, *columns], width)) == len(columns) + 1:
        return lying
    step = max(1, (width - width_of(names)) // least)
    groups = (columns[first : first + step] for first in range(0, len(columns), step))
    return [line for group in groups for line in table(list(zip(names, *group, strict=True)), width)]


def _facts(scene: Scene, width: int) -> Block:
    gridded = numbers.gridded(scene)
    facts = (fact for fact in scene.facts if fact.source not in gridded)
    return _listed([*facts, *(fact for fact in scene.subjects if not fact.source)], width)


def _listed(facts: Iterable[Fact], width: int) -> Block:
    rows = [(_label(fact, 0), styles.shown(fact.value)) for fact in facts]
    return table(rows, width) if rows else []


def _label(fact: Fact, owners: int) -> Text:
    return Text(" ".join([fact.label or fact.name, *map(styles.spelt, fact.keys[owners:])]))


def _short_table(scene: Scene, whole: KindTable, width: int) -> Block:
    """A table's first rows. Shapes make them twice as tall, so then they are fewer, and those on offer come first."""
    if not any(value.sort == "shape" for row in whole.rows for value in row.values):
        return draw_table(whole, width, _MAX_ROWS, {each.name for fact in scene.subjects for each in fact.value.tokens})
    return draw_table(whole, width, _MAX_ROWS // 2, {move[0] for offer in scene.offers for move in offer.moves if move})


def draw_table(whole: KindTable, width: int, most: int | None = None, wanted: Collection[str] = ()) -> Block:
    shown = sorted(whole.rows, key=lambda row: not (row.marks or row.token.name in wanted))[:most]
    rows = [row for row in whole.rows if row in shown] if len(shown) < len(whole.rows) else whole.rows
    fixed = len(whole.columns) - whole.changing
    used = [at for at in range(len(whole.columns)) if at >= fixed or not all(row.values[at].is_empty for row in rows)]
    beneath = _crowded_out(evolve(whole, rows=tuple(rows)), used, width)
    used = [at for at in used if at not in beneath]
    marked = any(row.marks for row in rows)
    lines = [
        [
            styles.strong(title(noun(whole.kind))),
            *(styles.faint(words(whole.columns[at])) for at in used),
            *[Text()] * marked,
        ]
    ]
    for row in rows:
        marks = [styles.strong("◂ " + styles.spelt(", ".join(row.marks)) if row.marks else "")] * marked
        lines.append([styles.name(row.token), *(styles.shown(row.values[at]) for at in used), *marks])
    told: dict[str, list[str]] = {}
    for row in rows:
        values = ((at, styles.shown(row.values[at]).plain) for at in beneath if not row.values[at].is_blank)
        said = (text if _is_prose(whole, at) else f"{words(whole.columns[at])} {text}" for at, text in values)
        told.setdefault(", ".join(said), []).append(row.token.label)
    notes = [f"{styles.spelt(series(names))}: {text}" for text, names in told.items() if text]
    if more := len(whole.rows) - len(rows):
        notes.append(f"and {more} more: see :help {whole.kind}")
    return [*table(lines, width), *(line for note in notes for line in wrapped(styles.faint(note), width))]


def _crowded_out(whole: KindTable, used: Sequence[int], width: int) -> list[int]:
    """The constant columns that must stand beneath a table: the texts if there is no room for those, or even all."""
    texts = [at for at in used if _is_prose(whole, at)]
    columns = ([whole.columns[at], *(row.values[at].text for row in whole.rows)] for at in used if at not in texts)
    names, marks = (
        [row.token.label for row in whole.rows],
        ["◂ " + ", ".join(row.marks) for row in whole.rows if row.marks],
    )
    spare = width - sum(2 + max(map(cell_len, each), default=0) for each in (*columns, names, marks))
    if spare < 0 and whole.changing > 2:
        return [at for at in used if at < len(whole.columns) - whole.changing]
    return texts if spare < _LEAST_FOR_TEXTS else []


def log_lines(event_log: Iterable[LogEntry], players: Sequence[Token], width: int, whole: bool = False) -> Block:
    """Draws the log: a line or two for each entry, or if `whole` its number and all that there is to say."""
    lines: Block = []
    for entry in event_log:
        lead = styles.faint(f"{entry.entry:>3} ") if whole else Text()
        parts = [styles.strong(entry.text), Text(entry.summary)] if whole or not entry.is_bare else []
        later = [styles.faint(f"{capital(each.phase)}: ") + each.summary for each in entry.later]
        if text := Text(" ").join(filter(None, [*parts, *later])):
            # All but the first line of a step are indented.
            first, *rest = wrapped(styles.with_players(text, players), width - 2, lead)
            block = [first, *indented(rest)]
            lines += block if whole else clipped(block, _MAX_LINES if entry.entry else 1, width)
        for said in entry.said:
            lines += wrapped(styles.with_players(Text(f"“{said}”"), players), width, " " * (lead.cell_len + 2))
    return lines


def result(match: Match, viewer: Viewer, seats: Sequence[str], width: int) -> Block:
    verdict = verdict_of(match, viewer)
    assert verdict is not None
    winners = [each.player.name for each in verdict.standings if each.won]
    outcome = f"{' and '.join(winners)} {'wins' if len(winners) == 1 else 'win'}" if winners else "nobody wins"
    why = styles.faint(f" {verdict.doc}" if verdict.doc and not verdict.named else "")
    lines = wrapped(styles.strong(f"The game is over: {outcome}.") + why, width)
    ranked = verdict.standings if verdict.keys else ()
    for each in ranked:
        seat = seats[match.game.seat_of(each.player.name) - 1]
        lead = f"{each.place}. {each.player.name}{f' ({seat})' if seat else ''}, score {each.values[0]}"
        parts = ", ".join(f"{name} {amount}" for name, amount in each.sources)
        ties = (f"; then {key} {value}" for key, value in zip(verdict.keys[1:], each.values[1:], strict=True))
        lines += wrapped(styles.faint(verdict.keys[0] + f": {parts}" * bool(parts) + "".join(ties)), width, f"{lead}  ")
    return [styles.with_players(line, (each.player for each in verdict.standings)) for line in lines]
