"""Each command from a cold start, each call that does not step through a game, and a move in `serve` and `play`.

    python tests/benchmarks/commands.py [starts] [calls] [moves] [--only WORD]

Times are CPU time. A start is a whole process, with an empty cache and then with a full one. A command with bots
finds their kernels compiled, as those serve every game. A call keeps its best of three rounds. `--only` keeps the rows
that have a word.
"""

import argparse
import asyncio
import compileall
import contextlib
import io
import json
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import rulewright
from rulewright.session import files

SMALL, LARGE = "connect_four", "amyitis"
BY_GAME = {
    SMALL: {"variant": "--set columns=8", "vary": "columns=6..8"},
    LARGE: {"variant": "amyitis_box_rules", "vary": "level_1.points=0..2"},
}
EXPERIMENT = "--games 200 --seed 1 --jobs 1"
COMMANDS = {
    "--help": "--help",
    "games": "games",
    "new --from": "new mine --from {game}",
    "fmt --check": "fmt --check {file}",
    "graph": "graph {game}",
    "schema": "schema {game}",
    "rulebook": "rulebook {game}",
    "print": "print {game} -o prototype.html",
    "replay": "replay {save}",
    "play": "play {game}",
    "play --bots greedy": "play {game} --bots greedy --seed 1",
    "serve": "serve {game} --port 0 --new",
    "lsp": "lsp",
    "check": "check {game}",
    "simulate": "simulate {game} " + EXPERIMENT,
    "simulate --bots greedy": "simulate {game} --bots greedy " + EXPERIMENT,
    "compare": "compare {game} {variant} --bots greedy " + EXPERIMENT,
    "balance": "balance {game} --bots greedy " + EXPERIMENT,
    "tune": "tune {game} --vary {vary} --goal 'decisions = 30' --bots greedy --games 50 --seed 1 --jobs 1",
}
PEERS = {
    "`python -c pass`": "pass",
    "OpenSpiel, 200 random games": f"import pyspiel; game = pyspiel.load_game('{SMALL}'); "
    "pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(200, 1), 2, 1, 100, False, 1, False)"
    ".mcts_search(game.new_initial_state())",
}
ENDLESS = """game "Endless" for 2 players
state die: 0..6
phase main:
    repeat:
        for me in Player:
            ask me:
                action roll: die = random(1..6)
                action rest
"""


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def played(game, moves=10_000):
    match, random = game.start(seed=1), Random(1)
    while not match.over and match.latest.number < moves:
        match.play(random.choice(match.moves()))
    return match


def file_of(name):
    return Path(files.open_game(name).name).absolute()


# Starts


def until_diagnostics(process, file):
    document = {"uri": file.as_uri(), "languageId": "rules", "version": 1, "text": file.read_text(encoding="utf-8")}
    for message in (
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
    ):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    process.stdin.flush()
    heard = b""
    while b"publishDiagnostics" not in heard and (more := process.stdout.read1()):
        heard += more


