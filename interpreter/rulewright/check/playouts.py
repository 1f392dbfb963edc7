"""Seeded random games, with every `always` and the state's schema enforced."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import islice
from math import inf
from typing import Literal

from rulewright.analysis import analyse
from rulewright.check.builds import BuildCache, GameSetup
from rulewright.check.coverage import Mark, decision_at, mark
from rulewright.check.exchanges import ENOUGH_TRIALS, Exchanges
from rulewright.check.findings import Findings
from rulewright.check.lints.deals import Efforts, LeakProver
from rulewright.check.scenarios import inspect_position
from rulewright.check.shrinking import reproduced, written_settings
from rulewright.check.validation import StateValidator
from rulewright.check.warnings import warning
from rulewright.diagnostics import PlayError, Problem, counted
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.interpreter import EvalError, Position
from rulewright.runtime import History
from rulewright.runtime.simulator import simulator
from rulewright.runtime.work import SECOND, MeteredMachine, OutOfWork
from rulewright.session.scenarios import Step, next_step

MAX_DECISIONS = 10_000
DEFAULT_GAMES = 100
DEFAULT_WORK = 8_000_000
NATIVE_GAMES = 30_000
MAX_WORK_IN_A_GAME = 60_000_000
MAX_WORK = 100_000_000
MAX_WORK_PER_GAME_ASKED = 30_000_000
_SAMPLE_GAMES = 50
_NATIVE_WORK = 0.2 * SECOND
_COMPILING_WORK = 0.8 * SECOND
_MAX_COMPILING_WORK = 6 * SECOND  # For one setup.
_MAX_REPLAYS = 12
_MAX_WORK_ON_REPLAYS = 4_000_000  # Of one setup's games that fail.
_MAX_WORK_TO_A_FAILURE = 3_000_000_000  # That native code has met, in a game too dear to play for any less.
_MAX_TRAPPINGS = 4
_SEARCH_WORK = 30_000_000
_EXCHANGING_WORK = 60_000_000
_MAX_SEARCH_GAMES = 2_000
_MAX_ERRORS = 10
_MAX_WORK_ON_FAILURES = 40_000_000
_ALWAYS_INSPECTED = 10  # The first visits to each `ask`; after those, one in so many.

Ending = Literal["over", "failed", "endless", "cut"]


class RandomGames:
    """The random games of one file: so many `games` at each player count, or with None as many as are quick.

    Up to `DEFAULT_GAMES`, a number only plays a part of what None does, so it is never slower.
    """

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
        self.proofs = Efforts()
        self.played = 0
        self._skipped = False
        self._wasted = 0.0
        self._spent: Counter[GameSetup] = Counter()
        self.failed: set[GameSetup] = set()
        self._stopped: set[GameSetup] = set()  # Their games are too long, or the work has run out.
        self._too_dear: dict[GameSetup, Problem | None] = {}  # For the interpreter; native code may yet end a game.
        self._swept = False
        self._shares = _shares(setups)
        self._quick = games is None or games <= DEFAULT_GAMES
        self._allowance = MAX_WORK + (0 if self._quick else MAX_WORK_PER_GAME_ASKED * (games or 0))
        self._end = self.budget.spent + self._allowance
        self._searchers: dict[GameSetup, _RandomPlayer] = {}
        self.taken: set[str] = set()
        self.undrawn: set[str] = set()
        """The texts of the steps that the interpreter has taken, and of the outcomes that it has only been offered."""

    @property
    def cut_short(self) -> bool:
        return self._skipped or bool(self.endings["cut"])

    def play(self) -> None:
        """Plays a sample of each setup's games in the interpreter, and the rest in native code if it can."""
        games = self.games or DEFAULT_GAMES
        sample = min(games, _SAMPLE_GAMES)
        begun = {setup: self._play_setup(setup, range(_share(setup, sample)), 1) for setup in self.setups}
        native = dict(self._affordable()) if any(_share(each, games) > begun[each] for each in begun) else {}
        for setup in self.setups:
            # Where native code has ended no game either, each further setup would only cost seconds more.
            if setup in self._stopped or (setup in self._too_dear and self._swept and not self.endings["over"]):
                continue
            count = _share(setup, games) - begun[setup] if self.games else _share(setup, NATIVE_GAMES)
            if count and not (setup in native and self._sweep(setup, count, native[setup])):
                self._play_setup(setup, range(begun[setup], _share(setup, games)), 2 if self._quick else inf)
        for setup, problem in self._too_dear.items():
            if problem and not self.endings["over"] and setup not in self.failed:
                self.warnings.add(problem, setup)

    def search(self, wanted: Callable[[], set[Mark]]) -> set[Mark]:
        """Plays on while some marks are still wanted. Gives those that it has sought well enough to call them dead."""
        early, start = _MAX_SEARCH_GAMES // 10, self.budget.spent
        played = self._search_with_biases(wanted, range(early), start + _SEARCH_WORK // 4)
        if not self._swept:  # The interpreter's few games leave some of many abilities unplayed, mistakes and all.
            played = self._search_with_biases(self._unplayed, range(played, early), start + _SEARCH_WORK)
        hunted = bool(wanted()) and not self.errors and self._search_natively(wanted)
        played = self._search_with_biases(wanted, range(played, _MAX_SEARCH_GAMES), start + _SEARCH_WORK)
        exchanges = [player.exchanges for player in self._searchers.values()]
        if (self.undrawn and not hunted) or any(each in trials for each in wanted() for trials in exchanges):
            self._search_with_biases(wanted, range(played, early), self._end)  # A large deck makes each game dear.
        if self.errors:
            return set()
        for trials in exchanges:
            self.budget.allow(_EXCHANGING_WORK / len(exchanges))
            with suppress(OutOfWork):
                trials.run(wanted)

        def is_dead(sought: Mark) -> bool:
            if sum(each.trials[sought] for each in exchanges) >= ENOUGH_TRIALS:
                return True
            return (hunted or not self.undrawn) and not any(sought in each.pending for each in exchanges)

        sought = wanted()
        dead = set(filter(is_dead, sought))
        self._skipped |= dead != sought
        return dead

    def _unplayed(self) -> set[Mark]:
        self.budget.allow(MAX_WORK)
        abilities = self.builds[self.setups[0]].analysis.outline.abilities.values()
        versions = (version.routine for ability in abilities for version in ability.versions)
        marks = {mark(version.name.span, "entered") for version in versions if version.role != "rule"}
        return marks - self.builds.tracer.marks

    def _search_natively(self, wanted: Callable[[], set[Mark]]) -> bool:
        """Tells whether it came to an end, with a round of games that reached nothing new."""
        settled = []
        for setup, work in self._affordable():
            games = _share(setup, max(self.games or 0, NATIVE_GAMES))
            # A trap that is often met hides those behind it, so the game is compiled again without it.
            for _ in range(_MAX_TRAPPINGS):
                if not (sought := wanted()) or self.errors or not self._hunt(setup, sought, games, work):
                    return False
                if wanted() == sought:
                    break
            settled.append(wanted() == sought)
        return bool(settled) and all(settled)

    def _affordable(self) -> list[tuple[GameSetup, float]]:
        """The setups worth compiling, the first at a higher price, and the work allowed to each one's games."""
        from rulewright.check.bulk import compiling_work  # It needs numpy, which is slow to import.

        ends = (self.builds.counts[0], self.builds.counts[-1])
        chosen: list[GameSetup] = []
        compiling = _COMPILING_WORK if self._quick else inf
        sound = (setup for setup in self.setups if setup not in self.failed and setup not in self._stopped)
        for setup in sorted(sound, key=lambda setup: (bool(setup.option), setup.players not in ends)):
            self.budget.allow(MAX_WORK)
            compiling -= (work := compiling_work(self.builds[setup].machine.graph))
            if work > _MAX_COMPILING_WORK or (chosen and compiling < 0):
                break
            chosen.append(setup)
        work = _NATIVE_WORK if self._quick else inf
        return [(setup, work * _share(setup, 4) / _shares(chosen)) for setup in chosen]

    def _sweep(self, setup: GameSetup, games: int, work: float) -> bool:
        """Plays games in native code, and in the interpreter those that fail. Tells whether there is native code."""
        from rulewright.check.bulk import inspecting

        self.budget.allow(MAX_WORK)
        graph = self.builds[setup].machine.graph
        # Native code also evaluates the `guide` when the game is over, where it need not work.
        for compiled in dict.fromkeys([inspecting(graph), graph]):
            replayed = self._replay_stopped(setup, compiled, games, work)
            if replayed is None or replayed < _MAX_REPLAYS or setup in self.failed:
                break
        return replayed is not None

    def _hunt(self, setup: GameSetup, wanted: set[Mark], games: int, work: float) -> bool:
        from rulewright.check.bulk import trapping

        graph = analyse(self.builds.rules, setup.players, setup.settings).graph
        assert graph is not None
        return self._replay_stopped(setup, trapping(graph, wanted), games, work) is not None

    def _replay_stopped(self, setup: GameSetup, graph: Graph, games: int, work: float) -> int | None:
        """Plays again the first few games that native code stopped in. Gives how many, or None without native code."""
        from rulewright.check.bulk import Sweep

        native = simulator(graph, games_only=True)
        if native.engine != "native":
            return None
        native.work.allow(self._allowance)
        sweep, replayed = Sweep(native, f"{self.seed} {_name(setup)}", MAX_DECISIONS), 0
        wasted = self._wasted
        try:
            for steps, fails in islice(sweep.stopped(games, work, endless=not self.endings["endless"]), _MAX_REPLAYS):
                self.budget.allow(_MAX_WORK_TO_A_FAILURE if fails and setup in self._too_dear else MAX_WORK_IN_A_GAME)
                player, before = _RandomPlayer(self, setup, self.builds[setup].machine), self.budget.spent
                replayed += 1
                ending = player.play(f"again {replayed}", opening=steps)
                self._wasted += self.budget.spent - before if ending == "failed" else 0
                if ending == "endless" and len(player.steps) <= len(steps):  # Not one that went on from a trap.
                    self.endings[ending] += 1
                    self.warnings.add(player.unfinished(ending), setup)
                if self._has_failed_enough() or self._wasted > wasted + _MAX_WORK_ON_REPLAYS:
                    break
        except OutOfWork:
            self._skipped |= not self._quick
        self.played += sweep.played - replayed
        self.endings["over"] += sweep.finished
        self._swept = True
        return replayed

    def _has_failed_enough(self) -> bool:
        return len(self.errors) >= _MAX_ERRORS or self._wasted > _MAX_WORK_ON_FAILURES

    def _search_with_biases(self, wanted: Callable[[], set[Mark]], games: range, end: float) -> int:
        """Plays games with random weights on the actions, while something is wanted. Gives the next one's number."""
        for number in games:
            if self.budget.spent >= min(end, self._end) or self.errors or not wanted():
                return number
            self.budget.allow(min(end - self.budget.spent, _SEARCH_WORK // 4))
            with suppress(OutOfWork):
                self._searcher(self.setups[number % len(self.setups)]).play(f"search {number}", biased=True)
        return max(games.start, games.stop)

    def _searcher(self, setup: GameSetup) -> "_RandomPlayer":
        machine = self.builds[setup].machine
        if setup not in self._searchers or self._searchers[setup].machine is not machine:
            self._searchers = {each: player for each, player in self._searchers.items() if self.builds.keeps(each)}
            player = self._searchers[setup] = _RandomPlayer(self, setup, machine)
            player.exchanges = Exchanges(self.builds[setup], self.builds.tracer, random.Random(self.seed))
        return self._searchers[setup]

    def _play_setup(self, setup: GameSetup, games: range, patience: float) -> int:
        """Plays some games, until a setup has had so many times its usual work. Gives the next one's number."""
        player, usual_work = None, DEFAULT_WORK // 2 * _share(setup, 4) // self._shares
        for number in games:
            before = self.budget.spent
            if setup in self._too_dear or (number and self._spent[setup] > usual_work * patience):
                return number
            if before >= self._end or self._has_failed_enough():
                self._skipped = True
                self._stopped.add(setup)
                return number
            # Once games have proved too long to finish, the others are only begun.
            too_long = self.endings["cut"] or self.endings["endless"] >= len(self.builds.counts)
            brief = too_long and (self._quick or not self.endings["over"])
            work = min(2 * usual_work if brief else MAX_WORK_IN_A_GAME, self._end - before)
            self.budget.allow(work)
            player = player or _RandomPlayer(self, setup, self.builds[setup].machine)
            ending = player.play(str(number))
            self.endings[ending] += 1
            self._spent[setup] += int(self.budget.spent - before)
            self._wasted += self.budget.spent - before if ending == "failed" else 0
            if ending == "cut":
                self._too_dear[setup] = player.unfinished(ending) if work == MAX_WORK_IN_A_GAME else None
            elif ending == "endless":
                self.warnings.add(player.unfinished(ending), setup)
                self._stopped.add(setup)
                return number + 1
        return games.stop


class _RandomPlayer:
    """Plays the games of one setup. Only one that searches has `exchanges`."""

    exchanges: Exchanges

    def __init__(self, playouts: RandomGames, setup: GameSetup, machine: MeteredMachine) -> None:
        self.playouts = playouts
        self.setup = setup
        self.machine = machine
        self.tracer = playouts.builds.tracer
        self.generator = random.Random()
        self.validator = StateValidator(machine, playouts.valid_values)
        settings = written_settings(setup, playouts.builds)
        self.leaks = LeakProver(
            machine.graph, settings, playouts.proofs, random.Random(f"{playouts.seed} {_name(setup)}")
        )
        self.visits: Counter[tuple[flow.Routine, int]] = Counter()
        self.steps: list[Step] = []
        self.decisions = 0
        self.inspecting = False

    def play(self, name: str, biased: bool = False, opening: Sequence[str] = ()) -> Ending:
        """Plays a game, whose name decides all its steps after the `opening`."""
        self.generator.seed(f"{self.playouts.seed} {_name(self.setup)} {name}")
        self.steps, self.decisions, self.inspecting = [], 0, False
        self.playouts.played += 1
        try:
            return self._play({} if biased else None, opening)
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

    def _play(self, biases: dict[str, float] | None, opening: Sequence[str]) -> Ending:
        seed, history = self.generator.getrandbits(64), History.start(self.machine)
        while not (position := history.position).over:
            given = opening[history.depth] if history.depth < len(opening) else None
            if position.at_chance:
                drawn = history.outcome(seed, history.depth)  # It also notices chance that never ends.
                text = given or self._draw(position, drawn, biases is not None)
            elif self.decisions == MAX_DECISIONS:
                return "endless"
            else:
                self._check(history, thoroughly=bool(opening) and history.depth == len(opening))
                self.tracer.choose(position, text := given or self._choose(position, biases))
                self.decisions += 1
            self.steps.append(next_step(history, text))
            self.playouts.taken.add(text)
            self.playouts.undrawn.discard(text)
            history = history.play(text)
        self._check(history)
        return "over"

    def _draw(self, position: Position, drawn: str, biased: bool) -> str:
        """An outcome. A search takes one that is new, if there is one, so that it soon has seen every card."""
        new = self.machine.outcomes(position).keys() - self.playouts.taken
        self.playouts.undrawn |= new
        return self.generator.choice(sorted(new)) if new and biased else drawn

    def _choose(self, position: Position, biases: dict[str, float] | None) -> str:
        generator = self.generator
        actions, moves = decision_at(position)
        legal = sorted({move.action for move in moves.values()})
        if new := [at for at in legal if mark(actions[at].span, "played") not in self.tracer.marks]:
            chosen = generator.choice(new)
        elif biases is not None:
            weights = [biases.setdefault(actions[at].name, 30 ** generator.random()) for at in legal]
            (chosen,) = generator.choices(legal, weights)
        else:
            return generator.choice(list(moves))
        texts = [text for text, move in moves.items() if move.action == chosen]
        return generator.choice([text for text in texts if text not in self.playouts.taken] or texts)

    def _check(self, history: History, thoroughly: bool = False) -> None:
        position = history.position
        self.tracer.offer(position)
        self.inspecting = True
        self.validator.check(position)
        visits = 0
        if position.seat:
            self.visits[position.stack[-1][:2]] += 1
            visits = self.visits[position.stack[-1][:2]]
        if thoroughly or visits <= _ALWAYS_INSPECTED or self.generator.randrange(_ALWAYS_INSPECTED) == 0:
            inspect_position(self.machine, position)
            if problem := self.leaks.at(history):
                self.playouts.warnings.add(problem, self.setup)
        self.inspecting = False

    def _report(self, problem: Problem) -> None:
        playouts = self.playouts
        if problem not in playouts.errors:
            problem = reproduced(problem, self.steps, self.setup, playouts.builds, self.inspecting, playouts.variants)
        playouts.errors.add(problem, self.setup)
        playouts.failed.add(self.setup)


def _share(setup: GameSetup, games: int) -> int:
    """A setup's part of the games of a player count: an option's value gets a quarter."""
    return -(-games // 4) if setup.option else games


def _shares(setups: Sequence[GameSetup]) -> int:
    return sum(_share(setup, 4) for setup in setups)


def _name(setup: GameSetup) -> str:
    return f"{setup.players} {setup.settings[-1].span.text if setup.option else ''}"
