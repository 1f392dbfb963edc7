"""The kernels of a vector environment: lanes, in each of which one game follows another."""

from __future__ import annotations

from typing import NamedTuple

from rulewright.adapters.numbering import MAX_NUMBERS
from rulewright.adapters.setup import Payment
from rulewright.bots.agent import Agent
from rulewright.bots.lines import RulesFailed
from rulewright.bots.numbers import mix
from rulewright.bots.referee import Referee
from rulewright.runtime.model import FAILED, OVER, ForwardModel, GameState, kernel, scratch, store, unchecked

NONE = -1
MAX_UNASKED = 1_000
"""Games in a row that may end before the agent is asked."""
_FACTOR, _MASK = 0x2545F4914F6CDD1D, 2**63 - 1


class NeverAsked(Exception):
    """`MAX_UNASKED` games have gone by in one lane."""


class Terms(NamedTuple):
    """What all lanes share. `teams` is empty if they depend on the state."""

    seed: int
    max_steps: int
    cells: int
    actions: int
    payment: Payment
    pays_changes: bool
    teams: list[int]


class Ledger(NamedTuple):
    """Lists that Python lends, with a row for every lane: its action, the games it has begun, and the rewards paid."""

    actions: list[int]
    games: list[int]
    paid: list[float]


class Outputs(NamedTuple):
    """The addresses of a step's arrays, with a row for every lane. All but the observations begin as zeros."""

    observation: int
    action_mask: int
    player: int
    terminated: int
    truncated: int


def key_of(action: int, site: int) -> int:
    return site * MAX_NUMBERS + action


@kernel
class NumberMap:
    """An open hash table from numbers to numbers, none of which is `NONE`."""

    _slots: list[tuple[int, int]]
    _count: int = 0

    def __init__(self) -> None:
        self._slots = [(0, NONE)] * 256

    @unchecked
    def get(self, key: int) -> int:
        return self._slots[self._slot(key)][1]

    def add_all(self, keys: list[int], values: list[int]) -> None:
        self._count += len(keys)
        while 8 * self._count > len(self._slots):
            old, self._slots = self._slots, [(0, NONE)] * (2 * len(self._slots))
            for each in old:
                if each[1] != NONE:
                    self._slots[self._slot(each[0])] = each
        for at, key in enumerate(keys):
            self._slots[self._slot(key)] = key, values[at]

    @unchecked
    def _slot(self, key: int) -> int:
        mask = len(self._slots) - 1
        slot = (key * _FACTOR & _MASK) >> 36 & mask
        while self._slots[slot][0] != key and self._slots[slot][1] != NONE:
            slot = slot + 1 & mask
        return slot


@kernel
class Lane:
    """One place of a vector environment, with its game. It keeps what it takes to go back one step."""

    number: int
    referee: Referee
    offered: list[int]
    """The legal actions are the first `count` of these."""
    count: int = 0
    chosen: int = 0
    length: int = 0
    """How many steps its game had before the last action."""
    ended: list[int]
    """The steps of that game, if it has ended since."""

    def __init__(self, model: ForwardModel, number: int, agents: list[Agent | None]) -> None:
        self.number, self.referee, self.offered, self.ended = number, Referee(model, agents, 0), [], []

    def earlier_steps(self) -> list[int]:
        steps = self.ended if self.ended else self.referee.steps
        return [steps[at] for at in range(self.length)]


