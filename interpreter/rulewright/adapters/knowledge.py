"""What a player knows, as text: now, or over the whole game."""

import hashlib
import json
from collections.abc import Iterator

from rulewright.adapters.episode import Episode
from rulewright.graph.values import Json

_MOVES_SPELT = 8


def observation(episode: Episode, seat: int) -> str:
    """The same facts as the observation tensor. Only the asked player learns the phase, which can tell a secret."""
    asked = episode.asked
    phase = episode.position.stack[-1].routine.name if asked == seat else None
    return _text({"player": f"p{seat}", "asked": asked and f"p{asked}", "phase": phase, "view": episode.view(seat)})


def information_state(episode: Episode, seat: int) -> str:
    """A line for each thing that the player has observed, in order."""
    path, earlier = episode.path, None
    for point in path:
        if seat not in point.notes:
            if earlier is None:
                earlier = point.before.view(seat) if point.before else {}
            view = point.view(seat)
            point.notes[seat] = "".join(f"\n{line}" for line in _observed(point, seat, earlier, view))
            earlier = view
    return f"you are p{seat}" + "".join(point.notes[seat] for point in path)


def _observed(point: Episode, seat: int, earlier: Json, view: Json) -> Iterator[str]:
    for event in point.position.events:
        if event.kind == "move":
            yield f"p{event.seat} plays {event.text}" if event.seen_by(seat) else f"p{event.seat} moves in secret"
        elif event.seen_by(seat):
            yield f"{event.kind} {_text(event.text)}"
    for name, value in view.items():
        yield from _changes(name, earlier.get(name, ...), value)
    if point.asked == seat:
        # The moves on offer can depend on what is hidden, and OpenSpiel needs them alike within an information state.
        yield f"you may play {_summary(list(point.machine.steps(point.position)))}"
    elif point.asked:
        yield f"p{point.asked} is asked"
    elif point.ended:
        yield "the game is over"


def _changes(name: str, earlier: Json, now: Json) -> Iterator[str]:
    if isinstance(earlier, dict) and isinstance(now, dict) and earlier.keys() == now.keys():
        for key, value in now.items():
            yield from _changes(f"{name}.{key}", earlier[key], value)
    elif earlier != now:
        yield f"{name} = {_text(now)}"


def _summary(moves: list[str]) -> str:
    spelt = _text(sorted(moves))
    if len(moves) <= _MOVES_SPELT:
        return spelt
    return f"{len(moves)} moves #{hashlib.blake2b(spelt.encode(), digest_size=12).hexdigest()}"


def _text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