def start(arguments, cache, file=None):
    """The seconds of a process. A server is stopped once it has given its first link, or its first diagnostics."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        environment = os.environ | {"RULEWRIGHT_CACHE_DIR": cache, "RULEWRIGHT_STATE_DIR": folder}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, **pipes) as process:
            if "serve" in arguments:
                process.stdout.readline()
                process.send_signal(signal.SIGTERM)
            elif "lsp" in arguments:
                until_diagnostics(process, file)
            process.stdin.close()
            process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGTERM), (arguments, errors.read().decode())
    return usage.ru_utime + usage.ru_stime


def cold_and_warm(arguments, file=None, cached=None):
    with tempfile.TemporaryDirectory() as cache:
        if cached:
            shutil.copytree(cached, cache, dirs_exist_ok=True)
        return [f"{start(arguments, cache, file):.2f}" for _ in range(2)]


def starts(folder, wanted):
    table("Command", *(f"`{game}`, {cache}" for game in BY_GAME for cache in ("empty cache", "full")))
    for name, code in PEERS.items():
        row(name, *cold_and_warm(["-c", code]), "", "")
    compileall.compile_dir(Path(rulewright.__file__).parent, quiet=1)  # As installing does.
    kernels, first_bot = str(folder / "kernels"), ["-m", "rulewright", "play", "tic_tac_toe", "--bots", "greedy"]
    row("The first bot of any game", *(f"{start(first_bot, kernels):.2f}" for _ in range(2)), "", "")
    for game in BY_GAME:
        played(rulewright.load(game)).save(folder / f"{game}.json")
    for name in filter(wanted, COMMANDS):
        cells = []
        for game, words in BY_GAME.items():
            paths = {"file": shlex.quote(str(file_of(game))), "save": shlex.quote(str(folder / f"{game}.json"))}
            line = COMMANDS[name].format(game=game, **paths, **words)
            cells += cold_and_warm(
                ["-m", "rulewright", *shlex.split(line)], file_of(game), "--bots" in line and kernels
            )
        row(f"`{name}`", *cells)


# Calls


def milliseconds(call, seconds=0.05):
    call()
    best = float("inf")
    for _ in range(3):
        begun, count = time.process_time(), 0
        while (taken := time.process_time() - begun) < seconds or not count:
            call()
            count += 1
        best = min(best, taken / count)
    return f"{1000 * best:,.{1 if best > 1e-3 else 3}f}"


def our_calls(name, folder):
    from rulewright import bots, syntax
    from rulewright.lsp import navigation
    from rulewright.lsp.completion import completions
    from rulewright.lsp.cursor import cursor_at
    from rulewright.lsp.workspace import Workspace

    game, save, source = rulewright.load(name), folder / f"{name}.json", files.open_game(str(file_of(name)))
    whole = played(game)
    halfway = played(game, whole.latest.number // 2)
    whole.save(save)
    edits = iter(range(10**6))

    def after_an_edit():
        edited = syntax.normalise(f"{source.text}# {next(edits)}\n", source.name)
        return Workspace({source.name: edited}).problems(source.name)

    *_, member = re.finditer(r"^ {8,}\w+\.", source.text, re.M)
    workspace, cursor = Workspace({source.name: source}), cursor_at(source, member.end())
    return {
        "`load`": lambda: rulewright.load(name),
        "`start`": lambda: game.start(seed=1),
        "`state`": halfway.state,
        "`view`": lambda: halfway.view("p1"),
        "`value`": lambda: halfway.value("count(Player)"),
        "`why_not`": lambda: halfway.why_not("fly"),
        "`state_schema`": game.state_schema,
        "`save`, of a whole game": lambda: whole.save(save),
        "`resume`, of a whole game": lambda: rulewright.resume(save),
        "`bots.choose`, `random`": lambda: bots.choose(halfway, "random"),
        "`bots.choose`, `greedy`": lambda: bots.choose(halfway, "greedy"),
        "`bots.choose`, `mcts:1000`": lambda: bots.choose(halfway, "mcts:1000"),
        "`lsp`, problems after an edit": after_an_edit,
        "`lsp`, completion": lambda: list(completions(workspace, cursor)),
        "`lsp`, hover": lambda: navigation.symbol_at(workspace.unit(source.name), cursor),
    }


def open_spiel_calls(folder):
    import pyspiel

    game, save = pyspiel.load_game(SMALL), folder / "state.txt"
    steps = [int(step.split()[1]) - 1 for step in played(rulewright.load(SMALL)).steps]
    whole, halfway = game.new_initial_state(), game.new_initial_state()
    for state, actions in ((whole, steps), (halfway, steps[: len(steps) // 2])):
        for action in actions:
            state.apply_action(action)
    save.write_text(pyspiel.serialize_game_and_state(game, whole))
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 1), 2, 1000, 100, True, 1, False)
    at_random = pyspiel.make_uniform_random_bot(halfway.current_player(), 1)
    return {
        "`load`": lambda: pyspiel.load_game(SMALL),
        "`start`": game.new_initial_state,
        "`state`": halfway.to_string,
        "`view`": lambda: halfway.observation_string(0),
        "`save`, of a whole game": lambda: save.write_text(pyspiel.serialize_game_and_state(game, whole)),
        "`resume`, of a whole game": lambda: pyspiel.deserialize_game_and_state(save.read_text()),
        "`bots.choose`, `random`": lambda: at_random.step(halfway),
        "`bots.choose`, `mcts:1000`": lambda: bot.step(halfway),
    }


def calls(folder, wanted):
    table("Call", f"`{SMALL}`", "OpenSpiel's", f"`{LARGE}`")
    columns = our_calls(SMALL, folder), open_spiel_calls(folder), our_calls(LARGE, folder)
    for name in filter(wanted, columns[0]):
        row(name, *(milliseconds(column[name]) if name in column else "" for column in columns))


# Moves


def served(match, origin, folder, stack):
    """A session, and what follows each of its moves: here, all that the server does for the host's page."""
    from rulewright.web.room import Room
    from rulewright.web.store import Store
    from rulewright.web.table import HostedTable
    from rulewright.web.visitors import Visitor

    store, runner = (
        stack.enter_context(contextlib.closing(Store(folder, "table", 0))),
        stack.enter_context(asyncio.Runner()),
    )
    hosted = HostedTable(match, ["human"] * match.game.players, origin, store, print)
    views = Room(hosted).views(Visitor(hosted, "host"), 30)
    return hosted, lambda: json.dumps(runner.get_loop().run_until_complete(anext(views)))


def at_a_terminal(match, origin, folder, stack):
    from rulewright.repl import output
    from rulewright.repl.session import TerminalSession
    from rulewright.repl.terminal import Terminal

    stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
    session = TerminalSession(Terminal(), match, ["human"] * match.game.players, origin)
    return session, lambda: (session.keep(), output.situation(session))


def a_move(front_end, name, earlier, folder):
    from rulewright.session.reloading import Origin

    with contextlib.ExitStack() as stack:
        session, show = front_end(played(rulewright.load(name), earlier), Origin(name), folder, stack)
        times = []
        for _ in range(21):
            begun = time.process_time()
            session.play(session.match.moves()[0])
            show()
            times.append(time.process_time() - begun)
        return f"{1000 * statistics.median(times):.1f}"


def moves(folder, wanted):
    (endless := folder / "endless.rules").write_text(ENDLESS)
    table("A move in", "A small game, after 200 moves", "After 20,000", f"`{LARGE}`, after 100")
    for name, front_end in {"`serve`": served, "`play`": at_a_terminal}.items():
        if wanted(name):
            cases = (str(endless), 200), (str(endless), 20_000), (LARGE, 100)
            row(name, *(a_move(front_end, game, earlier, folder) for game, earlier in cases))


def main():
    parts = {each.__name__: each for each in (starts, calls, moves)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RULEWRIGHT_STATE_DIR"] = folder
        for part in options.parts:
            parts[part](Path(folder), lambda name: options.only in name)


if __name__ == "__main__":
    main()
