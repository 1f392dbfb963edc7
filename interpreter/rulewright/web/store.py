"""A table's folder, which only its user can read: the game as an ordinary save, links, seats and earlier games."""

import hashlib
import json
import operator
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from attrs import Factory, asdict, define
from filelock import FileLock, Timeout

from rulewright import storage
from rulewright.diagnostics import Error, SaveError
from rulewright.graph.values import Json
from rulewright.session import saves
from rulewright.session.match import Match
from rulewright.session.save_file import SaveFile
from rulewright.session.session import HUMAN, trusted_seat
from rulewright.web.archive import Archive

_KEY_BYTES = 16
_KEY = re.compile("[0-9a-f]{32}")
_EARLIER = re.compile(r"earlier\.([0-9]+)\.json")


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


@define
class Seating:
    """Who sits in a table's seats, whichever game is on it, and what `--bots` last `named`, if that is known."""

    seats: list[str] = Factory(list)
    named: list[str] | None = None

    def resume(self, named: list[str] | None) -> None:
        """Takes in a command's `--bots`, which has one name for all seats or one for each.

        A name counts only where it is not what it was last time, so that what was changed in the page stays. Where
        last time is not known, people keep their seats.
        """
        for at, seat in enumerate(self.seats):
            now, before = (_name_at(names or [], at) for names in (named, self.named))
            is_new = now != before and (self.named is not None or seat != HUMAN)
            self.seats[at] = now if now and (is_new or now == seat) else trusted_seat(seat)
        self.named = named or self.named or []


def _name_at(names: list[str], at: int) -> str | None:
    return names[0] if len(names) == 1 else names[at] if at < len(names) else None


class Store:
    """A table's files. The same `identity` leads to the same folder, which one server holds at a time."""

    def __init__(self, tables: Path, name: str, identity: object) -> None:
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        self.folder = tables / f"{name}.{digest}"
        self.game = self.folder / "game.json"
        self._links, self._seating = self.folder / "links.json", self.folder / "seats.json"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        self.links, self.seating = self._read_links(), self._read_seating()
        self._file = SaveFile()
        self._on_disk: dict[Path, bytes] = {}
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
        """Keeps the game, and the links and seats if they have changed."""
        self._file.write(match, self.game, notes)
        for path, content in ((self._links, asdict(self.links)), (self._seating, asdict(self.seating))):
            if (data := json.dumps(content).encode()) != self._on_disk.get(path):
                storage.replace_file(path, data, 0o600)
                self._on_disk[path] = data

    def append(self, match: Match, record: Mapping[str, Json]) -> bool:
        return self._file.append(match, record)

    def put_aside(self) -> Path | None:
        if not self.game.exists():
            return None
        return self.game.rename(self.folder / f"earlier.{max(self._earlier(), default=0) + 1}.json")

    def archive(self) -> Archive:
        """The games that were put aside."""
        return Archive([path for _, path in sorted(self._earlier().items(), reverse=True)])

    def _earlier(self) -> dict[int, Path]:
        return {int(name[1]): path for path in self.folder.glob("*") if (name := _EARLIER.fullmatch(path.name))}

    def _read_seating(self) -> Seating:
        try:
            seating = Seating(**json.loads(self._seating.read_bytes()))
            names = seating.seats + ([] if seating.named is None else seating.named)
            return seating if isinstance(names, list) and all(isinstance(name, str) for name in names) else Seating()
        except (OSError, ValueError, TypeError, RecursionError):
            return Seating()

    def _read_links(self) -> Links:
        """The links on disk if they are sound, and else new ones."""
        try:
            links = Links(**json.loads(self._links.read_bytes()))
            sound = all(map(_KEY.fullmatch, links.keys.values())) and set(links.away) <= set(links.keys)
            return links if sound and (links.port is None or 0 < operator.index(links.port) < 2**16) else Links()
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            return Links()
