"""Each interface that Python steps through a game by, beside its peer.

    python tests/benchmarks/interfaces.py [--seconds S] [match] [bots] [pettingzoo] [openspiel]

All play whole games of uniformly random moves, with the game's code already loaded. PettingZoo's own games need the
package pygame-ce. Times are CPU time. The two sides of a ratio take turns, and each keeps its best of five rounds.
"""

import argparse
import random
import statistics
import time
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import rulewright
from rulewright import bots
from rulewright.adapters import openspiel_game, pettingzoo_env
from rulewright.bots import arena
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import simulator

BOARDS = ("connect_four", "othello", "hex")
GAMES = (*BOARDS, "pig", "hearts", "amyitis")
ROUNDS = 5
choice = random.Random(1).choice


class Blind:
    def choose(self, turn):
        return turn.random.choice(turn.moves)


class Looking:
    def choose(self, turn):
        return turn.view and turn.random.choice(turn.moves)


def rates(seconds, *players):
    """The steps a second of each. A player is a function that plays a game and gives its steps."""

    def rate(play):
        steps, start = 0, time.process_time()
        while (taken := time.process_time() - start) < seconds / ROUNDS:
            steps += play()
        return steps / taken

    for play in players:
        play()
    return [max(column) for column in zip(*(map(rate, players) for _ in range(ROUNDS)), strict=True)]


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n|---|" + "--:|" * (len(headings) - 1))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def on_both_executors(name):
    """A game whose matches are on native code, and one whose matches stay on the interpreter."""
    fast, slow = rulewright.load(name), rulewright.load(name)
    fast.tiers.load()
    slow.tiers.load = lambda compiles: None
    return fast, slow


def through_match(game, also=None, chance="auto", choose=None):
    match, moves = game.start(chance=chance), 0
    while not match.over:
        if also:
            also(match)
        match.play(choose(match) if choose else choice(match.moves()))
        moves += 1
    return moves


def try_in_copy(match):
    match.copy().play(match.moves()[0])


def try_and_undo(match):
    match.play(match.moves()[0])
    match.undo()


def matches(seconds):
    uses = {
        "`moves` and `play`": {},
        "and a move tried in a `copy`": {"also": try_in_copy},
        "and a move tried, with `undo`": {"also": try_and_undo},
        "and `scores`": {"also": lambda match: match.scores},
        "and `value`": {"also": lambda match: match.value("asked == p1")},
        "and `view`": {"also": lambda match: match.view("p1")},
        "and `state`": {"also": lambda match: match.state()},
        "manual chance, with `chances`": {"also": lambda match: match.chances(), "chance": "manual"},
    }
    table("Thousands of moves/s (times the interpreter's)", *(f"`{name}`" for name in GAMES))
    pairs = list(map(on_both_executors, GAMES))
    for use, settings in uses.items():
        row(use, *(cell(seconds, *(partial(through_match, game, **settings) for game in pair)) for pair in pairs))


def cell(seconds, ours, theirs):
    fast, slow = rates(seconds, ours, theirs)
    return f"{fast / 1000:,.0f} ({fast / slow:.0f})"


def simulated(games, bot):
    record = arena.play(games, [bot] * games.graph.players, random.getrandbits(32))
    return sum(map(games.codebook.is_move, record.steps))


def own_bots(seconds):
    table("Thousands of moves/s (times the interpreter's)", *(f"`{name}`" for name in GAMES))
    pairs = list(map(on_both_executors, GAMES))
    simulators = [(simulator(game.graph), simulator(game.graph, "interpreter")) for game, _ in pairs]
    for bot, suffix in ((Blind, ""), (Looking, ", reading its `view`")):
        choose, named = partial(bots.choose, bot=bot()), parse_bot(f"{__file__}:{bot.__name__}")
        players = ([partial(through_match, game, choose=choose) for game in pair] for pair in pairs)
        row(f"own bot in `bots.choose`{suffix}", *(cell(seconds, *pair) for pair in players))
        players = ([partial(simulated, games, named) for games in pair] for pair in simulators)
        row(f"own bot in `simulate`{suffix}", *(cell(seconds, *pair) for pair in players))


def adapted(adapter, name, native=True):
    with nullcontext() if native else patch("rulewright.adapters.setup.native_game", return_value=None):
        made = adapter(rulewright.load(name))
        if adapter is pettingzoo_env:
            made.reset()
    return made


def through_pettingzoo(env):
    env.reset()
    moves = 0
    for _ in env.agent_iter():
        observation, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else int(choice(observation["action_mask"].nonzero()[0])))
        moves += not (terminated or truncated)
    return moves


def through_openspiel(game):
    state, steps = game.new_initial_state(), 0
    while not state.is_terminal():
        if not state.is_chance_node():
            state.observation_tensor()
        state.apply_action(choice(state.legal_actions()))
        steps += 1
    return steps


def beside(seconds, play, adapter, library, peers):
    """Prints a row for each game, and gives the ratios to the library's own games."""
    table("Game", "Ours, steps/s", "On the interpreter", f"{library}'s own", "Ours against its own")
    ratios = {}
    for name, peer in peers.items():
        games = [adapted(adapter, name), adapted(adapter, name, native=False), *filter(None, [peer])]
        ours, *others = rates(seconds, *(partial(play, game) for game in games))
        ratios[name] = ours / others[-1]
        figures = [f"{each:,.0f}" for each in (ours, *others)]
        row(f"`{name}`", *figures, *([f"{ratios[name]:.2f}"] if peer else ["", ""]))
    return ratios


def pettingzoo(seconds):
    from pettingzoo.classic.connect_four import connect_four
    from pettingzoo.classic.tictactoe import tictactoe

    peers = {"tic_tac_toe": tictactoe.env(), "connect_four": connect_four.env(), "amyitis": None}
    beside(seconds, through_pettingzoo, pettingzoo_env, "PettingZoo", peers)


def openspiel(seconds):
    import pyspiel

    peers = {name: pyspiel.load_game(name) for name in (*BOARDS, "leduc_poker")}
    ratios = beside(seconds, through_openspiel, openspiel_game, "OpenSpiel", peers | {"amyitis": None})
    row("Geometric mean of the three boards", "", "", "", f"{statistics.geometric_mean(map(ratios.get, BOARDS)):.2f}")


def main():
    parts = {"match": matches, "bots": own_bots, "pettingzoo": pettingzoo, "openspiel": openspiel}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each side of each ratio")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.seconds)


if __name__ == "__main__":
    main()
