"""A table's games, past and present, each once however many saves its folder has of it."""

import hashlib
import json
from collections import defaultdict
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from attrs import frozen

from rulewright.diagnostics import SaveError
from rulewright.session import files, save_format, saves
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe
from rulewright.session.record import Record, implied_id


@frozen
class Summary:
    """What a list of games says of one save. `rules` is a digest, and `winners` is None until the game is over."""

    id: str
    rules: str
    title: str
    settings: list[str]
    started: str
    seats: list[str]
    steps: int
    winners: list[str] | None
    notes: int
    undone_lines: int
    path: Path | None = None

    @classmethod
    def of_match(cls, match: Match, record: Record, seats: list[str], path: Path | None = None) -> "Summary":
        return cls(
            record.id,
            rules_digest(match.game.recipe),
            match.game.title,
            [f"{name}={value}" for name, value in match.game.recipe.settings],
            record.started or _modified(path),
            seats,
            match.latest.number,
            match.winners if match.over else None,
            len(record.notes),
            len(record.lines(match)) - 1,
            path,
        )


def rules_digest(recipe: Recipe) -> str:
    """The same for the same texts, player count and settings, whatever the files are called."""
    content = [sorted(recipe.texts.values()), recipe.players, sorted(recipe.settings)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:8]


class Archive:
    """The saves in which anything happened, the latest first. One that cannot be read is named in `damaged`."""

    def __init__(self, paths: list[Path]) -> None:
        found = {path: _summary(path, files.stamp(path)) for path in paths}
        self.saves = [each for each in found.values() if each and (each.steps or each.notes or each.undone_lines)]
        self.damaged = [path.name for path, summary in found.items() if not summary]

    def games(self, current: Summary) -> list[list[Summary]]:
        """For each game, its latest save under each set of rules that it was played under."""
        games: dict[str, dict[str, Summary]] = defaultdict(dict)
        for summary in (current, *self.saves):
            games[summary.id].setdefault(summary.rules, summary)
        return [list(versions.values()) for versions in games.values()]

    def paths(self, id: str, rules: str) -> list[Path]:
        return [each.path for each in self.saves if each.path and (each.id, each.rules) == (id, rules)]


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
        len(data["history"]) - 1,
        winners,
        len(record["notes"]) if record else 0,
        len(record["lines"]) if record else 0,
        path,
    )


def _modified(path: Path | None) -> str:
    stamp = path and files.stamp(path)
    return (datetime.fromtimestamp(stamp[1] / 1e9, UTC) if stamp else datetime.now(UTC)).isoformat(timespec="seconds")
