import io
import os
import sys
import textwrap
import time

import pytest
from click.testing import CliRunner

from rulewright.cli import rulewright as command_line
from rulewright.repl.terminal import Terminal

MARKET = """
## Buy low.
game "Market" for 2..3 players
option price: 1..9 = 2
kind Good: salt, silk, wine
board Stall: grid 2 by 2
board Lane: borders of Stall
each Lane has cart: Player?
state die: 0..6
each Player has
    coins: count = 5
    goods: bag of Good
rank p by p.coins
## Three rounds.
phase main:
    repeat 3:
        for me in Player: turn(me)
## Do one thing.
phase turn(me: Player):
    ask me:
        ## Pay for goods.
        action buy(good: Good, many: 1..2):
            require good != wine else "wine is sold out"
            pay price * many from me.coins else "you are too poor"
            me.goods += {good: many}
        action barter(goods in picks(me.goods, 2)): me.goods -= goods
        action park(lane: Lane):
            require not lane.cart else "{lane} is taken"
            lane.cart = me
        action save: me.coins += 1
        action gamble:
            die = random(1..6)
            ask me:
                action collect: me.coins += die
        action waste: me.coins -= 99
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has a working folder with market.rules in it, and a state folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RULEWRIGHT_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("COLUMNS", "80")
    (tmp_path / "market.rules").write_text(textwrap.dedent(MARKET))
    return tmp_path


@pytest.fixture
def piped():
    def run(arguments, *lines):
        text = "".join(f"{line}\n" for line in lines)
        return CliRunner().invoke(command_line, arguments.split(), input=text, catch_exceptions=False)

    return run


@pytest.fixture
def typed(piped, monkeypatch):
    """Plays as a person would, without the cost of a process. A function among the lines is called in its turn."""

    def run(arguments, *lines):
        waiting, start = list(lines), Terminal.__init__

        def interactive(self):
            start(self)
            self.interactive = True

        def ask(self, prompt, *_):
            while waiting and callable(waiting[0]):
                waiting.pop(0)()
            print(prompt + (waiting[0] if waiting else ""))
            if not waiting:
                raise EOFError
            return waiting.pop(0)

        with monkeypatch.context() as patch:
            patch.setattr(Terminal, "__init__", interactive)
            patch.setattr(Terminal, "ask", ask)
            patch.setattr(Terminal, "clear", lambda self: print("<cleared>"))
            result = piped(arguments)
        assert result.exit_code == 0, result.output
        return result.output

    return run


class Program:
    """The real program, in a pseudo-terminal 80 columns wide."""

    def __init__(self, arguments, rows, environment):
        if os.name != "posix":
            pytest.skip("needs a pseudo-terminal")
        pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")
        own = ("NO_COLOR", "COLORTERM", "LINES", "COLUMNS")
        inherited = {name: value for name, value in os.environ.items() if name not in own}
        self.pexpect, self.screen, self.raw = pexpect, pyte.Screen(80, rows), io.BytesIO()
        self.stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "rulewright", *arguments.split()],
            dimensions=(rows, 80),
            env=inherited | {"TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"} | environment,
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def _read(self):
        try:
            data = self.child.read_nonblocking(65536, timeout=0.1)
        except self.pexpect.TIMEOUT:
            return
        self.raw.write(data)
        self.stream.feed(data)

    def wait(self, prompt, showing=""):
        """Until the cursor stands after the prompt, with a text on the screen."""
        deadline = time.monotonic() + 120
        while not (self.screen.display[self.screen.cursor.y].rstrip().endswith(prompt) and showing in self.text):
            assert time.monotonic() < deadline, self.text
            self._read()
        return self.text

    def enter(self, line, prompt, showing=""):
        self.child.send(line + "\r")
        return self.wait(prompt, showing)

    def finish(self):
        """Gives the exit status."""
        deadline = time.monotonic() + 120
        try:
            while time.monotonic() < deadline:
                self._read()
        except self.pexpect.EOF:
            self.child.wait()
        return self.child.exitstatus


@pytest.fixture
def program():
    started = []

    def start(arguments, rows=40, **environment):
        started.append(Program(arguments, rows, environment))
        return started[-1]

    yield start
    for each in started:
        each.child.close(force=True)
