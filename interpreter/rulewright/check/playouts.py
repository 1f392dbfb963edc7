"""Seeded random games, with every `always` and the state's schema enforced."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import Literal

from rulewright.check.builds import BuildCache, GameSetup
from rulewright.check.coverage import decision_at
from rulewright.check.findings import Findings
from rulewright.check.lints.leaks import LeakDetector
from rulewright.check.scenarios import inspect_position
from rulewright.check.shrinking import reproduced
from rulewright.check.validation import StateValidator
from rulewright.check.warnings import warning
from rulewright.diagnostics import PlayError, Problem, counted
from rulewright.graph import flow
from rulewright.interpreter import EvalError, Position
from rulewright.runtime import History
from rulewright.runtime.work import MeteredMachine, OutOfWork
from rulewright.session.scenarios import Step, next_step

MAX_DECISIONS = 10_000
DEFAULT_GAMES = 100
DEFAULT_WORK = 8_000_000
MAX_WORK_IN_A_GAME = 60_000_000
MAX_WORK = 100_000_000
MAX_WORK_PER_GAME_ASKED = 30_000_000
_SEARCH_WORK = 30_000_000
_MAX_SEARCH_GAMES = 2_000
_MAX_ERRORS = 10
_MAX_WORK_ON_FAILURES = 40_000_000
_ALWAYS_INSPECTED = 10  # The first visits to each `ask`; after those, one in so many.

Ending = Literal["over", "failed", "endless", "cut"]


class RandomGames:
    """The random games of one file: so many `games` at each player count, or with None as many as are quick."""

    def __init__(
        self, builds: BuildCache, setups: Sequence[GameSetup], games: int | None, seed: int, variants: Sequence[str]
    ) -> None:
        self.builds = builds
        self.budget = builds.budget
        self.setups = setups
        self.games = games
        self.seed = seed
        self.variants = variants
        counts = {setup.players for setup in setups}
        self.errors, self.warnings = Findings(counts, by_luck=True), Findings(counts, by_luck=True)
        self.endings: Counter[Ending] = Counter()
        self.valid_values: dict[Hashable, set[Hashable]] = {}
        self.played = 0
        self.skipped = False
        self._wasted = 0.0
        self._end = self.budget.spent + MAX_WORK + MAX_WORK_PER_GAME_ASKED * (games or 0)

    def play(self) -> None:
        # An option's value gets a quarter of the games of a player count.
        shares = [1 if setup.option else 4 for setup in self.setups]
        for setup, share in zip(self.setups, shares, strict=True):
            work = DEFAULT_WORK * share // sum(shares)
            self._play_setup(setup, -(-(self.games or DEFAULT_GAMES) * share // 4), work)

    def search(self, wanted: Callable[[], bool]) -> None:
        """Plays on while something is still wanted, each game with its own random weights on the actions."""
        end = min(self._end, self.budget.spent + _SEARCH_WORK)
        players: dict[GameSetup, _RandomPlayer] = {}
        for number, setup in enumerate(islice(cycle(self.setups), _MAX_SEARCH_GAMES)):
            if self.budget.spent >= end or self.errors or not wanted():
                return
            self.budget.allow(min(end - self.budget.spent, _SEARCH_WORK // 4))
            with suppress(OutOfWork):
                machine = self.builds[setup].machine
                if setup not in players or players[setup].machine is not machine:
                    players = {each: player for each, player in players.items() if self.builds.keeps(each)}
                    players[setup] = _RandomPlayer(self, setup, machine)
                players[setup].play(f"search {number}", biased=True)

    def _play_setup(self, setup: GameSetup, games: int, usual_work: int) -> None:
        player, began = None, self.budget.spent
        for number in range(games):
            before = self.budget.spent
            if self.games is None and number and before - began > usual_work:
                return
            if before >= self._end or len(self.errors) >= _MAX_ERRORS or self._wasted > _MAX_WORK_ON_FAILURES:
                self.skipped = True
                return
            # Once games have proved too long to finish, the others are only begun.
            too_long = self.endings["cut"] or self.endings["endless"] >= len(self.builds.counts)
            brief = too_long and (self.games is None or not self.endings["over"])
            work = min(usual_work if brief else MAX_WORK_IN_A_GAME, self._end - before)
            self.budget.allow(work)
            player = player or _RandomPlayer(self, setup, self.builds[setup].machine)
            ending = player.play(str(number))
            self.endings[ending] += 1
            self._wasted += self.budget.spent - before if ending == "failed" else 0
            if ending in ("endless", "cut"):
                if ending == "endless" or (work == MAX_WORK_IN_A_GAME and not self.endings["over"]):
                    self.warnings.add(player.unfinished(ending), setup)
                return


class _RandomPlayer:
    """Plays the games of one setup."""

    def __init__(self, playouts: RandomGames, setup: GameSetup, machine: MeteredMachine) -> None:
        self.playouts = playouts
        self.setup = setup
        self.machine = machine
        self.tracer = playouts.builds.tracer
        self.generator = random.Random()
        self.validator = StateValidator(machine, playouts.valid_values)
        self.leaks = LeakDetector(machine, self.generator)
        self.visits: Counter[tuple[flow.Routine, int]] = Counter()
        self.steps: list[Step] = []
        self.decisions = 0
        self.inspecting = False

    def play(self, name: str, biased: bool = False) -> Ending:
        setting = self.setup.settings[-1].span.text if self.setup.option else ""
        self.generator.seed(f"{self.playouts.seed} {self.setup.players} {setting} {name}")
        self.steps, self.decisions, self.inspecting = [], 0, False
        self.playouts.played += 1
        try:
            return self._play({} if biased else None)
        except OutOfWork:
            return "cut"
        except (EvalError, PlayError) as error:
            self._report(error.problem)
            return "failed"

    def unfinished(self, ending: Ending) -> Problem:
        header = self.playouts.builds.rules.layers[-1].header.span
        recent = ", ".join(text for _, text in self.steps[-6:])
        message = f"a random game had not ended after {counted(self.decisions, 'decision')}"
        message += ", and all the work that one game may take" * (ending == "cut")
        return warning("unfinished", message, header, f"can play go on for ever? The last steps were: {recent}")

    def _play(self, biases: dict[str, float] | None) -> Ending:
        seed, history = self.generator.getrandbits(64), History.start(self.machine)
        while not (position := history.position).over:
            if position.at_chance:
                text = history.outcome(seed, history.depth)
            elif self.decisions == MAX_DECISIONS:
                return "endless"
            else:
                self._check_position(position)
                self.tracer.choose(position, text := self._choose(position, biases))
                self.decisions += 1
            self.steps.append(next_step(history, text))
            history = history.play(text)
        self._check_position(position)
        return "over"

    def _choose(self, position: Position, biases: dict[str, float] | None) -> str:
        generator = self.generator
        actions, moves = decision_at(position)
        legal = sorted({move.action for move in moves.values()})
        if new := [at for at in legal if not self.tracer.has(actions[at].span, "played")]:
            chosen = generator.choice(new)
        elif biases is not None:
            weights = [biases.setdefault(actions[at].name, 30 ** generator.random()) for at in legal]
            (chosen,) = generator.choices(legal, weights)
        else:
            return generator.choice(list(moves))
        return generator.choice([text for text, move in moves.items() if move.action == chosen])

    def _check_position(self, position: Position) -> None:
        self.tracer.offer(position)
        self.inspecting = True
        self.validator.check(position)
        visits = 0
        if position.seat:
            self.visits[position.stack[-1][:2]] += 1
            visits = self.visits[position.stack[-1][:2]]
        if visits <= _ALWAYS_INSPECTED or self.generator.randrange(_ALWAYS_INSPECTED) == 0:
            inspect_position(self.machine, position)
            for problem in self.leaks.at(position) if position.seat else ():
                self.playouts.warnings.add(problem, self.setup)
        self.inspecting = False

    def _report(self, problem: Problem) -> None:
        playouts = self.playouts
        if problem not in playouts.errors:
            problem = reproduced(problem, self.steps, self.setup, playouts.builds, self.inspecting, playouts.variants)
        playouts.errors.add(problem, self.setup)
