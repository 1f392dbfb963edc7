"""No state of the cache does harm."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rulewright.native import cache
from rulewright.runtime.simulator import simulator
from support import game_of

COIN = """
    each Player has points: count
    rank p by p.points
    phase main:
        p1.points = random(1..{sides})
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path))
    return tmp_path / "native"


def compiles(sides=2, before=""):
    """Whether the game had to be compiled. It must play as it should either way."""
    said = []
    game = simulator(game_of(before + COIN.format(sides=sides)).graph, notify=said.append)
    assert game.engine == "native"
    assert set(game.games(np.arange(99)).scores[:, 0]) == set(range(1, sides + 1))
    return said == ["Compiling Test to native code."]


def test_a_game_is_compiled_once_for_each_meaning(folder):
    assert compiles()
    assert not compiles()
    assert not compiles(before="    ## The points.")
    assert compiles(sides=3)
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-500] + bytes([data[-500] ^ 1]) + data[-499:]],
    ids=["emptied", "cut short", "one bit changed"],
)
def test_a_damaged_entry_is_replaced(folder, damage):
    compiles()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert compiles()
    assert not compiles()


def test_another_games_entry_is_not_taken(folder):
    compiles(sides=2), compiles(sides=3)
    first, second = folder.iterdir()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    assert compiles(sides=2) and compiles(sides=3)


def test_entries_of_an_older_compiler_are_stale(folder, monkeypatch):
    compiles()
    monkeypatch.setattr("rulewright.resources.source_digest", lambda *patterns: b"newer")
    assert compiles()


def test_a_cache_that_cannot_be_written(folder):
    folder.write_text("a file where the folder should be")
    assert compiles() and compiles()


def test_readers_and_writers_at_once_see_whole_entries(folder):
    entry = cache.Compiled(bytes(200_000), 1, 2)

    def use(_):
        cache.write("key", entry)
        return cache.read("key")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(use, range(40))) == {entry}
    assert [path.name for path in folder.iterdir()] == ["key.compiled"]


def test_the_least_recently_used_entries_go(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_ENTRIES", 2)
    folder.mkdir()
    (folder / "notes.txt").write_text("not ours to delete")
    for age, key in enumerate("abc"):
        cache.write(key, cache.Compiled(b"", 0, 0))
        os.utime(folder / f"{key}.compiled", (age, age))
        cache.read("a")
    assert {path.stem for path in folder.iterdir()} == {"a", "c", "notes"}
