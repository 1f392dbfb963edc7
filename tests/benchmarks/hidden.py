"""Measures the bots at games with hidden hands, beside those of release b604cfd.

    python tests/benchmarks/hidden.py CHECKOUT speed [GAME ...]
    python tests/benchmarks/hidden.py CHECKOUT strength [GAME BOT GAMES]

CHECKOUT is a checkout of that release, whose bots run in a process of their own. Times are processor time.
In a duel the two versions of a bot hold every other seat, and each deal is played from both sides.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean, stdev

import rulewright
from rulewright.bots.seats import Seat

GAMES = Path(__file__).parent / "games"
CARD_GAMES = ["hearts", "eights", "rummy", "fireworks", "fish", "draft", "showdown", "tickets", "island"]
SPEEDS = [("duel", "greedy"), *((name, "mcts:100") for name in CARD_GAMES)]
DUELS = [
    ("leduc_poker", "mcts:100", 600),
    ("goofspiel", "mcts:100", 100),
    ("hearts", "mcts:100", 60),
    ("rummy", "mcts:100", 60),
    ("duel", "greedy", 30),
]
DECISIONS = defaultdict(lambda: 400, showdown=8)
"""A game is timed for no more than these. The release takes minutes over a whole one of showdown."""
IS_RELEASE = sys.argv[1:] == ["--serve"]


@cache
def load(name):
    return rulewright.load(path if (path := GAMES / f"{name}.rules").exists() else name)


def timed(name, bot, seconds):
    """The seconds a decision and a game, over as many games as take that long, and the moves that were blind."""
    if IS_RELEASE:
        from rulewright.bots.catalogue import bot_named as parse_bot
        from rulewright.bots.contests import play
        from rulewright.bots.simulator import simulator
    else:
        from rulewright.bots.arena import play
        from rulewright.bots.registry import parse_bot
        from rulewright.runtime.simulator import simulator
    game = simulator(load(name).graph)
    lineup, records = [parse_bot(bot)] * game.graph.players, []
    play(game, lineup, 0, 1)
    began = time.process_time()
    while (spent := time.process_time() - began) < seconds:
        records.append(play(game, lineup, len(records), DECISIONS[name]))
    steps = (game.codebook.step(step)[0] for record in records for step in record.steps)
    decisions = sum(site.action is not None for site in steps)
    blind = sum(getattr(record, "blind_moves", 0) for record in records)
    return spent / decisions, spent / len(records), blind / decisions


class Player:
    """The bots of one version in a match, of which it keeps a copy."""

    def begin(self, name, bot, seed):
        self.match = load(name).start(seed=seed)
        self.seats = defaultdict(lambda: Seat(bot))

    def choose(self, moves, seed):
        for move in moves:
            self.match.play(move)
        seat = self.seats[self.match.asked]
        return seat.choose(self.match, seed) if IS_RELEASE else seat.advise(self.match.history, seed)[0].move

    def timed(self, *arguments):
        return timed(*arguments)


class Release:
    """A `Player` in the release's process."""

    def __init__(self, checkout):
        environment = os.environ | {"PYTHONPATH": str(Path(checkout) / "interpreter")}
        command = [sys.executable, __file__, "--serve"]
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __getattr__(self, method):
        def call(*arguments):
            print(json.dumps([method, *arguments]), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())

        return call


def speed(release, names):
    for name, bot in SPEEDS:
        if name in names or not names:
            (old, _, _), (new, _, blind) = release.timed(name, bot, 3), timed(name, bot, 2)
            times = f"{1e3 * old:.2f} ms a move, now {1e3 * new:.3f}"
            print(f"{name}, {bot}: {times}: {old / new:.0f} times as fast; {blind:.1%} blind", flush=True)
    if not names:
        print(f"hearts, greedy, which is all sampling: {1e3 * timed('hearts', 'greedy', 1)[0]:.2f} ms a move")
        hidden, shown = (timed(name, "greedy", 1)[1] for name in ("hidden_hand", "hidden_hand_open"))
        print(f"hidden_hand, greedy: {1e3 * hidden:.2f} ms a game, {hidden / shown:.1f} times the cost with open hands")


def duel(release, name, bot, games):
    players, shares, leads = (Player(), release), [], []
    for number in range(int(games)):
        seed, side = divmod(number, 2)
        match, moves, told = load(name).start(seed=seed), [], [0, 0]
        seats = [f"p{seat + 1}" for seat in range(match.game.players)]
        for player in players:
            player.begin(name, bot, seed)
        while not match.over:
            whose = (seats.index(match.asked) + side) % 2
            moves.append(players[whose].choose(moves[told[whose] :], seed))
            told[whose] = len(moves) - 1
            match.play(moves[-1])
        ours, theirs = seats[side::2], seats[1 - side :: 2]
        shares.append(fmean(winner in ours for winner in match.winners) if match.winners else 0.5)
        leads.append(fmean(match.scores[each] for each in ours) - fmean(match.scores[each] for each in theirs))
    share, lead = (with_interval(list(map(fmean, zip(each[::2], each[1::2], strict=True)))) for each in (shares, leads))
    print(f"{name}, {bot}, {games} games: share of the wins {share}; lead {lead}", flush=True)


def with_interval(values):
    return f"{fmean(values):.2f} ± {2 * stdev(values) / len(values) ** 0.5:.2f}"


if IS_RELEASE:
    served = Player()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(served, method)(*arguments)), flush=True)
elif __name__ == "__main__":
    checkout, what, *rest = sys.argv[1:]
    if what == "speed":
        speed(Release(checkout), rest)
    else:
        for each in [rest] if rest else DUELS:
            duel(Release(checkout), *each)