@kernel
class Lanes:
    """Some lanes that one thread plays. Each game's luck follows from the seed, its lane and its number there."""

    lanes: list[Lane]
    current: Lane
    """The lane that is being played, or was when something was raised."""
    actions: NumberMap
    """The action of each step that has been met."""
    steps: NumberMap
    """The reverse, by `key_of` an action at a decision."""
    unknown: list[int]
    """The steps on offer that those lack. Python adds them, and calls `mark_again`."""
    _unmarked: list[Lane]
    _origin: GameState
    _terms: Terms
    _ledger: Ledger

    def __init__(
        self, model: ForwardModel, first: int, agents: list[list[Agent | None]], terms: Terms, ledger: Ledger
    ) -> None:
        self.lanes = [Lane(model, first + at, agents[at]) for at in range(len(agents))]
        self.current, self.actions, self.steps = self.lanes[0], NumberMap(), NumberMap()
        self.unknown, self._unmarked, self._origin, self._terms, self._ledger = [], [], model.start(), terms, ledger

    def reset(self, outputs: Outputs) -> int:
        """Begins each lane's next game. Gives the number of `unknown` steps."""
        for lane in self.lanes:
            self.current = lane
            self._begin(lane)
            self._show(lane, outputs)
        return len(self.unknown)

    def resume(self, outputs: Outputs, steps: list[list[int]]) -> int:
        """Takes up each lane's latest game after some steps. Gives the number of `unknown` steps."""
        for at, lane in enumerate(self.lanes):
            self.current = lane
            lane.referee = lane.referee.next_game(self._origin, self._seed(lane))
            for step in steps[at]:
                lane.referee.play(step)
            self._mark(lane, outputs)
        return len(self.unknown)

    @unchecked
    def choose(self) -> bool:
        """Finds the step for each lane's action, and says whether all are legal."""
        for lane in self.lanes:
            action, offered, found = self._ledger.actions[lane.number], lane.offered, 0
            for at in range(lane.count):
                found += offered[at] == action
            if not found:
                self.current = lane
                return False
            lane.chosen = self.steps.get(key_of(action, lane.referee.state.site()))
            lane.length = len(lane.referee.steps)
            lane.ended.clear()
        return True

    def step(self, outputs: Outputs) -> int:
        """Plays the steps that were chosen. Gives the number of `unknown` steps."""
        for lane in self.lanes:
            self.current = lane
            lane.referee.play(lane.chosen)
            has_ended = not self._play_on(lane.referee)
            if has_ended or self._terms.pays_changes:
                self._pay(lane)
            if has_ended:
                ending = outputs.terminated if lane.referee.state.asked == OVER else outputs.truncated
                store(ending + lane.number, 1, 1)
                for step in lane.referee.steps:
                    lane.ended.append(step)
                self._begin(lane)
            self._show(lane, outputs)
        return len(self.unknown)

    def mark_again(self, outputs: Outputs) -> None:
        self.unknown.clear()
        while self._unmarked:
            self._mark(self._unmarked.pop(), outputs)

    def _seed(self, lane: Lane) -> int:
        return mix(mix(self._terms.seed, lane.number), self._ledger.games[lane.number])

    def _begin(self, lane: Lane) -> None:
        for _ in range(MAX_UNASKED):
            self._ledger.games[lane.number] += 1
            lane.referee = lane.referee.next_game(self._origin, self._seed(lane))
            if self._play_on(lane.referee):
                return
        raise NeverAsked

    def _play_on(self, referee: Referee) -> bool:
        """Plays chance and the bots. Says whether the agent is then asked, in a game that is not cut short."""
        if (left := self._terms.max_steps - len(referee.steps)) > 0:
            referee.run(referee.decisions + left)
        if referee.state.asked == FAILED:
            raise RulesFailed
        return referee.state.asked >= 0 and len(referee.steps) < self._terms.max_steps

    def _pay(self, lane: Lane) -> None:
        state = lane.referee.state
        if results := state.results():
            if not (teams := self._terms.teams if self._terms.teams else state.teams()):
                raise RulesFailed
            self._terms.payment.pay(results, teams, self._ledger.paid, lane.number * len(teams))

    @unchecked
    def _show(self, lane: Lane, outputs: Outputs) -> None:
        state = lane.referee.state
        store(outputs.player + 8 * lane.number, state.asked)
        if not state.encode(state.asked, outputs.observation + 4 * self._terms.cells * lane.number):
            raise RulesFailed
        self._mark(lane, outputs)

    @unchecked
    def _mark(self, lane: Lane, outputs: Outputs) -> None:
        row, offered, actions = outputs.action_mask + self._terms.actions * lane.number, lane.offered, self.actions
        with scratch():
            moves, known = lane.referee.state.moves(), len(self.unknown)
            lane.count = len(moves)
            while len(offered) < len(moves):
                offered.append(0)
            for at in range(len(moves)):
                offered[at] = action = actions.get(moves[at])
                if action == NONE:
                    self.unknown.append(moves[at])
                else:
                    store(row + action, 1, 1)
            if len(self.unknown) > known:
                self._unmarked.append(lane)
