"""A table's folder, which only its user can read: the game as an ordinary save, its links, and the games before it."""

import hashlib
import json
import operator
import re
import secrets
import sqlite3
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from attrs import Factory, asdict, define

from rulewright import storage
from rulewright.diagnostics import Error, SaveError, printable
from rulewright.session import saves
from rulewright.session.match import Match

_KEY_BYTES = 16
_KEY = re.compile("[0-9a-f]{32}")


@define
class Links:
    """`keys` has a secret for each role. `away` are the seats whose people play by their own link."""

    keys: dict[str, str] = Factory(dict)
    away: list[str] = Factory(list)
    port: int | None = None

    def path(self, role: str) -> str:
        return "/t/" + self.keys.setdefault(role, secrets.token_hex(_KEY_BYTES))

    def role_of(self, key: str) -> str | None:
        given = key.encode(errors="replace")
        return next((role for role, known in self.keys.items() if secrets.compare_digest(known.encode(), given)), None)


class Store:
    """The same `identity` leads to the same folder, which one server holds at a time."""

    def __init__(self, tables: Path, name: str, identity: object) -> None:
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        self.folder = tables / f"{name}.{digest}"
        self.game = self.folder / "game.json"
        self._links = self.folder / "links.json"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        # SQLite's lock works on every platform, and ends with the process however that ends.
        try:
            self._lock = sqlite3.connect(self.folder / "lock", timeout=0, check_same_thread=False)
            self._lock.execute("begin exclusive")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Error("this table is being served already; stop that server, or give another --seed") from None
            raise Error(printable(f"cannot use {self.folder / 'lock'}: {error}")) from None

    def close(self) -> None:
        self._lock.close()

    def read_game(self) -> saves.Opened | None:
        try:
            return saves.read(self.game) if self.game.exists() else None
        except SaveError as error:
            raise SaveError(f"{error}\nTo put it aside and start again, add --new.") from None

    def write_game(self, match: Match, seats: Sequence[str]) -> None:
        saves.write(match, self.game, {"seats": list(seats)})

    def put_aside(self) -> Path | None:
        if not self.game.exists():
            return None
        names = (self.folder / f"earlier.{number}.json" for number in count(1))
        return self.game.rename(next(path for path in names if not path.exists()))

    def read_links(self) -> Links:
        """New ones, unless those on disk are sound."""
        try:
            links = Links(**json.loads(self._links.read_bytes()))
            sound = all(map(_KEY.fullmatch, links.keys.values())) and set(links.away) <= set(links.keys)
            return links if sound and (links.port is None or 0 < operator.index(links.port) < 2**16) else Links()
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            return Links()

    def write_links(self, links: Links) -> None:
        storage.replace_file(self._links, json.dumps(asdict(links)).encode(), 0o600)
