"""A save as a file: its version, checksum and journal, and writing it so that nothing is ever lost."""

import errno
import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rulewright import resources, storage
from rulewright.diagnostics import SaveError, printable
from rulewright.graph.values import Json

FORMAT = "rulewright save"
VERSION = 2
MAX_BYTES = 256 * 2**20
_LINE_START = '{"after": "'


def refusal(message: str) -> SaveError:
    return SaveError(printable(message))


def versioned(content: dict[str, Json]) -> dict[str, Json]:
    return {"format": FORMAT, "version": VERSION, **content}


def seal(content: dict[str, Json]) -> str:
    """The text of a save, with a line for each member, and for each entry of its history."""
    save = versioned(content)
    save["checksum"] = checksum(save)
    texts = {key: json.dumps(value) for key, value in save.items() if key != "history"}
    texts["history"] = "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in save["history"]) + "\n ]"
    return "{\n" + ",\n".join(f' "{key}": {texts[key]}' for key in save) + "\n}\n"


def checksum(save: dict[str, Json]) -> str:
    """The digest of the data and not of its layout, so that other line ends, encoding or indentation are no edit."""
    content = {key: value for key, value in save.items() if key != "checksum"}
    return "sha256:" + hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def unseal(data: str | bytes, name: str) -> dict[str, Json]:
    """The data of a save that this version can read, and that is as it was written. Any journal is taken into it."""
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "surrogatepass")
        text = text.removeprefix("\ufeff")
        save, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
        expected = checksum(save) if isinstance(save, dict) else None
    except (ValueError, RecursionError) as error:
        start = data[:200] if isinstance(data, str) else data[:200].decode(errors="replace")
        if FORMAT not in start:
            raise refusal(f"{name} is not a saved game{'' if data else ': it is empty'}") from None
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise refusal(f"{name} is damaged: it is cut short or is not JSON{where}") from None
    if not isinstance(save, dict) or save.get("format") != FORMAT:
        raise refusal(f"{name} is not a saved game")
    version = save.get("version")
    if isinstance(version, int) and version > VERSION:
        raise refusal(
            f"{name} is from a newer rulewright: its format is version {version}, and this one reads up to {VERSION}. "
            "Upgrade to open it"
        )
    if save.get("checksum") != expected:
        raise refusal(f"{name} has been edited or damaged since it was saved: its checksum does not match")
    lines = [line for line in text[end:].split("\n") if line.strip()]
    for number, line in enumerate(lines, 1):
        try:
            _take_in(save, json.loads(line))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            # A crash can leave the last line cut short, or with a hole. Its move was never reported as kept.
            is_cut = _LINE_START.startswith(line[: len(_LINE_START)]) and text.endswith(line)
            if not (number == len(lines) and isinstance(error, json.JSONDecodeError) and (is_cut or "\0" in line)):
                raise refusal(
                    f"{name} has been edited or damaged since it was saved: at line {number} of its journal"
                ) from None
    return save


def _take_in(save: dict[str, Json], line: Json) -> None:
    """Brings a save up to date with the next line of its journal."""
    if line["after"] != save["checksum"] or line["checksum"] != checksum(line):
        raise ValueError
    record, changed = save["notes"]["record"], line["record"]
    save["history"] += line["history"]
    save["fields"] |= line["fields"]
    save["asked"], save["checksum"], record["early"] = line["asked"], line["checksum"], changed["early"]
    record["order"] += changed["order"]
    del record["redo"][changed["redo"] :]


def validate(save: Json, name: str) -> None:
    if error := next(_validator().iter_errors(save), None):
        raise refusal(f"{name} is damaged: at {error.json_path}, {error.message[:200]}")


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads((resources.SCHEMAS / "save.schema.json").read_bytes()))


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise refusal(f"cannot read {path}: {_cause(error)}") from None
    if len(data) > MAX_BYTES:
        raise refusal(f"{path} is not a saved game: it is larger than {MAX_BYTES:,} bytes")
    return data


def write(path: Path, text: str) -> None:
    """Writes a save atomically, and only over another sound save."""
    if len(text) > MAX_BYTES:
        raise refusal(f"this game is too long to save: it would take more than {MAX_BYTES:,} bytes")
    try:
        target = path.resolve()
        if target.exists():
            _check_replaceable(path)
        storage.replace_file(target, text.encode())
    except (OSError, ValueError, RuntimeError) as error:
        raise refusal(f"cannot write {path}: {_cause(error)}") from None


def append(path: Path, after: str, addition: dict[str, Json]) -> str | None:
    """Adds a line to the journal of a save whose last checksum is given. Gives the line's, or None if that fails."""
    line: dict[str, Json] = {"after": after, **addition}
    line["checksum"] = sealed = checksum(line)
    data = f"{json.dumps(line)}\n".encode()
    with suppress(OSError), path.open("r+b") as file:
        if file.seek(0, os.SEEK_END) + len(data) <= MAX_BYTES:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            return sealed
    return None


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        raise refusal(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a plain file'}")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    try:
        if data := read(path):
            unseal(data, str(path))
    except SaveError as error:
        raise SaveError(f"{error}. It is left as it is; save under another name") from None


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
