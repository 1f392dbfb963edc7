"""A table's folder, which only its user can read: the game as an ordinary save, its links, and the games before it."""

import hashlib
import json
import operator
import re
import secrets
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from attrs import Factory, asdict, define
from filelock import FileLock, Timeout

from rulewright import storage
from rulewright.diagnostics import Error, SaveError
from rulewright.graph.values import Json
from rulewright.session import saves
from rulewright.session.match import Match

_KEY_BYTES = 16
_KEY = re.compile("[0-9a-f]{32}")


@define
class Links:
    """A table's links. `keys` has a secret for each role. `away` are the seats whose people play by their own link."""

    keys: dict[str, str] = Factory(dict)
    away: list[str] = Factory(list)
    port: int | None = None

    def path(self, role: str) -> str:
        return "/t/" + self.keys.setdefault(role, secrets.token_hex(_KEY_BYTES))

    def role_of(self, key: str) -> str | None:
        given = key.encode(errors="replace")
        return next((role for role, known in self.keys.items() if secrets.compare_digest(known.encode(), given)), None)


class Store:
    """A table's files. The same `identity` leads to the same folder, which one server holds at a time."""

    def __init__(self, tables: Path, name: str, identity: object) -> None:
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        self.folder = tables / f"{name}.{digest}"
        self.game = self.folder / "game.json"
        self._links = self.folder / "links.json"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        self.links = self._read_links()
        self._links_on_disk = b""
        self._lock = FileLock(self.folder / "lock", thread_local=False)  # It ends with the process, however that ends.
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise Error("this table is being served already; stop that server, or give another --seed") from None

    def close(self) -> None:
        self._lock.release()

    def read_game(self) -> saves.Save | None:
        try:
            return saves.read(self.game) if self.game.exists() else None
        except SaveError as error:
            raise SaveError(f"{error}\nTo put it aside and start again, add --new.") from None

    def write(self, match: Match, notes: Mapping[str, Json]) -> None:
        """Keeps the game, and the links if they have changed."""
        saves.write(match, self.game, notes)
        if (links := json.dumps(asdict(self.links)).encode()) != self._links_on_disk:
            storage.replace_file(self._links, links, 0o600)
            self._links_on_disk = links

    def put_aside(self) -> Path | None:
        if not self.game.exists():
            return None
        names = (self.folder / f"earlier.{number}.json" for number in count(1))
        return self.game.rename(next(path for path in names if not path.exists()))

    def _read_links(self) -> Links:
        """The links on disk if they are sound, and else new ones."""
        try:
            links = Links(**json.loads(self._links.read_bytes()))
            sound = all(map(_KEY.fullmatch, links.keys.values())) and set(links.away) <= set(links.keys)
            return links if sound and (links.port is None or 0 < operator.index(links.port) < 2**16) else Links()
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            return Links()
