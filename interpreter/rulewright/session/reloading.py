"""Rules that change during a match: where they are read from, noticing a change, and replaying under new ones."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path

from attrs import evolve, field, frozen

from rulewright.analysis import Rules
from rulewright.diagnostics import Error, IllegalMove
from rulewright.session import files, saves
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match
from rulewright.session.recipe import Recipe, read_recipe


@frozen
class Origin:
    """Where the rules are read from again: GAME and each --with."""

    game: str
    variants: tuple[str, ...] = ()

    @classmethod
    def of_save(cls, save: saves.Save, path: Path) -> Origin:
        names = save.notes.get("rules")
        if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
            names = [name if name in files.bundled() else os.path.normpath(path.parent / name) for name in names]
        else:
            recipe = save.match.game.recipe
            names = [name.removeprefix(saves.BUNDLED) for name in (recipe.game, *recipe.variants)]
        return cls(names[0], tuple(names[1:]))

    def relative_to(self, folder: Path) -> list[str]:
        """Bundled games by name, and other files as seen from a save's folder."""
        return [_relative(name, folder) for name in (self.game, *self.variants)]

    def folders(self) -> list[Path]:
        """The folders of the game and of each variant: as far as they are named, if the files cannot be read."""
        named = [Path(name).parent for name in (self.game, *self.variants)]
        try:
            return folders_of(read_recipe(self.game, self.variants)[1]) or named
        except Error:
            return named

    def has_changed(self, played: Game) -> bool:
        """Whether the files can be read, and are not those of the game being played."""
        try:
            return not _same_texts(read_recipe(self.game, self.variants)[0], played)
        except Error:
            return False

    def reload(self, played: Game) -> Game:
        """The rules as they are on disk now, with the players and settings of the game being played."""
        return self.load(played.players, played.recipe.settings)

    def load(self, players: int | None, settings: tuple[tuple[str, str], ...]) -> Game:
        recipe, rules = read_recipe(self.game, self.variants)
        return Game(evolve(recipe, players=players, settings=settings), rules)


def folders_of(rules: Rules) -> list[Path]:
    return [Path(layer.header.span.source.name).parent for layer in rules.layers]


def _same_texts(recipe: Recipe, played: Game) -> bool:
    return sorted(recipe.texts.values()) == sorted(played.recipe.texts.values())


def _relative(name: str, folder: Path) -> str:
    if not ((path := Path(name).absolute()).is_file() or Path(f"{name}.rules").is_file()):
        return name
    try:
        return "./" + Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.as_posix()


@frozen
class Revision:
    """The rules on disk: a `game` that is ready to play, or the `mistakes` that keep it from being one."""

    game: Game | None
    mistakes: str | None = None
    id: str = field(factory=lambda: secrets.token_hex(4))


class RulesWatcher:
    """Notices when the rules on disk are no longer those that a match is played under."""

    def __init__(self, origin: Origin) -> None:
        self.latest: Revision | None = None
        self._origin = origin
        self._watched = {Path(name) for name in (origin.game, *origin.variants)}
        self._seen: object = None

    @property
    def folders(self) -> set[Path]:
        """Where a change would show. An editor may save a file by putting another in its place."""
        paths = {each for path in self._watched for each in (path, Path(os.path.realpath(path)))}
        return {folder for path in paths for folder in (path, path.parent) if folder.is_dir()}

    def look(self, played: Game) -> bool:
        """Whether `latest` has changed. It reads the files only if they, or the game being played, have."""
        now = (played, {path: files.stamp(path) for path in self._watched})
        if now == self._seen:
            return False
        self._seen, before = now, self.latest
        found = self._read(played)
        if not (before and found and _content(before) == _content(found)):
            self.latest = found
        return self.latest is not before

    def _read(self, played: Game) -> Revision | None:
        try:
            recipe, rules = read_recipe(self._origin.game, self._origin.variants)
            self._watched = {Path(name).absolute() for name in recipe.texts}
            if not rules.problems and _same_texts(recipe, played):
                return None
            return Revision(self._origin.reload(played))
        except Error as error:
            # The cure may be a file that does not exist yet.
            self._watched |= {path.parent for path in self._watched if not path.is_dir()}
            return Revision(None, str(error))


def _content(revision: Revision) -> object:
    return revision.game.recipe if revision.game else revision.mistakes


@frozen
class Replay:
    """A match played again under other rules, as far as it could be.

    `entries` has the new match's last entry after each of the old one's. An `error` stopped it at the next.
    """

    match: Match
    entries: list[Entry]
    error: Error | None


def replay_under(old: Match, game: Game) -> Replay:
    """Plays a match again, keeping each outcome of chance that is still possible. Raises `PlayError` at the start."""
    new, entries, error = Match(game, old.seed, manual=True), list[Entry](), None
    names = renamed(old.game, game)
    for entry in old.entries:
        try:
            new = _followed(new.copy(), entry, names)
        except Error as failure:
            if not entries:
                raise
            error = failure
            break
        entries.append(new.latest)
    new.manual = old.manual
    if not new.manual:
        new.settle()
    return Replay(new, entries, error)


def renamed(old: Game, new: Game) -> dict[str, str]:
    """The new name of each member that has gone, and in whose place in its kind a new one stands."""
    kinds, names = {kind.name: kind.members for kind in old.graph.kinds}, dict[str, str]()
    for kind in (kind for kind in new.graph.kinds if kind.name in kinds and not kind.layout):
        before, after = kinds[kind.name], kind.members
        for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if end - start == new_end - new_start:
                pairs = zip(before[start:end], after[new_start:new_end], strict=True)
                names.update((was, now) for was, now in pairs if was not in after and now not in before)
    return names


def _followed(new: Match, entry: Entry, names: Mapping[str, str]) -> Match:
    def current(step: str) -> str:
        return step if step in new.moves() else re.sub(r"\w+", lambda word: names.get(word[0], word[0]), step)

    begun, outcomes = not entry.number, entry.steps
    if entry.edit is not None:
        new.edit(entry.edit)
        begun = True
    elif entry.mover:
        new.settle()
        if not new.over and new.asked != entry.mover:
            raise IllegalMove(outcomes[0], f"it is now {new.asked} who is asked")
        new.play(current(outcomes.pop(0)))
        begun = True
    for outcome in outcomes:
        if new.position.at_chance:
            play, begun = new.extend if begun else new.play, True
            play(current(outcome) if current(outcome) in new.moves() else new.history.outcome(new.seed))
    if not entry.position.at_chance:
        new.settle()
    return new
