"""What is kept of a playtest beside the line that is being played: the moves taken back, and the players' notes."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Iterable, Sequence
from copy import copy
from datetime import UTC, datetime

from attrs import Factory, astuple, define, evolve, frozen

from rulewright.diagnostics import Error, SaveError, printable
from rulewright.graph.values import Json
from rulewright.session.match import Entry, Match
from rulewright.session.saves import Save, entry_json

MAX_NOTE_LENGTH = 1000
MAX_NOTES = 500

_Key = tuple[Entry | None, str | None, tuple[str, ...]]
"""What makes two entries the same: the one before, the edit and the steps."""


@frozen
class Note:
    """A remark on the moment after an entry."""

    entry: Entry
    author: str
    text: str


@define
class Record:
    """A game's record. Its `id` stays the same through saving, loading and replaying under other rules.

    `redo` has the entry that each undo left, the latest last. `early` has the choices that were made at the pending
    `ask each` before their players' turn. `order` has, for each `ask each` with such a choice, the step at which it
    began and its players in the order in which they chose.
    """

    id: str = Factory(lambda: secrets.token_hex(8))
    started: str | None = Factory(lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    notes: list[Note] = Factory(list)
    redo: list[Entry] = Factory(list)
    early: dict[str, str] = Factory(dict)
    order: dict[int, list[str]] = Factory(dict)
    _taken_back: dict[_Key, Entry] = Factory(dict)

    def copy(self) -> Record:
        return Record(*map(copy, astuple(self, recurse=False)))

    def take_back(self, match: Match, kept: int) -> None:
        """Remembers all but so many of a match's entries."""
        self._taken_back.update((_key(entry), entry) for entry in match.latest.back_to(kept))
        self.redo.append(match.latest)

    def known(self, entry: Entry) -> Entry | None:
        """The entry that was taken back, if this one is the same again."""
        return self._taken_back.get(_key(entry))

    def add_note(self, entry: Entry, author: str, text: str) -> None:
        text = printable(" ".join(text.split()))
        if not 0 < len(text) <= MAX_NOTE_LENGTH:
            raise Error(f"a note has from 1 to {MAX_NOTE_LENGTH:,} characters")
        if len(self.notes) >= MAX_NOTES:
            raise Error(f"a game has at most {MAX_NOTES} notes")
        self.notes.append(Note(entry, author, text))

    def lines(self, match: Match) -> list[Match]:
        """The match itself, and then each line of play that was taken back, from the start to where it stopped."""
        aside = dict.fromkeys([*self._taken_back.values(), *(note.entry for note in self.notes), *self.redo])
        passed = {*match.entries, *(entry.before for entry in aside)}
        return [match, *(match.at(entry) for entry in aside if entry not in passed)]

    def notes_on(self, line: Match) -> list[Note]:
        """The notes on a line's entries, in the order of play."""
        entries = set(line.entries)
        return sorted((note for note in self.notes if note.entry in entries), key=lambda note: note.entry.number)

    def moved_to(self, old: Match, entries: Sequence[Entry]) -> Record:
        """The record of a match that was replayed under other rules, given the new entry for each of its own."""
        notes = (note for note in self.notes_on(old) if note.entry.number < len(entries))
        moved = [evolve(note, entry=entries[note.entry.number]) for note in notes]
        early = dict(self.early) if len(entries) > old.latest.number else {}
        return Record(self.id, self.started, moved, early=early, order=dict(self.order))

    def merge(self, match: Match, other: Save) -> None:
        """Takes in the lines and notes of another save of this game, under the same rules."""
        theirs = Record.of_save(other)
        for line in theirs.lines(other.match):
            entries = self._graft(match, 0, map(entry_json, line.entries))
            notes = (evolve(note, entry=entries[note.entry.number]) for note in theirs.notes_on(line))
            self.notes.extend(note for note in notes if note not in self.notes)

    # In a save

    @property
    def outline(self) -> object:
        """A value that differs once a note or a line has been added. No move changes it."""
        return self.id, tuple(self.notes), len(self._taken_back)

    def changes_json(self, steps: range) -> dict[str, Json]:
        """All that moves can have changed, if each `ask each` that they were made at began at one of some steps."""
        order = [{"step": step, "players": self.order[step]} for step in steps if step in self.order]
        return {"redo": len(self.redo), "early": dict(self.early), "order": order}

    def to_json(self, match: Match) -> dict[str, Json]:
        lines, in_play = self.lines(match), set(match.entries)
        places: dict[Entry, int] = {}
        branches: list[Json] = []
        for number, line in enumerate(lines[1:], 1):
            own = _own_entries(line, in_play)
            branches.append({"from": own[0].number, "history": list(map(entry_json, own))})
            for entry in own:
                places.setdefault(entry, number)

        def place(entry: Entry) -> Json:
            return {"line": places.get(entry, 0), "step": entry.number}

        return {
            "id": self.id,
            "started": self.started,
            "winners": match.winners,
            "lines": branches,
            "redo": list(map(place, self.redo)),
            "early": dict(self.early),
            "order": [{"step": step, "players": players} for step, players in self.order.items()],
            "notes": [{"at": place(note.entry), "by": note.author, "text": note.text} for note in self.notes],
        }

    @classmethod
    def of_save(cls, save: Save) -> Record:
        """The record in a save, which may have none."""
        match, data = save.match, save.notes.get("record")
        if data is None:
            # Saves with the same seed and first move are of one game.
            start = json.dumps([match.seed, list(map(entry_json, match.entries[:2]))], sort_keys=True)
            return cls(hashlib.sha256(start.encode()).hexdigest()[:16], None)
        record = cls(data["id"], data["started"], early=dict(data.get("early", {})))
        record.order = {each["step"]: each["players"] for each in data.get("order", ())}
        try:
            lines = [match.entries, *(record._graft(match, each["from"], each["history"]) for each in data["lines"])]
            record.redo = [lines[at["line"]][at["step"]] for at in data["redo"]]
            for each in data["notes"]:
                entry = lines[each["at"]["line"]][each["at"]["step"]]
                record.notes.append(Note(entry, printable(each["by"]), printable(each["text"])))
        except (Error, LookupError, TypeError):
            raise SaveError("this save is damaged: its notes or undone moves do not fit its game") from None
        return record

    def _graft(self, match: Match, shared: int, history: Iterable[Json]) -> list[Entry]:
        """The entries of a line that goes on from so many of a match's."""
        entries = list(match.entries[:shared])
        in_play = {_key(entry): entry for entry in match.entries[shared:]}
        for each in history:
            key = entries[-1] if entries else None, each.get("edit"), tuple(each["steps"])
            if key not in in_play and key not in self._taken_back:
                self._taken_back[key] = _played(match, *key)
            entries.append(in_play.get(key) or self._taken_back[key])
        return entries


def shared_length(match: Match, line: Match) -> int:
    """How many entries two lines of one game have in common."""
    return len(set(match.entries) & set(line.entries))


def _own_entries(line: Match, in_play: set[Entry]) -> tuple[Entry, ...]:
    """The entries of a line since it left the one in play."""
    first = line.latest
    while first.before and first.before not in in_play:
        first = first.before
    return line.latest.back_to(first.number)


def _key(entry: Entry) -> _Key:
    return entry.before, entry.edit, tuple(entry.steps)


def _played(match: Match, before: Entry | None, edit: str | None, steps: Sequence[str]) -> Entry:
    twin = match.at(before) if before else Match(match.game, match.seed, manual=True)
    twin.manual = True
    if edit is not None:
        twin.edit(edit)
    elif before and not steps:
        raise Error("an entry is empty")
    return Entry(before, twin.history.replay(steps))
