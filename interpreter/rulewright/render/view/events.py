"""The log: what happened at each step, as far as a viewer may know."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import add
from typing import Literal, cast

from attrs import evolve

from rulewright.diagnostics import printable, series
from rulewright.graph import call_graph, flow
from rulewright.graph.control_flow import after_assignments
from rulewright.graph.expressions import Field
from rulewright.graph.taint import taint_of
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import IntType, MemberType
from rulewright.interpreter import EvalError, Position, State
from rulewright.interpreter.views import entry_name
from rulewright.render.model import ALL, Change, Consequence, LogEntry, Viewer
from rulewright.render.text.english import sentence, words
from rulewright.render.view.boards import marks
from rulewright.render.view.causes import Stage, cause_name, innermost_phase, secret_sources, stages
from rulewright.render.view.changes import Difference, differences, summary
from rulewright.render.view.names import name_of, worded
from rulewright.render.view.player_view import PlayerView
from rulewright.render.view.sentences import move_sentence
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
        before, view = PlayerView(game, old, viewer), PlayerView(game, points[-1].position, viewer)
        events = events_seen((each for point in points for each in point.position.events), view.seat, view.sees_all)
        steps = [event.text for event in events if event.kind != "say"]
        said = [worded(view, event.text or "") for event in events if event.kind == "say" and not event.seat]
        parts = _by_cause(before, view, points) if kind in ("move", "chance") else [(None, before, view)]
        changed = [list(differences(was, now)) for _, was, now in parts]
        summaries = [(phase, summary(was, now, found)) for (phase, was, now), found in zip(parts, changed, strict=True)]
        own = [each for phase, sentences in summaries if phase is None for each in sentences]
        if kind == "move":
            text = _moves(game, entry, viewer, steps[0], [each.seat for each in events[1:] if each.seat])
        elif kind == "chance":
            text = _outcomes(view, points, " ".join(each for _, sentences in summaries for each in sentences))
        elif kind == "edit":
            steps = [printable(entry.edit or "") if view.sees_all else None, *steps]
            text = f"The position is edited{f' ({steps[0]})' if steps[0] else ''}."
        else:
            text = "The game is set up." * bool(own)
        later = (
            Consequence(cause_name(game, phase), "; ".join(each) + ".") for phase, each in summaries if phase and each
        )
        return LogEntry(
            entry.number,
            kind,
            entry.mover if kind == "move" else None,
            tuple(steps),
            tuple(_change(view, each) for found in changed for each in found),
            text,
            " ".join(map(sentence, own)),
            tuple(said),
            tuple(later),
            kind == "move" and steps == ["done"] and text == f"{entry.mover} is done." and not own,
        )

    points = entry.points
    if entry.before is None:
        return [told("start", game.machine.blank(), points)]
    if entry.mover is None:
        return [told("chance" if entry.edit is None else "edit", entry.before.position, points)]
    move = told("move", entry.before.position, points[:1])
    return [move, told("chance", points[0].position, points[1:])] if points[1:] else [move]


def _moves(game: Game, entry: Entry, viewer: Viewer, step: str | None, announced: list[int]) -> str:
    """An entry's move, and the choices at an `ask each` that the viewer learns only now."""

    def move_of(made: Entry) -> str:
        assert made.before
        return move_sentence(PlayerView(game, made.before.position, viewer), made.steps[0])

    movers = [f"p{seat}" for seat in announced]
    told = [move_of(entry) if step or entry.mover in movers else f"{entry.mover} chooses in secret."]
    for mover in movers if viewer != ALL else ():
        made = entry
        while made.mover != mover and made.before:
            made = made.before
        told += [move_of(made)] if mover not in (entry.mover, viewer) else []
    return " ".join(told)


def _outcomes(view: PlayerView, points: Sequence[History], changed: str) -> str:
    """The dice that the viewer sees rolled, and the other outcomes that what has `changed` does not tell."""
    dice, others, graph = [], [], view.game.graph
    for point in points:
        if not point.before or not point.step or not (view.sees_all or point.position.events[0].seen_by(view.seat)):
            continue
        routine, at, _ = point.before.position.stack[-1]
        node, value = (
            cast(flow.Chance, routine.nodes[at]),
            point.before.machine.outcomes(point.before.position)[point.step].value,
        )
        if not view.sees_all and taint_of(graph).deciding(routine, at):
            name = words(point.step)  # A secret may have picked this chance step among others.
        elif node.is_die:
            dice.append(point.step)
            continue
        else:
            name = name_of(view, value, node.variable.type) if _is_open(point.before.position) else ""
        others += [name] if name.isdigit() or name.casefold() not in changed.casefold() else []
    rolled = f"The {'dice show' if dice[1:] else 'die shows'} {series(dice, most=_MAX_DICE)}." * bool(dice)
    rolled *= rolled[1:-1] not in changed
    told = f"{rolled} {f'Chance gives {series(others, most=_MAX_DICE)}.' * bool(others)}".strip()
    return told or ("" if changed else "Chance has its turn.")


def _change(view: PlayerView, difference: Difference) -> Change:
    return Change(entry_name(difference.field, difference.after.keys)[0], marks(view, *difference))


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
    return node.is_die and 2 <= len(point.moves()) <= _MAX_SIDES and _is_open(position)


def _is_open(position: Position) -> bool:
    """Whether the outcome of the pending chance step goes into a local, and so is announced."""
    nodes, node = position.stack[-1].routine.nodes, cast(flow.Chance, position.stack[-1].node)
    reveal = nodes[after_assignments(nodes, node.next)]
    return isinstance(reveal, flow.Reveal) and reveal.place is None


def preview(match: Match, move: str, players_only: bool = False) -> str | None:
    """What a legal move changes, in words. None if it fails, or in a game with secrets, which that could give away."""
    if has_secrets(match.game.graph) or not (views := _around(match, move)):
        return None
    found = (each for each in differences(*views) if not players_only or each.field.owner is match.game.graph.seats)
    return "; ".join(summary(*views, found))


def changes_by(match: Match, move: str) -> list[Change]:
    """What an onlooker would see a legal move change before the next step; nothing if the rules fail."""
    return [_change(views[1], each) for each in differences(*views)] if (views := _around(match, move)) else []


def _around(match: Match, move: str) -> tuple[PlayerView, PlayerView] | None:
    try:
        after = match.game.machine.play(match.position, move)
    except EvalError:
        return None
    return PlayerView(match.game, match.position, None), PlayerView(match.game, after, None)


def _by_cause(
    before: PlayerView, view: PlayerView, points: Sequence[History]
) -> list[tuple[str | None, PlayerView, PlayerView]]:
    """The views round each part of some steps, under the phase that made it, or under None if the steps did.

    Points stand under their source. Where there are secrets, a phase could give one away, so only those are named.
    """
    game, old, layout, tally = view.game, before.position, view.game.machine.evaluator.layout, _tally(view)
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
    views = [before, *(PlayerView(game, evolve(old, state=state), view.viewer) for _, state in ends)]
    return [(phase, *pair) for (phase, _), pair in zip(ends, pairwise(views), strict=True)]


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
