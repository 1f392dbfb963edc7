"""Real servers on loopback, a plain HTTP client for each link, and one Chromium for all the tests."""

import http.client
import json
import os
import shutil
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import rulewright
from rulewright.session import files
from rulewright.session.reloading import Origin

PATIENCE = 60

DUEL = """\
## Two cards each. The higher card takes the trick.
game "Duel" for 2 players

kind Card: ant, bee, cat, dog, elk, fox

state deck: set of Card = Card seen by nobody
state trick: list of Card max 2
each Player has
    hand: set of Card seen by self
    tricks: count

rank p by p.tricks

phase main:
    repeat 2:
        for p in Player: p.hand += draw(deck)
    repeat 2:
        for me in Player: follow(me)
        let taker = Player.p1 if trick[1].index > trick[2].index else Player.p2
        taker.tricks += 1
        trick = []

## Each player adds a card to the trick.
phase follow(me: Player):
    ask me:
        action play(card in me.hand):
            me.hand -= card
            trick += card
"""


class Link:
    def __init__(self, url):
        parts = urlsplit(url)
        self.url, self.port, self.path = url, parts.port, parts.path

    def open(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, body, {"connection": "close", **(headers or {})})
        return connection.getresponse()

    def post(self, command, body=None, headers=None, query="", **words):
        headers = {"content-type": "application/json", **(headers or {})}
        body = json.dumps(words) if body is None else body
        with self.open("POST", f"{self.path}/{command}?{query}", body, headers) as response:
            return response.status, response.read().decode()

    def views(self, query=""):
        with self.open("GET", f"{self.path}/events?{query}") as response:
            assert response.status == 200
            deadline = time.monotonic() + PATIENCE
            for line in response:
                assert time.monotonic() < deadline, "only pings came"
                if line.startswith(b"data:"):
                    yield json.loads(line[5:])

    def view(self, until=lambda view: True, query=""):
        for view in self.views(query):
            if until(view):
                return view
        raise AssertionError("the stream ended")

    def act(self, command, query="", **words):
        """On the position as it stands."""
        return self.post(command, query=query, position=self.view()["position"], **words)


@pytest.fixture
def link():
    return Link


@pytest.fixture
def duel(tmp_path):
    path = tmp_path / "duel.rules"
    path.write_text(DUEL)
    return path


@pytest.fixture
def serve(tmp_path):
    """Starts a table whose bots do not pause. It has a `Link` for each role, its `table`, and its `warnings`."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    from rulewright.web.room import Room
    from rulewright.web.server import Server, listen, site_of
    from rulewright.web.store import Store
    from rulewright.web.table import HostedTable

    running = []

    def start(game, seats=None, moves=(), origin=None, **settings):
        match = rulewright.load(game, **settings).start(seed=1)
        for move in moves:
            match.play(move)
        store, warnings = Store(tmp_path / "tables", "table", len(running)), []
        rules = Origin(str(Path(files.open_game(game).name).absolute()))
        table = HostedTable(match, seats or ["human"] * match.game.players, rules, store, warnings.append)
        listener = listen("127.0.0.1", 0, 0)
        room = Room(table, pace=0)
        server = Server(room, site_of(listener, "127.0.0.1", origin)[0])
        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        links = {role: Link(base + path) for role, path in table.paths().items()}
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        running.append((server, thread, store))
        return SimpleNamespace(**links, table=table, warnings=warnings)

    yield start
    for server, thread, store in running:
        server.should_exit = True
        thread.join(PATIENCE)
        store.close()
        assert not thread.is_alive()


@pytest.fixture(scope="package")
def context():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on PATH, and CHROMIUM names none")
    playwright.expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        # The proxy's certificate is one that its test has just made.
        context = browser.new_context(reduced_motion="reduce", ignore_https_errors=True)
        context.set_default_timeout(PATIENCE * 1000)
        yield context
        browser.close()


@pytest.fixture
def visit(context, serve):
    """Opens a link. No page may report an error, break its policy, or ask another server for anything.

    `visit.faults` has what they have reported so far.
    """
    faults = []

    def open_page(link, viewport=None):
        page = context.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        own = (link.url.removesuffix(link.path) + "/", "blob:")
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(link.url)
        page.wait_for_selector("body[data-position]")
        return page

    open_page.faults = faults
    yield open_page
    for page in context.pages:
        page.close()
    assert faults == []


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("RULEWRIGHT_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def command(state, monkeypatch):
    """Runs `rulewright serve` within a `with`. It has a `Link` for each role, its `table`, and its `told`."""
    from click.testing import CliRunner

    from rulewright.cli import rulewright as cli
    from rulewright.web.server import Server

    @contextmanager
    def serving(*words):
        started, done, run = Queue(), Queue(), Server.run

        def intercepted(server, sockets):
            started.put((server, sockets[0].getsockname()[1]))
            run(server, sockets)

        with monkeypatch.context() as patch:
            patch.setattr(Server, "run", intercepted)
            thread = threading.Thread(target=lambda: done.put(CliRunner().invoke(cli, ["serve", *map(str, words)])))
            thread.start()
            server, port = started.get(timeout=PATIENCE)
        table = server._room.table
        links = {role: Link(f"http://127.0.0.1:{port}{path}") for role, path in table.paths().items()}
        served = SimpleNamespace(**links, table=table)
        try:
            yield served
        finally:
            server.should_exit = True
            result = done.get(timeout=PATIENCE)
        assert result.exit_code == 0, result.output
        served.told = result.output

    return serving
