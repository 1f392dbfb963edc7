"""What a player knows, as text: now, or over the whole game."""

import hashlib
import json
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from rulewright.adapters.episode import Episode
from rulewright.graph.tensors import tensor_plan
from rulewright.graph.values import Json, to_json
from rulewright.runtime import History
from rulewright.runtime.observation import Observation, known_locals, observe, phase_name, possible_decisions

_MOVES_SPELT = 8
_described: WeakKeyDictionary[History, dict[int, str]] = WeakKeyDictionary()
"""What each seat observed of a step, once someone has asked."""


def observation(episode: Episode, seat: int) -> str:
    """The facts of the observation tensor, as text. Only the asked player learns the phase and its locals."""
    asked, machine = episode.asked, episode.point.machine
    facts = {"player": f"p{seat}", "asked": asked and f"p{asked}", "phase": None, "view": episode.point.view(seat)}
    if asked == seat:
        position, names = episode.point.history.position, tensor_plan(machine.graph).locals
        facts["phase"] = phase_name(possible_decisions(machine, position)) or None
        for local, value in known_locals(machine.graph, position).items():
            if local in names:
                facts[names[local]] = to_json(value, local[1].type)
    return _text(facts)


def information_state(episode: Episode, seat: int) -> str:
    """A line for each thing that the player has observed, in order."""
    parts, earlier = [f"you are p{seat}"], None
    for point in episode.point.history.since():
        if seat not in (known := _described.setdefault(point, {})):
            if earlier is None:
                earlier = point.before.view(seat) if point.before else {}
            observed, ended = observe(point, seat), Episode(episode.setup, point).ended
            known[seat] = "".join(f"\n{line}" for line in _lines(observed, earlier, ended))
            earlier = observed.view
        parts.append(known[seat])
    return "".join(parts)


def _lines(observed: Observation, earlier: Json, ended: bool) -> Iterator[str]:
    for kind, text, mover in observed.events:
        if kind == "move":
            yield f"p{mover} moves in secret" if text is None else f"p{mover} plays {text}"
        elif text is not None:
            yield f"{kind} {_text(text)}"
    for name, value in observed.view.items():
        yield from _changes(name, earlier.get(name, ...), value)
    if ended:
        yield "the game is over"
    elif observed.moves:
        # The moves on offer can depend on what is hidden, and OpenSpiel needs them alike within an information state.
        yield f"you may play {_summary(observed.moves)}"
    elif observed.asked:
        yield f"p{observed.asked} is asked"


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
