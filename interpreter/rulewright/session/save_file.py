"""The file in which a session keeps its match after every move."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rulewright.graph.values import Json
from rulewright.interpreter import views
from rulewright.session import files, save_format, saves
from rulewright.session.match import Entry, Match

MAX_REWRITTEN = 200
"""A game of up to so many entries is always written whole, as that costs little more."""


class _End(NamedTuple):
    """What a file ends with, and its stamp."""

    path: Path
    stamp: object
    checksum: str
    entry: Entry
    fields: Mapping[str, Json]


class SaveFile:
    """Writes a save, and adds the moves of a long game to its journal, at a cost that does not grow with the game."""

    def __init__(self) -> None:
        self._end: _End | None = None

    def write(self, match: Match, path: Path, notes: Mapping[str, Json]) -> None:
        self._end = None
        content = saves.content(match, notes)
        save_format.write(path, save_format.seal(content))
        if match.latest.number >= MAX_REWRITTEN:
            checksum = save_format.checksum(save_format.versioned(content))
            self._end = _End(path, files.stamp(path), checksum, match.latest, content["fields"])

    def append(self, match: Match, record: Mapping[str, Json]) -> bool:
        """Adds the entries since the last writing, and what they changed of the record. Says whether it could."""
        end, self._end = self._end, None
        if not end or match.over or end.stamp != files.stamp(end.path):
            return False
        entries = match.latest.back_to(end.entry.number)
        if entries[:1] != (end.entry,):
            return False
        fields = views.fields_json(match.game.machine, match.position)
        addition = {
            "history": list(map(saves.entry_json, entries[1:])),
            "asked": match.asked,
            "fields": {name: value for name, value in fields.items() if value != end.fields[name]},
            "record": record,
        }
        if checksum := save_format.append(end.path, end.checksum, addition):
            self._end = _End(end.path, files.stamp(end.path), checksum, match.latest, fields)
        return self._end is not None
