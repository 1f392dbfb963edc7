"""A table's games, past and present, each once however many saves its folder has of it."""

import hashlib
import json
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from attrs import frozen

from rulewright.diagnostics import SaveError
from rulewright.graph.values import Json
from rulewright.session import files, save_format, saves
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe
from rulewright.session.record import Record, implied_id


@frozen
class Summary:
    """What a list of games says of one save. `rules` is a digest, and `winners` is None until the game is over.

    Each of the `notes` is its step, its author and its text.
    """

    id: str
    rules: str
    title: str
    settings: list[str]
    started: str
    seats: list[str]
    history: list[Json]
    winners: list[str] | None
    notes: set[tuple[int, str, str]]
    undone_lines: int
    path: Path

    @classmethod
    def of_match(cls, match: Match, record: Record, seats: list[str], path: Path) -> "Summary":
        return cls(
            record.id,
            rules_digest(match.game.recipe),
            match.game.title,
            [f"{name}={value}" for name, value in match.game.recipe.settings],
            record.started or _modified(path),
            seats,
            list(map(saves.entry_json, match.entries)),
            match.winners if match.over else None,
            {(note.entry.number, note.author, note.text) for note in record.notes},
            len(record.lines(match)) - 1,
            path,
        )


def rules_digest(recipe: Recipe) -> str:
    """The same for the same texts, player count and settings, whatever the files are called."""
    content = [sorted(recipe.texts.values()), recipe.players, sorted(recipe.settings)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:8]


class Archive:
    """Some `saves`, the latest first; those in which anything was `played`; and the names of the `damaged`."""

    def __init__(self, paths: list[Path]) -> None:
        found = {path: _summary(path, files.stamp(path)) for path in paths}
        self.saves = list(filter(None, found.values()))
        self.played = [each for each in self.saves if each.history[1:] or each.notes or each.undone_lines]
        self.damaged = [path.name for path, summary in found.items() if not summary]

    def versions(self, id: str, rules: str) -> list[Summary]:
        """The saves of one game under one set of rules, led by the one that stands for it.

        That is the latest, unless it only stops short on the way to another's result.
        """
        found = [each for each in self.saves if (each.id, each.rules) == (id, rules)]
        way = found[0].history if found else []
        return sorted(found, key=lambda each: each.winners is None or each.history[: len(way)] != way)


def merged(match: Match, record: Record, paths: list[Path]) -> Record:
    """A copy of a record, with all that other saves of the game hold."""
    whole = record.copy()
    for path in paths:
        whole.merge(match, opened(path, files.stamp(path)))
    return whole


@lru_cache(maxsize=16)
def opened(path: Path, stamp: object) -> saves.Save:
    """A save, remembered until its file changes, as opening one compiles its rules."""
    return saves.loads(save_format.read(path), path.name)


@lru_cache(maxsize=4096)
def _summary(path: Path, stamp: object) -> Summary | None:
    try:
        data = save_format.unseal(save_format.read(path), path.name)
        save_format.validate(data, path.name)
        record, seats = data["notes"].get("record"), data["notes"].get("seats")
        winners = None if data["asked"] else record["winners"] if record else opened(path, stamp).match.winners
    except SaveError:
        return None
    recipe = saves.recipe_of(data)
    return Summary(
        record["id"] if record else implied_id(data["seed"], data["history"]),
        rules_digest(recipe),
        data["title"],
        [f"{name}={value}" for name, value in recipe.settings],
        (record and record["started"]) or _modified(path),
        list(map(str, seats)) if isinstance(seats, list) else [],
        data["history"],
        winners,
        {(note["at"]["step"], note["by"], note["text"]) for note in record["notes"]} if record else set(),
        len(record["lines"]) if record else 0,
        path,
    )


def _modified(path: Path) -> str:
    stamp = files.stamp(path)
    return (datetime.fromtimestamp(stamp[1] / 1e9, UTC) if stamp else datetime.now(UTC)).isoformat(timespec="seconds")
