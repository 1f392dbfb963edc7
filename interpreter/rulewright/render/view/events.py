"""The log: what happened at each step, as far as a viewer may know."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import add
from typing import Literal

from attrs import evolve

from rulewright.diagnostics import printable
from rulewright.graph import call_graph, flow
from rulewright.graph.control_flow import after_assignments
from rulewright.graph.expressions import Field
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import CollectionType, IntType, Kind, MemberType, Shape
from rulewright.graph.values import value_at
from rulewright.interpreter import EvalError, Position, State
from rulewright.interpreter.views import entry_name
from rulewright.render.look.styles import items_of
from rulewright.render.model import Change, Consequence, DisplayValue, LogEntry, Viewer
from rulewright.render.view.boards import marks
from rulewright.render.view.causes import Stage, innermost_phase, secret_sources, stages
from rulewright.render.view.player_view import FieldEntry, PlayerView
from rulewright.runtime import History
from rulewright.runtime.observation import events_seen
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match

_ROLL_LIES_FOR = 30
"""Entries of the history."""
_MAX_DICE = 8
_MAX_SIDES = 100

_End = tuple[str | None, State]
"""The name of a part of a step, and the state after it."""


def event_log(match: Match, viewer: Viewer, first: int = 0) -> list[LogEntry]:
    """What happened in each entry of a match, from `first` on."""
    return [each for entry in match.latest.back_to(first) for each in log_of(match.game, entry, viewer)]


def log_of(game: Game, entry: Entry, viewer: Viewer) -> list[LogEntry]:
    """What happened in one entry. A move is told apart from the chance that followed it."""

    def told(kind: Literal["start", "move", "chance", "edit"], old: Position, points: Sequence[History]) -> LogEntry:
        view = PlayerView(game, points[-1].position, viewer)
        events = events_seen((each for point in points for each in point.position.events), view.seat, view.sees_all)
        before = PlayerView(game, old, viewer)
        steps = [event.text and before.worded(event.text) for event in events if event.kind != "say"]
        if entry.edit is not None:
            steps = [printable(entry.edit) if view.sees_all else None, *steps]
        said = tuple(printable(event.text or "") for event in events if event.kind == "say")
        player = entry.mover if kind == "move" else None
        parts = _by_cause(view, old, points) if kind in ("move", "chance") else [(None, list(changes(before, view)))]
        own = summary(each for phase, changed in parts if phase is None for each in changed)
        later = tuple(Consequence(phase, summary(changed)) for phase, changed in parts if phase and changed)
        every = tuple(each for _, changed in parts for each in changed)
        return LogEntry(
            entry.number, kind, player, tuple(steps), every, own, said, later, steps == ["done"] and not own
        )

    points = entry.points
    if entry.before is None:
        return [told("start", game.machine.blank(), points)]
    if entry.mover is None:
        return [told("chance" if entry.edit is None else "edit", entry.before.position, points)]
    move = told("move", entry.before.position, points[:1])
    return [move, told("chance", points[0].position, points[1:])] if points[1:] else [move]


def last_roll(match: Match) -> list[str]:
    """The dice that were last rolled in the open, which no field holds, such as those of a `random(1..6)`."""
    for entry in reversed(match.latest.back_to(match.latest.number + 1 - _ROLL_LIES_FOR)):
        points = [*([entry.before.history] if entry.before else []), *entry.points]
        if dice := [after.step for before, after in pairwise(points) if after.step and _rolls(before)]:
            return dice[-_MAX_DICE:]
    return []


def _rolls(point: History) -> bool:
    position = point.position
    if not position.at_chance or not isinstance(node := position.stack[-1].node, flow.Chance):
        return False
    nodes = position.stack[-1].routine.nodes
    reveal = nodes[after_assignments(nodes, node.next)]
    return (
        node.is_die
        and 2 <= len(point.moves()) <= _MAX_SIDES
        and isinstance(reveal, flow.Reveal)
        and reveal.place is None
    )


def preview(match: Match, move: str, players_only: bool = False) -> str | None:
    """What a legal move changes, in words. None if it fails, or in a game with secrets, which that could give away."""
    if has_secrets(match.game.graph) or (changed := changes_by(match, move)) is None:
        return None
    return summary(each for each in changed if not players_only or each.subject in match.game.graph.seats.members)


def changes_by(match: Match, move: str) -> Iterator[Change] | None:
    """What an onlooker would see a legal move change before the next step; None if the rules fail."""
    try:
        after = match.game.machine.play(match.position, move)
    except EvalError:
        return None
    return changes(PlayerView(match.game, match.position, None), PlayerView(match.game, after, None))


def _by_cause(view: PlayerView, old: Position, points: Sequence[History]) -> list[tuple[str | None, list[Change]]]:
    """The changes of some steps, under the phase that made them, or under None if the steps did so themselves.

    Points stand under their source. Where there are secrets, a phase could give one away, so only those are named.
    """
    game, layout, tally = view.game, view.game.machine.evaluator.layout, _tally(view)
    is_scored = tally and layout.get(old.state, tally) != layout.get(view.position.state, tally)
    found: list[Stage] = []
    if view.sees_all or is_scored:
        for point in points:
            if point.before:
                found += stages(game.graph, point.before.position, point.step or "")
    # What chance changes in the phase that draws it is its own doing.
    drawing = innermost_phase(old)
    ends = [(phase, list(run)[-1].state) for phase, run in groupby(found, key=lambda stage: stage.phase)]
    own = drawing if old.at_chance and ends and ends[0][0] == drawing else None
    if own:
        ends[0] = (None, ends[0][1])
    if not view.sees_all:
        ends = [(None, view.position.state)]
    if tally and is_scored:
        ends = _with_points(view, tally, old.state, found, ends, own)
    views = [PlayerView(game, evolve(old, state=state), view.viewer) for _, state in [(None, old.state), *ends]]
    return [(phase, list(changes(*pair))) for (phase, _), pair in zip(ends, pairwise(views), strict=True)]


def _tally(view: PlayerView) -> Field | None:
    """The number in which each player's score is kept, if there is just one and the viewer always sees it."""
    graph = view.game.graph
    fields = call_graph.summary(graph.rank[0]).reads if graph.rank and not graph.terms else ()
    match list(fields):
        case [Field(axes=(MemberType(graph.seats),), type=IntType()) as field]:
            return field if view.sees_all or field not in graph.hidden_fields else None
    return None


