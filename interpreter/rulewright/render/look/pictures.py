"""The pictures, templates and fonts that a game names. Only such files within the game's own folders are ever read."""

from collections.abc import Collection, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from rulewright.session.game import Game, base_of
from rulewright.session.reloading import Origin, folders_of

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
FILE_TYPES = MEDIA_TYPES | {f".{name}": f"font/{name}" for name in ("ttf", "otf", "woff", "woff2")}
"""What a template may use."""

_origin_folders: WeakKeyDictionary[Game, Sequence[Path]] = WeakKeyDictionary()


def locate_pictures(game: Game, origin: Origin) -> None:
    """Has a game's pictures looked for in the origin's folders alone, as a save's file names may lead anywhere."""
    if game not in _origin_folders:
        _origin_folders[game] = origin.folders()


def game_folders(game: Game) -> Sequence[Path]:
    return _origin_folders.get(game) or folders_of(game.rules)


def pictured_base(game: Game) -> Game:
    """The base game, whose files are looked for where the game's own are."""
    base = base_of(game)
    _origin_folders[base] = game_folders(game)[:1]
    return base


def find_picture(game: Game, name: str) -> Path | None:
    return find_file(game, name, MEDIA_TYPES)


def find_file(game: Game, name: str, suffixes: Collection[str], near: Path | None = None) -> Path | None:
    """The file of that name in or under the folder of the latest variant that has it, or else of the game.

    A folder that holds the folder `near` comes before the others.
    """
    folders = [folder.resolve() for folder in reversed(game_folders(game))]
    for folder in sorted(folders, key=lambda folder: not (near and near.resolve().is_relative_to(folder))):
        try:
            path = (folder / name.replace("\\", "/")).resolve()
            if path.is_relative_to(folder) and path.suffix.lower() in suffixes and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            continue
    return None
