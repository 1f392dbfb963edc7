"""What happened at each step, as far as a viewer may know."""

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
from rulewright.graph.values import each_copy, show
from rulewright.interpreter import EvalError, Evaluator, Event, Frame, Machine, Position, State
from rulewright.interpreter.evaluator import Step
from rulewright.render.model import Change, LogEntry, Shown, Viewer
from rulewright.render.player_view import FieldEntry, PlayerView
from rulewright.session.match import Match

Causes = Mapping[tuple[Field | int, ...], tuple[str, ...]]
"""For a field and its keys, the phases that changed it."""


def event_log(match: Match, viewer: Viewer, first: int = 0, stop: int | None = None) -> list[LogEntry]:
    """For the entries of the match's history from `first` up to `stop`."""
    return [each for entry in range(len(match.history))[first:stop] for each in _of_entry(match, viewer, entry)]


def _of_entry(match: Match, viewer: Viewer, entry: int) -> Iterator[LogEntry]:
    machine, moment = match.game.machine, match.history[entry]
    before = match.history[entry - 1].position if entry else machine.blank()

    def told(
        kind: Literal["start", "move", "chance", "edit"], events: Sequence[Event], old: Position, new: Position
    ) -> LogEntry:
        sight = PlayerView(match.game, new, viewer)
        known = [(event, sight.sees_all or event.seen_by(sight.seat)) for event in events]
        steps = [event.text if seen else None for event, seen in known if event.kind != "say"]
        if moment.edit is not None:
            steps = [printable(moment.edit) if sight.sees_all else None, *steps]
        causes = _tracer_of(match.game.graph).trace(old, events[0].text) if kind == "move" and sight.sees_all else {}
        changed = tuple(changes(PlayerView(match.game, old, viewer), sight, causes))
        said = tuple(printable(event.text) for event, seen in known if seen and event.kind == "say")
        player = f"p{events[0].seat}" if kind == "move" else None
        return LogEntry(entry, kind, player, tuple(steps), changed, summary(changed), said)

    events = moment.events
    chance = next((at for at, event in enumerate(events) if event.kind == "chance"), len(events))
    if not entry or moment.edit is not None or not chance:
        yield told(
            "edit" if moment.edit is not None else "chance" if entry else "start", events, before, moment.position
        )
    elif chance == len(events):
        yield told("move", events, before, moment.position)
    else:
        between = machine.play(before, events[0].text)
        yield told("move", events[:chance], before, between)
        yield told("chance", events[chance:], between, moment.position)


def preview(match: Match, move: str, players_only: bool = False) -> str | None:
    """What a legal move changes before the next step. None in a game with secrets, which that could give away."""
    if has_secrets(match.game.graph):
        return None
    try:
        after = match.game.machine.play(match.position, move)
    except EvalError:
        return None
    changed = changes(PlayerView(match.game, match.position, None), PlayerView(match.game, after, None))
    return summary(each for each in changed if not players_only or each.subject in match.game.graph.seats.members)


class _Tracer(Evaluator):
    """Finds which phases change each player's numbers in one step."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.fields, self._watch)
        self._machine = Machine(graph, self._watch)
        self._machine.evaluator = self
        one_each = (field for field in graph.fields if field.owner is graph.seats and len(field.axes) == 1)
        self._numbers = {field for field in one_each if isinstance(field.type, IntType)}
        self._phase = ""
        self._found: dict[tuple[Field | int, ...], dict[str, None]] = {}

    def trace(self, position: Position, move: str) -> Causes:
        self._phase = own = position.stack[-1].routine.name
        self._found = {}
        if self._numbers:
            self._machine.play(position, move)
        return {place: tuple(names) for place, names in self._found.items() if list(names) != [own]}

    def _watch(self, routine: flow.Routine, at: int) -> None:
        self._phase = routine.name if routine.role == "phase" else self._phase

    def step(self, node: flow.Node) -> Step | None:
        plain = super().step(node)
        if not (plain and isinstance(node, flow.Assign) and isinstance(node.place, Read)):
            return plain
        field = node.place.field

        def traced(s: State, v: Frame) -> int:
            before, following = self.layout.get(s, field), plain(s, v)
            for seat, (was, now) in enumerate(zip(before, self.layout.get(s, field), strict=True), 1):
                if was != now:
                    self._found.setdefault((field, seat), {})[self._phase] = None
            return following

        return traced if field in self._numbers else plain


_tracer_of = lru_cache(maxsize=8)(_Tracer)


def changes(old: PlayerView, new: PlayerView, causes: Causes | None = None) -> Iterator[Change]:
    graph, layout = new.game.graph, new.game.machine.evaluator.layout
    secret = {each.field for each in graph.secrets}
    for field in sorted(graph.fields, key=lambda field: field.owner is not graph.seats):
        if field in secret or layout.get(old.position.state, field) != layout.get(new.position.state, field):
            for before, after in zip(old.entries(field), new.entries(field), strict=True):
                if before != after and (text := _difference(new, field, before, after)):
                    yield Change(*named(field, after), text, (causes or {}).get((field, *after.keys), ()))


def named(field: Field, entry: FieldEntry) -> tuple[str | None, str]:
    """The member that has an entry, if one does, and the field's name with any keys of its own."""
    keys = list(map(show, entry.keys, field.axes))
    return keys.pop(0) if field.owner else None, field.name + "".join(f"[{key}]" for key in keys)


def _difference(sight: PlayerView, field: Field, before: FieldEntry, after: FieldEntry) -> str | None:
    old, new = sight.shown(field, before), sight.shown(field, after)
    if old == new or old.count == new.count == 0:
        return None
    if old.hidden and new.hidden:
        return f"{old.count} → {new.count} hidden"
    type = field.type
    if isinstance(type, CollectionType) and not old.hidden and not new.hidden:
        had, has = _counted(before.value), _counted(after.value)
        if type.shape is not Shape.LIST:
            gained, lost = (sight.styles.shown(dict(part), _bag(type)) for part in (has - had, had - has))
            return " ".join([*_signed("+", gained), *_signed("-", lost)])
        if after.value[: len(before.value)] == before.value:
            return " ".join(_signed("+", sight.styles.shown(after.value[len(before.value) :], type)))
    plain = not old.tokens or isinstance(before.value, bool) or isinstance(type, CollectionType)
    emptied = "none" if new.count is None else "empty"
    return f"{'' if plain else old.text + ' '}→ {new.text if new.tokens or new.hidden else emptied}"


def _counted(collection: dict[int, int] | tuple[int, ...]) -> Counter[int]:
    return Counter(collection if isinstance(collection, dict) else each_copy(collection))


def _bag(type: CollectionType) -> CollectionType:
    return CollectionType(Shape.BAG, type.item)


def _signed(sign: str, shown: Shown) -> list[str]:
    return [sign + word for word in shown.text.split(" ")] if shown.tokens else []


def summary(changed: Iterable[Change]) -> str:
    """Such as `p1 coins 4 → 3, goods +salt; d4, e4 disc p2 → p1`."""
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
