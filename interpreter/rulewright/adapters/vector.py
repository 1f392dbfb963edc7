"""The vector environment: many games that take a step together, with NumPy arrays in and out."""

from __future__ import annotations

import os
import random
from array import array
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike, NDArray

from rulewright.adapters.lanes import MAX_UNASKED, Lanes, Ledger, NeverAsked, Outputs, Terms, key_of
from rulewright.adapters.setup import Setup
from rulewright.bots.lines import RulesFailed
from rulewright.bots.referee import wording_errors
from rulewright.bots.registry import BOTS, BotSpec, parse_bot
from rulewright.diagnostics import IllegalMove, PlayError, Problem, SettingsError, series, wrong_call
from rulewright.runtime.history import checked_seed
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import Code, Simulator, simulator

_GROUPS_WITH_BOTS = 16
"""Not the number of threads, as where a group's memory is cleared can change what its bots believe."""
_STATE_BYTES = 1 << 27
_GARBAGE_BYTES = 1 << 20
"""For each game."""


class TimeStep(NamedTuple):
    """What `reset` and `step` give: new arrays, with a row for each game. Seats count from 0."""

    observation: NDArray[np.float32]
    action_mask: NDArray[np.bool_]
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class _Run:
    """What lasts from one `reset` to the next, beside the games' states."""

    def __init__(self, setup: Setup, size: int, seed: int, bots: Sequence[BotSpec | None]) -> None:
        graph = setup.game.graph
        teams = list(graph.teams or (() if graph.team else range(graph.players)))
        sizes = (setup.settings.max_steps, setup.encoder.size, setup.moves.size)
        self.setup, self.bots = setup, bots
        self.terms = Terms(seed % 2**63, *sizes, setup.payment, setup.pays_changes, teams)
        self.lent: list[Any] = [array("q", [0] * size), array("q", [0] * size), array("d", [0] * size * graph.players)]
        self.actions, self.games, paid = map(np.asarray, self.lent)
        self.paid = paid.reshape(size, graph.players)
        self.thinks = any(bot and bot.looks_ahead for bot in bots)

    def blank(self) -> tuple[TimeStep, Outputs]:
        (n, players), terms = self.paid.shape, self.terms
        rows = np.empty((n, terms.cells), np.float32), np.zeros((n, terms.actions), np.bool_)
        ends = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
        shown = TimeStep(*rows, np.zeros(n, np.int64), np.zeros((n, players), np.float32), *ends)
        return shown, Outputs(*[getattr(shown, name).ctypes.data for name in Outputs._fields])


