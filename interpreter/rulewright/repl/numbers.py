"""Draws a number for each key with characters: as a grid, or as markers on tracks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.text import Text

from rulewright.render.model import DisplayValue, Fact, Marker, Scene, Track, Tracks
from rulewright.repl import styles
from rulewright.repl.layout import Block, flowed, table, width_of

_MOST_ROWS = 8
"""Of one field, among the other facts."""


def gridded(scene: Scene) -> set[str]:
    """The fields that have too many single values to be given a row for each."""
    groups = (
        (source, list(facts))
        for some in (scene.facts, scene.players[0].facts)
        for source, facts in groupby(some, key=lambda fact: fact.source)
    )
    return {source for source, facts in groups if len(facts) > _MOST_ROWS and facts[0].value.count is None}


def grids(scene: Scene, width: int) -> Iterator[Block]:
    """A grid for each set of keys, with a row for each player and field that has them."""
    sources, rows = gridded(scene), dict[tuple[str, ...], dict[str, Fact]]()
    for fact in (*scene.facts, *(fact for player in scene.players for fact in player.facts)):
        if fact.source in sources:
            *owners, key = map(styles.spelt, fact.keys)
            rows.setdefault((fact.label, *owners), {})[key] = fact
    alike: dict[tuple[str, ...], list[list[Text]]] = {}
    for name, facts in rows.items():
        cells = (_cell(each.value) for each in facts.values())
        alike.setdefault(tuple(facts), []).append([Text(" ".join(name)), *cells])
    for keys, lines in alike.items():
        lines = [[Text(), *map(styles.faint, keys)], *lines]
        pitch = 2 + width_of(cell for line in lines for cell in line[1:])
        step = max(1, (width - width_of(line[0] for line in lines)) // pitch)
        parts = ([[line[0], *line[at : at + step]] for line in lines] for at in range(1, len(keys) + 1, step))
        yield [line for part in parts for line in table(part, width)]


def _cell(value: DisplayValue) -> Text:
    if not value.is_blank:
        return styles.shown(value)
    return styles.faint(value.text if value.sort == "number" else styles.EMPTY)


def draw_tracks(tracks: Tracks, width: int) -> Block:
    """Draws each track as a row of spaces, or where those would not fit, as its markers with their numbers."""
    markers = [marker for track in tracks.tracks for marker in track.markers]
    own = dict.fromkeys(marker.source for marker in markers if marker.holder)
    letters = {marker.source: "" if list(own) == [marker.source] else marker.label[0].upper() for marker in markers}
    if len(set(letters.values())) < len(letters):
        letters = {marker.source: marker.label for marker in markers}
    names = [styles.name(track.key) if track.key else Text() for track in tracks.tracks]
    numbers = range(
        min((each.low for each in tracks.tracks), default=0), max((each.high for each in tracks.tracks), default=0) + 1
    )
    lanes = [
        [styles.faint(str(number)) for number in numbers],
        *(_lane(each, numbers, letters) for each in tracks.tracks),
    ]
    rows = [[name, *lane] for name, lane in zip([Text(), *names], lanes, strict=True)]
    is_within = all(each.low <= marker.at <= each.high for each in tracks.tracks for marker in each.markers)
    if not is_within or sum(width_of(column) + 2 for column in zip(*rows, strict=True)) > width:
        rows = [[name, _listed(track, letters)] for name, track in zip(names, tracks.tracks, strict=True)]
    signs = {(_sign(marker, letters).plain, marker.source): marker for marker in markers}
    keys = (
        _sign(m, letters) + styles.faint(f" {m.holder.name} {m.label}" if m.holder else f" {m.label}")
        for m in signs.values()
    )
    legend = flowed([*keys, *(styles.faint(f"{each} hidden") for each in tracks.hidden)], width, 2)
    return [*(table(rows, width) if rows else []), *legend]


def _sign(marker: Marker, letters: Mapping[str, str]) -> Text:
    letter = letters[marker.source]
    return styles.inked(marker.holder.symbol + letter, marker.holder) if marker.holder else Text(letter)


def _lane(track: Track, numbers: Sequence[int], letters: Mapping[str, str]) -> list[Text]:
    def space(number: int) -> Text:
        here = (_sign(each, letters) for each in track.markers if each.at == number and (number or not track.key))
        return Text().join(here) or styles.faint(styles.EMPTY if number <= track.high else "")

    return list(map(space, numbers))


def _listed(track: Track, letters: Mapping[str, str]) -> Text:
    markers = (_sign(each, letters) + f" {each.at}" for each in sorted(track.markers, key=lambda each: each.at))
    return Text("  ").join([*markers, styles.faint(f"of {track.high}")])
