"""The log: what happened at each step, as far as a viewer may know."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.expressions import Field, Read
from rulewright.graph.game import Graph
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import CollectionType, IntType, Shape
from rulewright.graph.values import each_copy
from rulewright.interpreter import EvalError, Machine, Position, State, Tracer
from rulewright.interpreter.views import entry_name
from rulewright.render.model import Change, DisplayValue, LogEntry, Viewer
from rulewright.render.player_view import FieldEntry, PlayerView
from rulewright.runtime import History
from rulewright.runtime.observation import events_seen
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match

Causes = Mapping[tuple[Field | int, ...], tuple[str, ...]]
"""For a field and its keys, the phases that changed it."""


def event_log(match: Match, viewer: Viewer, first: int = 0) -> list[LogEntry]:
    """What happened in each entry of a match, from `first` on."""
    return [each for entry in match.entries[first:] for each in log_of(match.game, entry, viewer)]


def log_of(game: Game, entry: Entry, viewer: Viewer) -> list[LogEntry]:
    """What happened in one entry. A move is told apart from the chance that followed it."""

    def told(kind: Literal["start", "move", "chance", "edit"], old: Position, points: Sequence[History]) -> LogEntry:
        view = PlayerView(game, points[-1].position, viewer)
        events = events_seen((each for point in points for each in point.position.events), view.seat, view.sees_all)
        steps = [event.text for event in events if event.kind != "say"]
        if entry.edit is not None:
            steps = [printable(entry.edit) if view.sees_all else None, *steps]
        causes = _tracer_of(game.graph).trace(old, entry.steps[0]) if kind == "move" and view.sees_all else {}
        changed = tuple(changes(PlayerView(game, old, viewer), view, causes))
        said = tuple(printable(event.text or "") for event in events if event.kind == "say")
        player = entry.mover if kind == "move" else None
        return LogEntry(entry.number, kind, player, tuple(steps), changed, summary(changed), said)

    points = entry.points
    if entry.before is None:
        return [told("start", game.machine.blank(), points)]
    if entry.mover is None:
        return [told("chance" if entry.edit is None else "edit", entry.before.position, points)]
    move = told("move", entry.before.position, points[:1])
    return [move, told("chance", points[0].position, points[1:])] if points[1:] else [move]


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


class _CauseTracer:
    """Finds which phases change each player's numbers in one step."""

    def __init__(self, graph: Graph) -> None:
        self._machine = Machine(graph, Tracer(self._on_node, self._on_write))
        self._layout = self._machine.evaluator.layout
        one_each = (field for field in graph.fields if field.owner is graph.seats and len(field.axes) == 1)
        self._numbers = [field for field in one_each if isinstance(field.type, IntType)]

    def trace(self, position: Position, move: str) -> Causes:
        self._phase = own = position.stack[-1].routine.name
        self._values = {field: self._layout.get(position.state, field) for field in self._numbers}
        self._found: dict[tuple[Field | int, ...], dict[str, None]] = {}
        if self._numbers:
            self._machine.play(position, move)
        return {place: tuple(names) for place, names in self._found.items() if list(names) != [own]}

    def _on_node(self, routine: flow.Routine, at: int) -> None:
        self._phase = routine.name if routine.role == "phase" else self._phase

    def _on_write(self, node: flow.Assign, state: State) -> None:
        if isinstance(node.place, Read) and (field := node.place.field) in self._values:
            before, self._values[field] = self._values[field], self._layout.get(state, field)
            for seat, (was, now) in enumerate(zip(before, self._values[field], strict=True), 1):
                if was != now:
                    self._found.setdefault((field, seat), {})[self._phase] = None


_tracer_of = lru_cache(maxsize=8)(_CauseTracer)


def changes(old: PlayerView, new: PlayerView, causes: Causes | None = None) -> Iterator[Change]:
    graph, layout = new.game.graph, new.game.machine.evaluator.layout
    secret = graph.hidden_fields
    for field in sorted(graph.fields, key=lambda field: field.owner is not graph.seats):
        if field in secret or layout.get(old.position.state, field) != layout.get(new.position.state, field):
            for before, after in zip(old.entries(field), new.entries(field), strict=True):
                if before != after and (text := _difference(new, field, before, after)):
                    yield Change(*entry_name(field, after.keys), text, (causes or {}).get((field, *after.keys), ()))


def _difference(view: PlayerView, field: Field, before: FieldEntry, after: FieldEntry) -> str | None:
    old, new = view.shown(field, before), view.shown(field, after)
    if old == new or old.count == new.count == 0:
        return None
    if old.hidden and new.hidden:
        return f"{old.count} → {new.count} hidden"
    type = field.type
    if isinstance(type, CollectionType) and not old.hidden and not new.hidden:
        had, has = _counted(before.value), _counted(after.value)
        if type.shape is not Shape.LIST:
            gained, lost = (view.styles.shown(dict(part), _bag(type)) for part in (has - had, had - has))
            return " ".join([*_signed("+", gained), *_signed("-", lost)])
        if after.value[: len(before.value)] == before.value:
            return " ".join(_signed("+", view.styles.shown(after.value[len(before.value) :], type)))
    plain = not old.tokens or isinstance(before.value, bool) or isinstance(type, CollectionType)
    emptied = "none" if new.count is None else "empty"
    return f"{'' if plain else old.text + ' '}→ {new.text if new.tokens or new.hidden else emptied}"


def _counted(collection: dict[int, int] | tuple[int, ...]) -> Counter[int]:
    return Counter(collection if isinstance(collection, dict) else each_copy(collection))


def _bag(type: CollectionType) -> CollectionType:
    return CollectionType(Shape.BAG, type.item)


def _signed(sign: str, shown: DisplayValue) -> list[str]:
    return [sign + word for word in shown.text.split(" ")] if shown.tokens else []


def summary(changed: Iterable[Change]) -> str:
    """Changes on one line, such as `p1 coins 4 → 3, goods +salt; d4, e4 disc p2 → p1`."""
    by_subject: dict[str, list[str]] = {}
    for change in changed:
        if change.subject is None:
            by_subject[change.field] = [change.text]
        else:
            cause = f" ({', '.join(change.phases)})" if change.phases else ""
            by_subject.setdefault(change.subject, []).append(f"{change.field} {change.text}{cause}")
    alike: dict[str, list[str]] = {}
    for subject, texts in by_subject.items():
        alike.setdefault(", ".join(texts), []).append(subject)
    return "; ".join(f"{', '.join(subjects)} {text}" for text, subjects in alike.items())
