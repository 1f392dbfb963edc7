"""A table's games, past and present, each once however many saves its folder has of it."""

import hashlib
import json
import time
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from attrs import frozen

from rulewright.diagnostics import SaveError
from rulewright.graph.values import Json
from rulewright.session import files, save_format, saves
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe
from rulewright.session.record import Record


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
    def of(cls, title: str, recipe: Recipe, history: list[Json], notes: Json, is_over: bool, path: Path) -> "Summary":
        """From the parts of a save. Its `notes` have a record."""
        record, seats, stamp = notes["record"], notes.get("seats"), files.stamp(path)
        modified = datetime.fromtimestamp(stamp[1] / 1e9 if stamp else time.time(), UTC)
        return cls(
            record["id"],
            rules_digest(recipe),
            title,
            [f"{name}={value}" for name, value in recipe.settings],
            record["started"] or modified.isoformat(timespec="seconds"),
            list(map(str, seats)) if isinstance(seats, list) else [],
            history,
            record["winners"] if is_over else None,
            {(note["at"]["step"], note["by"], note["text"]) for note in record["notes"]},
            len(record["lines"]),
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
        notes = data["notes"]
        if "record" not in notes:
            save = opened(path, stamp)
            notes = notes | {"record": Record.of_save(save).to_json(save.match)}
    except SaveError:
        return None
    return Summary.of(data["title"], saves.recipe_of(data), data["history"], notes, not data["asked"], path)