def _with_points(
    view: PlayerView, tally: Field, start: State, found: list[Stage], ends: list[_End], own: str | None
) -> list[_End]:
    """The ends of a step's parts, with each change of the tally moved to the part that is named after its source."""
    graph, layout = view.game.graph, view.game.machine.evaluator.layout
    secret = frozenset() if view.sees_all else secret_sources(graph)
    held = layout.get(start, tally)
    gains: dict[str | None, list[int]] = defaultdict(lambda: [0] * graph.players)
    for phase, source, state in found:
        before, held = held, layout.get(state, tally)
        if source and held != before:
            is_own = source in secret or source.name == own or (phase is None and source.action is not None)
            name = None if is_own else source.name
            gains[name] = [gain + b - a for gain, a, b in zip(gains[name], before, held, strict=True)]
    named = dict(ends)
    held, moved = layout.get(start, tally), []
    for name, state in [*ends, *((name, ends[-1][1]) for name in gains if name not in named)]:
        held = tuple(map(add, held, gains.pop(name, [0] * len(held))))
        moved.append((name, layout.replacing(state, tally, held)))
    return moved


def changes(old: PlayerView, new: PlayerView) -> Iterator[Change]:
    graph, layout = new.game.graph, new.game.machine.evaluator.layout
    secret = graph.hidden_fields
    for field in sorted(graph.fields, key=lambda field: field.owner is not graph.seats):
        if not new.components.is_shown(field.full_name):
            continue
        is_of_pieces = any(map(graph.pool_of, field.axes))
        was, now = (layout.get(view.position.state, field) for view in (old, new))
        if field in secret or is_of_pieces or was != now:
            earlier = {entry.keys: entry for entry in old.entries(field)}
            for after in new.entries(field):
                # A new piece has come with its starting values.
                before = earlier.get(after.keys) or after._replace(
                    value=value_at(field.initial, field.axes, after.keys)
                )
                if before != after and (text := _difference(new, field, before, after)):
                    member, name = entry_name(field, after.keys)
                    yield Change(member and new.worded(member), name, text, marks(new, field, before, after))
    for kind in (pool.kind for pool in graph.pools if new.components.is_shown(pool.kind.name)):
        # A piece that comes to a place, or leaves one, is told of there.
        had, has = set(old.members(kind)), set(new.members(kind))
        made, gone = has - had - _placed(new, kind), had - has - _placed(old, kind)
        signed = [*(("+", each) for each in sorted(made)), *(("-", each) for each in sorted(gone))]
        if signed:
            text = " ".join(sign + new.styles.token(each, MemberType(kind)).label for sign, each in signed)
            yield Change(None, kind.name, text)


def _placed(view: PlayerView, kind: Kind) -> set[int]:
    """The pieces that the viewer sees in some field."""
    fields = (field for field in view.components.holders(kind) if view.components.is_shown(field.full_name))
    entries = ((field, entry) for field in fields for entry in view.entries(field) if entry.visible)
    return {piece for field, entry in entries for piece in items_of(entry.value, field.type)}


def _difference(view: PlayerView, field: Field, before: FieldEntry, after: FieldEntry) -> str | None:
    old, new = view.shown(field, before), view.shown(field, after)
    if old == new or old.count == new.count == 0:
        return None
    if old.hidden and new.hidden:
        return f"{old.count} → {new.count} hidden"
    type = field.type
    if isinstance(type, CollectionType) and not old.hidden and not new.hidden:
        had, has = before.value, after.value
        if type.shape is not Shape.LIST:
            gained, lost = view.styles.surplus(has, had, type), view.styles.surplus(had, has, type)
            return " ".join([*_signed("+", gained), *_signed("-", lost)])
        if view.game.graph.pool_of(type.item) and tuple(each for each in had if each in has) == has:
            return " ".join(_signed("-", view.styles.surplus(had, has, type)))
        if has[: len(had)] == had:
            return " ".join(_signed("+", view.styles.shown(has[len(had) :], type)))
    plain = not old.tokens or isinstance(before.value, bool) or isinstance(type, CollectionType)
    emptied = "none" if new.count is None else "empty"
    return f"{'' if plain else old.text + ' '}→ {new.text if new.tokens or new.hidden else emptied}"


def _signed(sign: str, shown: DisplayValue) -> list[str]:
    return [sign + word for word in shown.text.split(" ")] if shown.tokens else []


def summary(changed: Iterable[Change]) -> str:
    """Changes on one line, such as `p1 coins 4 → 3, goods +salt; d4, e4 disc p2 → p1`."""
    by_subject: dict[str, list[str]] = {}
    for change in changed:
        if change.subject is None:
            by_subject[change.field] = [change.text]
        else:
            by_subject.setdefault(change.subject, []).append(f"{change.field} {change.text}")
    alike: dict[str, list[str]] = {}
    for subject, texts in by_subject.items():
        alike.setdefault(", ".join(texts), []).append(subject)
    return "; ".join(f"{', '.join(subjects)} {text}" for text, subjects in alike.items())
