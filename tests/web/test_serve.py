"""The command: where it listens, and what outlives it."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as cli

pytest.importorskip("starlette")
pytest.importorskip("uvicorn")


@pytest.fixture
def run(monkeypatch, state):
    """The command, up to where it would start to answer."""
    monkeypatch.setattr("rulewright.web.server.Server.run", lambda server, sockets: None)
    return lambda *words: CliRunner().invoke(cli, ["serve", *map(str, words)], catch_exceptions=False)


def keys(result):
    return {line.split()[1].rpartition("/")[2] for line in result.stdout.splitlines()}


@pytest.mark.skipif(os.name != "posix", reason="sends signals, and reads permissions")
def test_a_game_and_its_links_outlive_the_server(duel, state, link):
    @contextmanager
    def serving(*words):
        command = [sys.executable, "-m", "rulewright", "serve", str(duel), *words]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process, dict(process.stdout.readline().split()[:2] for _ in range(4))
            finally:
                process.kill()

    with serving("--port", "0") as (_, urls):
        assert list(urls) == ["host", "p1", "p2", "onlooker"] and urls["p1"].startswith("http://127.0.0.1:")
        p1 = link(urls["p1"])
        assert p1.act("move", move="play " + p1.view()["scene"]["offers"][0]["moves"][0][0])[0] == 200
        before = p1.view()
        second = CliRunner().invoke(cli, ["serve", str(duel), "--port", "0"])
        assert second.exit_code == 1 and "being served already" in second.stderr
    duel.write_text("no longer a game")
    with serving() as (process, again):
        assert again == urls
        assert link(urls["host"]).view()["plays"] == ["p2"]
        assert link(urls["host"]).view(lambda view: view["revision"])["revision"]["mistakes"]
        views = p1.views()
        after = next(views)
        assert (after["scene"], after["log"]) == (before["scene"], before["log"])
        process.send_signal(signal.SIGINT)
        told = process.communicate(timeout=60)[1]
        assert process.returncode == 0 and told.splitlines()[2:] == [
            "The game is kept. The same command goes on with it."
        ]
    (folder,) = (state / "tables").iterdir()
    assert (folder.stat().st_mode & 0o777, (folder / "links.json").stat().st_mode & 0o777) == (0o700, 0o600)
    assert rulewright.resume(folder / "game.json").asked == "p2"


def test_a_damaged_game_is_reported_and_new_puts_it_aside(run, duel, state):
    first = run(duel, "--port", 0)
    (game,) = state.glob("tables/*/game.json")
    game.write_text(damaged := game.read_text()[:300])
    refused = run(duel, "--port", 0)
    assert refused.exit_code == 1 and "damaged" in refused.stderr and "--new" in refused.stderr
    fresh = run(duel, "--port", 0, "--new")
    assert fresh.exit_code == 0 and len(keys(fresh) | keys(first)) == 8
    assert game.with_name("earlier.1.json").read_text() == damaged


@pytest.mark.parametrize("text", ["", "[]", '{"keys": {"host": "a"}}', '{"keys": 1}', '{"port": "x"}', '{"away": 3}'])
def test_damaged_links_are_made_again(run, duel, state, text):
    run(duel, "--port", 0)
    next(state.glob("tables/*/links.json")).write_text(text)
    assert [len(key) for key in keys(run(duel, "--port", 0))] == [32] * 4


@pytest.mark.parametrize(
    "text", ["", "[]", '{"seats": "ab"}', '{"seats": [1, 2]}', '{"named": 3}', '{"seats": ["x.py:B"]}']
)
def test_damaged_seats_are_taken_from_the_game(run, duel, state, text):
    run(duel, "--port", 0, "--bots", "human,random")
    (seats := next(state.glob("tables/*/seats.json"))).write_text(text)
    assert run(duel, "--port", 0).exit_code == 0
    assert json.loads(seats.read_text())["seats"] == ["human", "random"]


def test_a_taken_port(run, duel):
    first = run(duel, "--port", 0)
    port = int(first.stdout.split(":")[2].partition("/")[0])
    with socket.create_server(("127.0.0.1", port)):
        named, remembered = run(duel, "--port", port), run(duel)
    assert named.exit_code == 1 and f"cannot listen on 127.0.0.1, port {port}" in named.stderr
    assert f"port {port} is taken" in remembered.stderr and keys(remembered) == keys(first)


def test_links_begin_with_the_url_that_is_given(run, duel):
    assert " https://games.example/t/" in run(duel, "--port", 0, "--url", "https://Games.example:443/").stdout


@pytest.mark.parametrize("words", [["--url", "games.example/x"], ["--host", ""], ["--bots", "mtcs"], ["--players", 9]])
def test_wrong_calls(run, duel, words):
    assert run(duel, "--port", 0, *words).exit_code == 2
