"""Saved games. A save is a record: opening one compiles the rules in it, and plays its history again."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

from rulewright import resources
from rulewright.diagnostics import Error, SaveError
from rulewright.graph.values import Json
from rulewright.interpreter import views
from rulewright.session import save_format
from rulewright.session.files import Location
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match
from rulewright.session.migration import migrated, migrated_fields
from rulewright.session.recipe import Recipe

BUNDLED = "<bundled>/"
"""Starts the name that a bundled file has in a save."""


class Save(NamedTuple):
    """A save's match, and the `notes` that a front end kept beside it, such as who sits where."""

    match: Match
    notes: dict[str, Json]


def resume(path: Location) -> Match:
    """The match that `match.save` wrote. Raises `SaveError` if the file is missing, damaged, edited or too new."""
    return read(path).match


def read(path: Location) -> Save:
    return loads(save_format.read(Path(path)), str(path))


def write(match: Match, path: Location, notes: Mapping[str, Json] | None = None) -> None:
    save_format.write(Path(path), dumps(match, notes))


def dumps(match: Match, notes: Mapping[str, Json] | None = None) -> str:
    return save_format.seal(content(match, notes))


def content(match: Match, notes: Mapping[str, Json] | None = None) -> dict[str, Json]:
    recipe = match.game.recipe
    names = _portable_names(recipe.texts)
    return {
        "title": match.game.title,
        "players": match.game.players,
        "settings": [{"name": name, "value": value} for name, value in recipe.settings],
        "seed": match.seed,
        "chance": "manual" if match.manual else "auto",
        "history": list(map(entry_json, match.entries)),
        "asked": match.asked,
        "fields": views.fields_json(match.game.machine, match.position),
        "game": names[recipe.game],
        "variants": [names[name] for name in recipe.variants],
        "links": [{"from": names[name], "says": says, "to": names[to]} for name, says, to in recipe.links],
        "files": {names[name]: text for name, text in recipe.texts.items()},
        "notes": dict(notes or {}),
    }


def entry_json(entry: Entry) -> dict[str, Json]:
    return ({} if entry.edit is None else {"edit": entry.edit}) | {"steps": entry.steps}


def loads(data: str | bytes, name: str = "this file") -> Save:
    save = save_format.unseal(data, name)
    save_format.validate(save, name)
    if not {save["game"], *save["variants"]} <= save["files"].keys():
        raise save_format.refusal(f"{name} is damaged: some of its rules are missing")
    entries = [(entry.get("edit"), entry["steps"]) for entry in save["history"]]
    fields = migrated_fields(save["fields"]) if save["version"] == 1 else save["fields"]
    try:
        match = Match.from_entries(Game(recipe_of(save)), save["seed"], save["chance"] == "manual", entries)
    except Error as error:
        raise SaveError(f"the game in {name} cannot be played again:\n{error}") from None
    if (match.asked, views.fields_json(match.game.machine, match.position)) != (save["asked"], fields):
        raise save_format.refusal(f"{name} is damaged: its moves do not lead to the position that it holds")
    return Save(match, save["notes"])


def recipe_of(save: Mapping[str, Json]) -> Recipe:
    recipe = Recipe(
        save["game"],
        tuple(save["variants"]),
        save["files"],
        tuple((link["from"], link["says"], link["to"]) for link in save["links"]),
        save["players"],
        tuple((setting["name"], setting["value"]) for setting in save["settings"]),
        is_saved=True,
    )
    return migrated(recipe, is_earliest="spreadsheets" not in save) if save["version"] == 1 else recipe


def _portable_names(names: Iterable[str]) -> dict[str, str]:
    """Names for a game's files that tell nothing of the folders on this machine."""
    portable: dict[str, str] = {}
    bundled = resources.GAMES.resolve()
    for name in names:
        if Path(name).absolute().is_relative_to(bundled):
            short = BUNDLED + PurePath(name).name
        else:
            short = PurePath(name).name if PurePath(name).is_absolute() else name
        while short in portable.values():
            short = f"other/{short}"
        portable[name] = short
    return portable
