"""Draws tracks as SVG, with a marker for each number on them."""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from math import ceil

from rulewright.render.drawing.faces import describe, face_of
from rulewright.render.drawing.figures import draw_figure, face_colour, icon, in_grid, label, moved, stands_for
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components
from rulewright.render.look.maps import Position
from rulewright.render.model import Marker, Track, Tracks

SPACE = 50
"""How far apart a track's spaces are drawn: half as far as a board's cells."""

_LONGEST_ROW = 18
_NAME, _RIM = 130, 10
_SHARED_FIGURES = ("pawns", "rings", "crosses", "houses")
_LYING_FIGURES = ("cubes", "discs")
_OWN_FIGURES = ("discs", "cubes", "towers", "houses")


def draw_tracks(components: Components, tracks: Tracks) -> Element:
    """A `figure`, as of a board. Short tracks with short names stand side by side, and others lie in rows."""
    return _Painter(components, tracks).figure()


class _Painter:
    def __init__(self, components: Components, tracks: Tracks) -> None:
        self.components, self.tracks = components, tracks
        self.keys = [track.key for track in tracks.tracks if track.key]
        self.longest = max((track.high - track.low + 1 for track in tracks.tracks), default=1)
        self.upright = len(self.keys) > 2 and self.longest <= 16 and all(len(key.label) <= 3 for key in self.keys)
        self.row = ceil(self.longest / ceil(self.longest / _LONGEST_ROW))
        markers = [marker for track in tracks.tracks for marker in track.markers]
        self.own = own = {marker.source for marker in markers if marker.holder}
        # With one marker for each key, as in a race, the marker is the key's own.
        self.is_race = len(tracks.sources) == 1 and not own
        self.figures: dict[str, str] = {}
        for figures, is_own in ((_OWN_FIGURES, True), (_OWN_FIGURES if self.is_race else _SHARED_FIGURES, False)):
            sources = (source for source in tracks.sources if (source in own) == is_own)
            self.figures |= {source: figures[at % len(figures)] for at, source in enumerate(sources)}
        # Several of one sort on a track are things that lie there, and do not move. They have their name on them.
        shared = Counter(
            (each.source, track.key) for track in tracks.tracks for each in track.markers if not each.holder
        )
        lying = dict.fromkeys(source for (source, _), count in shared.items() if count > 1)
        self.lying = dict(zip(lying, cycle(_LYING_FIGURES)))
        self.figures |= self.lying
        self.labels = {marker.source: marker.label for marker in markers}

    def figure(self) -> Element:
        drawn, offset = [], 0.0
        for track in self.tracks.tracks:
            drawn.append(element("g", moved((offset, 0) if self.upright else (0, offset)), self._track(track)))
            offset += SPACE * (1.3 if self.upright else ceil((track.high - track.low + 1) / self.row) + 0.12)
        along = SPACE * self.longest if self.upright else SPACE * self.row + _NAME * bool(self.keys)
        width, height = (size + 2 * _RIM for size in ((offset, along) if self.upright else (along, offset)))
        box = {"x": -_RIM, "y": -_RIM, "width": width, "height": height}
        named = {"viewBox": " ".join(f"{each:.0f}" for each in box.values()), "role": "group", "aria-label": "Tracks"}
        picture = element("svg", named, element("g.bed", {}, element("rect", {**box, "rx": 14})), drawn)
        hidden = (element("span", {}, f"{each} hidden") for each in self.tracks.hidden)
        caption = element("figcaption", {}, map(self._key, self.labels), hidden)
        sizes = {"--aspect": width / height, "--cells": width / SPACE / 2.6}
        return element("figure.board.tracks", sizes, picture, caption)

    def _key(self, source: str) -> Element:
        name = "g.thing" + ".nameless" * (source not in self.own and not self.is_race)
        return element("span", {}, icon(element(name, {}, draw_figure(self.figures[source], 9))), self.labels[source])

    def _centre(self, track: Track, number: int) -> Position:
        at = number - track.low
        if self.upright:
            return 0.65 * SPACE, SPACE * (self.longest - at - 0.5)
        row, column = divmod(at, self.row)
        return _NAME * bool(self.keys) + SPACE * (column + 0.5), SPACE * (row + 0.56)

    def _track(self, track: Track) -> Element:
        key, count = track.key, track.high - track.low + 1
        face = face_of(self.components, key) if key else None
        name = face.title if face else key and key.label
        if self.upright:
            box = {
                "x": 2,
                "y": SPACE * (self.longest - count) - 2,
                "width": 1.3 * SPACE - 4,
                "height": SPACE * count + 4,
            }
        else:
            wide = _NAME * bool(key) + SPACE * min(count, self.row)
            box = {"x": -2, "y": 1, "width": wide + 4, "height": SPACE * ceil(count / self.row) + 4}
        colour = paint(face_colour(self.components, key) if key else None)
        heading = None
        if name:
            at = self._centre(track, track.low) if self.upright else (_NAME / 2, 0.56 * SPACE)
            heading = element("g", moved(at), label("text.key", name, (SPACE if self.upright else _NAME) - 8, 24))
        chosen = {"data-zone": f"{self.tracks.name}: {key.name}"} if key and not key.kind else stands_for(key)
        return element(
            "g.spot.track",
            {**chosen, **colour},
            element("title", {}, describe(face)) if face else None,
            element("rect.lane", {**box, "rx": 12}),
            (self._space(track, number) for number in range(track.low + self.upright, track.high + 1)),
            heading,
            element("rect.halo", {**box, "rx": 12}),
            element("rect.glow", {**box, "rx": 12}),
            self._markers(track),
        )

    def _space(self, track: Track, number: int) -> Element:
        parts = element("circle", {"r": 0.42 * SPACE}), label("text", str(number), 0.7 * SPACE, 17)
        return element("g.space" + ".top" * (number == track.high), moved(self._centre(track, number)), parts)

    def _markers(self, track: Track) -> Iterator[Content]:
        """A marker past an end stands there, with its number. One that has not set out on a key's track is off it."""
        spaces: dict[int, list[Marker]] = {}
        for marker in track.markers:
            if marker.at or track.low or not track.key or (self.is_race and not self.upright):
                spaces.setdefault(max(track.low, min(marker.at, track.high)), []).append(marker)
        for number, markers in spaces.items():
            x, y = self._centre(track, number)
            for marker, (across, down), step in in_grid(
                markers, SPACE * (1.2 if self.upright else 1), SPACE, 0.9 * SPACE
            ):
                holder, radius = marker.holder, step * 0.48
                token = holder or (track.key if self.is_race else None)
                colour = face_colour(self.components, token) if token else None
                text = str(marker.at) if marker.at != number else holder and holder.name
                text = marker.label if marker.source in self.lying and not text else text
                whose = f"{holder.name}'s " if holder else ""
                yield element(
                    "g.thing" + ".nameless" * (not colour),
                    {
                        **paint(colour),
                        **moved((x + across, y + down)),
                        "data-mark": marker.entry,
                    },
                    element("title", {}, f"{whose}{marker.label} {marker.at}"),
                    draw_figure(self.figures[marker.source], radius),
                    label("text", text, radius * 1.6, radius * 0.9) if text else None,
                )
