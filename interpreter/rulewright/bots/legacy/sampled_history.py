"""A history that can be altered in the steps that a seat has not seen, as long as it goes on looking the same."""

from collections.abc import Sequence
from math import exp, log
from random import Random
from typing import NamedTuple

from rulewright.diagnostics import PlayError
from rulewright.runtime.simulator import CHANCE, Code, Simulator, State

Changes = dict[int, Code | None]
"""New steps by their place in the history, or just past its end. None is one to draw afresh."""

_STRIDE = 128
"""A replay is checked after so many steps, then twice as many, and so on: most go wrong soon."""


class Replay(NamedTuple):
    """A changed history that agrees with the observations. `odds` are those of its steps from `first` on."""

    changes: Changes
    first: int
    steps: list[Code]
    odds: list[float]
    state: State


def random_step(simulator: Simulator, state: State, random: Random) -> Code:
    moves = simulator.moves(state)
    return random.choices(moves, simulator.weights(state))[0] if state.asked == CHANCE else random.choice(moves)


class SampledHistory:
    """Steps that agree with what a seat has `observed`, which may run ahead of them; by default, what they show."""

    def __init__(self, simulator: Simulator, steps: list[Code], seat: int, observed: Sequence[int] = ()) -> None:
        self._simulator, self._seat = simulator, seat
        self._states = {0: simulator.start()}  # before some of the steps
        trace = simulator.observe(self._states[0], steps, seat)
        if trace.state is None or len(trace.marks) < len(steps):
            raise _failure(simulator, steps[: len(trace.marks) + 1], seat)
        self.state, self.steps, self.odds = trace.state, steps, list(trace.odds)
        self.observed = list(observed or trace.marks)
        self.unseen = [at for at, unseen in enumerate(trace.unseen) if unseen]

    def replay(self, changes: Changes, random: Random) -> Replay | None:
        """The history with some changes; None if it is illegal, or would look different."""
        simulator, odds = self._simulator, list[float]()
        steps = self.steps + [0] * (len(self.steps) in changes)
        first = at = min(changes)
        state, stride = self._state_before(first), _STRIDE
        redrawn = sorted((place for place, code in changes.items() if code is None), reverse=True)
        for place, code in changes.items():
            steps[place] = code or 0
        while at < len(steps):
            if redrawn and redrawn[-1] == at:
                steps[redrawn.pop()] = random_step(simulator, state, random)
            stop = min(at + stride, redrawn[-1] if redrawn else len(steps))
            reached, marks, more, _ = simulator.observe(state, steps[at:stop], self._seat)
            if reached is None or marks != self.observed[at : at + len(marks)]:
                return None
            state, at, stride = reached, at + len(marks), 2 * stride
            odds += more
            if at < stop:
                twin = self._twin(state, steps[at])
                if twin is None:
                    return None
                steps[at] = twin
        return Replay(changes, first, steps, odds, state)

    def allows(self, step: Code) -> bool:
        """Whether a step could come next, whatever it would look like."""
        return bool(self._simulator.observe(self.state, (step,), self._seat).marks)

    def acceptance(self, replay: Replay) -> float:
        """The Metropolis ratio: new odds over old, leaving out the steps that were themselves drawn by their odds."""
        before, changes = self.odds[replay.first :], replay.changes
        if replay.odds == before:
            return 1.0
        pairs = enumerate(zip(replay.odds, before, strict=True), replay.first)
        gain = sum(log(new / old) for at, (new, old) in pairs if new != old and changes.get(at, 0) is not None)
        return exp(min(gain, 0))

    def adopt(self, replay: Replay) -> None:
        if replay.changes.get(len(self.steps), 0) is None:
            self.unseen.append(len(self.steps))
        self.state, self.steps, self.odds[replay.first :] = replay.state, replay.steps, replay.odds
        self._states = {at: state for at, state in self._states.items() if at <= replay.first}

    def _twin(self, state: State, code: Code) -> Code | None:
        """A step written the same as one that is not on offer: a secret may decide which line of the rules asks."""
        codebook, moves = self._simulator.codebook, self._simulator.moves(state)
        site, pending = codebook.step(code)[0], codebook.step(moves[0])[0]
        if site.routine is pending.routine and site.node == pending.node:
            return None
        return next((move for move in moves if codebook.text(move) == codebook.text(code)), None)

    def _state_before(self, place: int) -> State:
        if place == len(self.steps):
            return self.state
        if place not in self._states:
            known = max(at for at in self._states if at < place)
            state = self._simulator.observe(self._states[known], self.steps[known:place], self._seat).state
            assert state is not None
            self._states[place] = state
        return self._states[place]


def _failure(simulator: Simulator, steps: Sequence[Code], seat: int) -> PlayError:
    """The error that stopped an observation. Steps that were played can fail there only in a `seen by`."""
    try:
        simulator.history(simulator.after(simulator.start(), steps)).view(seat + 1)
    except PlayError as error:
        return error
    raise AssertionError("the executors disagree on what a player observes")