class _Group:
    """Some lanes with a heap of their own. Given each game's steps, they go on from there."""

    def __init__(self, run: _Run, games: Simulator, numbers: range, steps: Sequence[Sequence[Code]] = ()) -> None:
        self.numbers, self._run, self.games, self._kernels = numbers, run, games, (kernels := games.kernels())
        kernels.lend(*run.lent)
        lineups = [run.bots] * (len(numbers) if run.thinks else 1)  # Games can share bots that keep nothing.
        sets = [[bot.agent(games, kernels) if bot else None for bot in lineup] for lineup in lineups]
        agents = sets * (len(numbers) // len(sets))
        self._lanes = kernels.new(Lanes, kernels.model, numbers.start, agents, run.terms, Ledger(*run.lent))
        self.choose, self._reset, self._step = self._lanes.choose, self._lanes.reset, self._lanes.step
        if steps:
            step_of, (_kept, outputs) = cache(kernels.step), run.blank()
            self._call(partial(self._lanes.resume, steps=[list(map(step_of, each)) for each in steps]), outputs)
        self._room = 2 * kernels.bytes_in_use() + len(numbers) * _GARBAGE_BYTES

    @property
    def is_full(self) -> bool:
        """Whether it should be made anew, as what bots believed in finished games is never freed."""
        return self._run.thinks and self._kernels.bytes_in_use() > self._room

    def renewed(self, earlier: bool = False, games: Simulator | None = None) -> _Group:
        """The same games in a new heap, perhaps on another executor."""
        return _Group(self._run, games or self.games, self.numbers, self.steps(earlier))

    def steps(self, earlier: bool = False) -> list[list[Code]]:
        """Each game's steps, now or before the actions that were last chosen."""
        lists = [lane.earlier_steps() if earlier else lane.referee.steps for lane in self._lanes.lanes]
        codes = iter(self._kernels.codes([step for steps in lists for step in steps]))
        return [[next(codes) for _ in steps] for steps in lists]

    def reset(self, outputs: Outputs) -> None:
        self._call(self._reset, outputs)

    def step(self, outputs: Outputs) -> None:
        self._call(self._step, outputs)

    def refuse(self) -> NoReturn:
        """Raises `IllegalMove` for the action that `choose` stopped at."""
        lane, texts = self._lanes.current, self._run.setup.moves.texts
        if 0 <= (action := self._run.actions[lane.number]) < len(texts):
            history = self.games.interpreter.after(self._kernels.codes(lane.referee.steps)).history
            move, reason = texts[action], history.why_not(texts[action]) or "it is not on offer"
        else:
            move, reason = str(action), f"an action is a whole number from 0 to {len(texts) - 1}"
        raise IllegalMove(move, f"in game {lane.number}, {reason}")

    def _call(self, method: Callable[[Outputs], int], outputs: Outputs) -> None:
        try:
            unknown = method(outputs)
        except NeverAsked:
            message = f"{MAX_UNASKED:,} games in a row have ended before the agent had a move"
            raise wrong_call(message, "seat fewer bots, or raise max_steps") from None
        except (RulesFailed, GaveUp):
            lane = self._lanes.current
            try:
                with wording_errors(lane.referee, self.games, self._kernels, self._run.bots):
                    raise
            except PlayError as error:
                raise type(error)(_in_game(error.problem, lane.number), error.moves) from None
        if unknown:
            self._learn(list(dict.fromkeys(self._lanes.unknown)))
            self._lanes.mark_again(outputs)

    def _learn(self, steps: list[int]) -> None:
        """Tells the lanes the actions of some steps. A move that has none is an error."""
        codebook, numbering, actions, keys = self.games.codebook, self._run.setup.moves, [], []
        for step, code in zip(steps, self._kernels.codes(steps), strict=True):
            site = codebook.step(code)[0]
            try:
                actions += numbering.numbers([codebook.text(code)], site.routine.nodes[site.node].span)
            except SettingsError as error:
                number = next(lane.number for lane in self._lanes.lanes if step in lane.referee.state.moves())
                raise SettingsError([_in_game(each, number) for each in error.problems]) from None
            keys.append(key_of(actions[-1], codebook.at[site.routine, site.node][0].number))
        self._lanes.actions.add_all(steps, actions)
        self._lanes.steps.add_all(keys, steps)


def _in_game(problem: Problem, number: int) -> Problem:
    return evolve(problem, notes=(*problem.notes, f"This happened in game {number} of the vector environment."))


class VectorEnv:
    """Many games of the same rules. Make one with `vector_env`."""

    def __init__(self, setup: Setup, n: int, bots: Mapping[str, str] | None, threads: int) -> None:
        for name, value in {"n": n, "threads": threads}.items():
            if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < 1:
                raise wrong_call(f"{name} is a whole number from 1, not {value!r}")
        self.num_envs, self.players, self.observation_size = int(n), setup.game.players, setup.encoder.size
        self.action_names = setup.moves.texts
        self.observation_parts = {name: part.cells for name, part in setup.encoder.parts.items()}
        self._setup, self._bots, self._threads = setup, _seated(setup, bots), int(threads)
        self._games = simulator(setup.game.graph, encodes=True)
        self._seeds = random.Random()
        self._run: _Run | None = None
        self._groups: list[_Group] = []

    def reset(self, seed: int | None = None) -> TimeStep:
        """Starts every game afresh. A seed decides all their luck, and that of later resets without one."""
        if seed is not None:
            self._seeds.seed(checked_seed(seed))
        run = _Run(self._setup, self.num_envs, self._seeds.getrandbits(63), self._bots)
        try:
            return self._begin(run, self._games)
        except GaveUp:
            return self._begin(run, self._games.interpreter)

    def step(self, actions: ArrayLike) -> TimeStep:
        """Plays an action in each game. Whatever this raises, the games stay as they were."""
        if (run := self._run) is None:
            raise wrong_call("no game has started", "call reset() first")
        run.actions[:] = self._checked(actions)
        try:
            return self._step(run, self._groups)
        except GaveUp:
            groups = [each.renewed(games=self._games.interpreter) for each in self._groups]
            shown, self._groups = self._step(run, groups), groups
            return shown

    def steps(self, game: int) -> list[str]:
        """The moves and chance outcomes so far in one game, as a `Match` with manual chance would play them."""
        for group in self._groups:
            if game in group.numbers:
                return list(map(self._games.codebook.text, group.steps()[group.numbers.index(game)]))
        raise wrong_call(f"there is no game {game!r}", f"after reset(), they count from 0 to {self.num_envs - 1}")

    def _begin(self, run: _Run, games: Simulator) -> TimeStep:
        run.games[:] = 0
        groups = [_Group(run, games, numbers) for numbers in self._partition(run)]
        shown = self._each(_Group.reset, groups, run)
        self._run, self._groups = run, groups
        return shown

    def _step(self, run: _Run, groups: list[_Group]) -> TimeStep:
        for at, group in enumerate(groups):
            if group.is_full:
                groups[at] = group = group.renewed()
            if not group.choose():
                group.refuse()
        games, paid = run.games.copy(), run.paid.copy()
        try:
            shown = self._each(_Group.step, groups, run)
        except BaseException:
            run.games[:], run.paid[:] = games, paid
            groups[:] = [each.renewed(earlier=True) for each in groups]
            raise
        np.subtract(run.paid, paid, out=shown.rewards)
        run.paid[(shown.terminated | shown.truncated) if self._setup.pays_changes else ...] = 0
        return shown

    def _checked(self, actions: ArrayLike) -> NDArray[Any]:
        try:
            given = np.asarray(actions)
        except ValueError:  # Its rows differ in length.
            given = np.asarray(actions, object)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            found = f"an array of {given.dtype} with the shape {given.shape}"
            raise wrong_call(f"the actions are {self.num_envs} whole numbers, one for each game, not {found}")
        return given

    def _partition(self, run: _Run) -> list[range]:
        groups, state_bytes = (
            _GROUPS_WITH_BOTS if run.thinks else self._threads,
            self._games.kernels().model.state_bytes,
        )
        size = max(1, min(-(-self.num_envs // groups), _STATE_BYTES // state_bytes))
        return [range(first, min(first + size, self.num_envs)) for first in range(0, self.num_envs, size)]

    def _each(self, play: Callable[[_Group, Outputs], None], groups: list[_Group], run: _Run) -> TimeStep:
        shown, outputs = run.blank()
        if self._threads == 1 or groups[0].games.engine != "native":
            for group in groups:
                play(group, outputs)
            return shown
        pool = _pool(self._threads, os.getpid())
        tasks = [pool.submit(play, group, outputs) for group in groups]
        try:
            wait(tasks)
        finally:
            wait(tasks)  # After Ctrl-C too, as they write into the arrays.
        for task in tasks:
            task.result()
        return shown


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Threads that environments share. A forked process needs its own."""
    return ThreadPoolExecutor(threads)


def _seated(setup: Setup, bots: Mapping[str, str] | None) -> list[BotSpec | None]:
    """The bot in each seat, ready to play, or None where the agent sits."""
    game, seated = setup.game, list[BotSpec | None]([None] * setup.game.players)
    if not isinstance(bots, Mapping | None) or not all(isinstance(each, str) for each in (bots or {}).values()):
        raise wrong_call(f'bots gives some players a bot\'s name, as in {{"p2": "greedy"}}, and is not {bots!r}')
    for player, name in (bots or {}).items():
        seated[game.seat_of(player) - 1] = bot = parse_bot(name)
        if bot.name not in BOTS:
            raise wrong_call(f"only built-in bots can be seated here: {series(BOTS)}", "play your own as an agent")
        bot.check(game.graph)
        bot.prepare(game.graph)
    if all(seated):
        raise wrong_call("every seat has a bot", "leave one for the agent")
    return seated
