"""Numbers as markers on tracks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from rulewright.graph import flow
from rulewright.graph.display import shape_of, source_name, track_keys
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.types import CollectionType, IntType, MemberType, Value, item_of, kind_named, required
from rulewright.graph.values import axis_keys, show, value_at
from rulewright.render.model import DisplayValue, Marker, Token, Track, Tracks
from rulewright.render.view.player_view import PlayerView

_MOST_SPACES = 200
_USUAL_HEIGHT = 20
"""Of a track that nothing limits. It grows by as much again when a marker passes its top."""


def tracks(view: PlayerView) -> Iterator[Tracks]:
    """The sets of tracks. What has the same keys and the same heights shares one."""
    for sources in view.components.tracks:
        name = source_name(sources[0])
        markers: dict[Value, list[Marker]] = defaultdict(list)
        hidden: dict[str, None] = {}
        for source in sources:
            for key, holder, entry, value in _values(view, source):
                label = view.components.label(source_name(source))
                if value.hidden:
                    hidden[f"{holder.name}'s {label}" if holder else label] = None
                markers[key] += (Marker(source_name(source), label, holder, int(at.name), entry) for at in value.tokens)
        axes = track_keys(sources[0], view.game.graph.seats) or ()
        keys = [view.members(axis.kind) if isinstance(axis, MemberType) else axis_keys(axis) for axis in axes]
        ranges = [required(item_of(shape_of(each)[1])) for each in sources]
        bounds = [each if isinstance(each, IntType) else IntType(0) for each in ranges]
        numbers = [marker.at for each in markers.values() for marker in each]
        low = min(each.low if each.low > -_MOST_SPACES else min([0, *numbers]) for each in bounds)
        usual = max(_USUAL_HEIGHT, -(-max(numbers, default=0) // _USUAL_HEIGHT) * _USUAL_HEIGHT)
        high = max(each.high if each.high <= _MOST_SPACES else usual for each in bounds)
        limit, low = view.game.display[name].limit, max(low, -_MOST_SPACES)
        found = []
        for key in product(*keys):
            top = value_at(limit.values, axes, key) if limit else high
            token = view.styles.token(key[0], axes[0]) if key else None
            found.append(Track(token, low, max(low, min(top, low + _MOST_SPACES)), tuple(markers[key])))
        yield Tracks(name, tuple(map(source_name, sources)), tuple(found), tuple(hidden))


def _values(
    view: PlayerView, source: Field | flow.Routine
) -> Iterator[tuple[tuple[Value, ...], Token | None, str, DisplayValue]]:
    """Each value of a field or rule, after the key of its track, its player, and the name of its entry."""
    (axes, type), player = shape_of(source), MemberType(view.game.graph.seats)
    if isinstance(source, Field):
        entries = [(each.keys, view.shown(source, each)) for each in view.entries(source)]
    else:
        every = product(*(view.members(axis.kind) for axis in axes if isinstance(axis, MemberType)))
        entries = [(keys, view.shown_rule(source, *keys)) for keys in every]
    for keys, value in entries:
        entry = " ".join([source_name(source), *map(show, keys, axes)])
        parts: list[tuple[list[tuple[Value, Axis]], DisplayValue]] = [(list(zip(keys, axes, strict=True)), value)]
        if isinstance(type, CollectionType) and (kind := kind_named(type)) and not value.hidden:
            copies = {token.name: token.copies for token in value.tokens}
            parts = [
                ([*parts[0][0], (at, MemberType(kind))], view.styles.shown(copies.get(name, 0), IntType()))
                for name, at in kind.indexes.items()
            ]
        for pairs, number in parts:
            holder = next((view.styles.token(*pair) for pair in pairs if pair[1] == player), None)
            yield tuple(key for key, axis in pairs if axis != player), holder, entry, number
