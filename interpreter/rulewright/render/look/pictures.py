"""The pictures that an `image` column names. Only image files within the game's own folders are ever read."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from rulewright.session.game import Game
from rulewright.session.reloading import Origin, folders_of

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}

_origin_folders: WeakKeyDictionary[Game, Sequence[Path]] = WeakKeyDictionary()


def locate_pictures(game: Game, origin: Origin) -> None:
    """Has a game's pictures looked for in the origin's folders alone, as a save's file names may lead anywhere."""
    if game not in _origin_folders:
        _origin_folders[game] = origin.folders()


def find_picture(game: Game, name: str) -> Path | None:
    """The file of that name in or under the folder of the latest variant that has it, or else of the game."""
    for folder in reversed(_origin_folders.get(game) or folders_of(game.rules)):
        try:
            path = (folder / name.replace("\\", "/")).resolve()
            if path.is_relative_to(folder.resolve()) and path.suffix.lower() in MEDIA_TYPES and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            continue
    return None
