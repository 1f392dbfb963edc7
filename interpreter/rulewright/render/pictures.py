"""The pictures that an `image` column names. Only image files within the game's own folders are ever read."""

from pathlib import Path

from rulewright.session.game import Game

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def find_picture(game: Game, name: str) -> Path | None:
    """The file of that name in or under the folder of the latest variant that has it, or else of the game."""
    for layer in reversed(game.rules.layers):
        try:
            folder = Path(layer.header.span.source.name).parent.resolve()
            path = (folder / name.replace("\\", "/")).resolve()
            if path.is_relative_to(folder) and path.suffix.lower() in MEDIA_TYPES and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            continue
    return None
