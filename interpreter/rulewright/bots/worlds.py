"""Samples the histories that a player cannot tell from the real one.

A history is its steps, of which the player has not seen some. Drawing those afresh is tried first, but once much has
been played it almost never agrees with what the player observed. So a Metropolis chain alters a few at a time, and
keeps a change only if a replay looks the same to the player. Each history is as likely as chance makes it, with every
secret move taken to be random; open moves are taken to tell nothing but that they were legal.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from math import ceil, exp, log
from random import Random
from typing import NamedTuple

from rulewright.bots.renaming import Renamer
from rulewright.bots.simulator import CHANCE, Code, Simulator, State
from rulewright.bots.traits import hides_steps
from rulewright.diagnostics import PlayError
from rulewright.engine import Machine, views
from rulewright.evaluate import Fault
from rulewright.graph.types import Kind

_FRESH_TRIES = 6
_FEWEST_PROPOSALS = 400
_PROPOSALS_A_STEP = 20
_PROPOSALS_AN_OPTION = 3
_MOST_OPTIONS = 500
_RECENT = 64
"""Of each draw or secret action in the rules, so many of the latest get full effort. Older ones share a little."""
_STRIDE = 64
"""A replay is checked after so many steps, then twice as many, and so on: most go wrong soon."""

Changes = dict[int, Code | None]
"""New steps by their place in the history. None is one to draw afresh."""

_renamer = lru_cache(maxsize=4)(Renamer)


def worlds(simulator: Simulator, state: State, seat: int, count: int, random: Random) -> list[State]:
    """So many states that agree with all that the seat has observed, or the state itself if it has missed nothing."""
    if not hides_steps(simulator.graph):
        return [state]
    chain = _Chain(simulator, state, seat, random)
    if not chain.unseen:
        return [state]
    # A history drawn afresh owes nothing to the real one, which the chain otherwise has to forget.
    fresh = any(chain.restart() for _ in range(_FRESH_TRIES))
    spacing = 4 + min(len(chain.unseen), _RECENT) // 2
    chain.run(2 * spacing if fresh else chain.time_to_forget)
    return [chain.run(spacing) for _ in range(count)]


def random_step(simulator: Simulator, state: State, random: Random) -> Code:
    moves = simulator.moves(state)
    return random.choices(moves, simulator.weights(state))[0] if state.asked == CHANCE else random.choice(moves)


def _failure(simulator: Simulator, steps: Sequence[Code], seat: int) -> PlayError:
    """Steps that were played can fail to be observed only where a `seen by` fails."""
    machine, texts = Machine(simulator.graph), [simulator.codebook.text(code) for code in steps]
    try:
        views.view_json(machine, reduce(machine.play, texts, machine.start()), seat + 1)
    except Fault as fault:
        return PlayError(fault.problem, texts)
    raise AssertionError("the executors disagree on what a player observes")


class _Replay(NamedTuple):
    """A changed history that agrees with the observations. `odds` are those of its steps from `first` on."""

    first: int
    steps: list[Code]
    odds: list[float]
    state: State


class _Chain:
    def __init__(self, simulator: Simulator, state: State, seat: int, random: Random) -> None:
        self._simulator, self._seat, self._random = simulator, seat, random
        self._renamer = _renamer(simulator.codebook)
        self._state, self._steps = state, simulator.steps(state)
        self._states = {0: simulator.start()}  # before some of the steps
        trace = simulator.observe(self._states[0], self._steps, seat)
        if len(trace.marks) < len(self._steps):
            raise _failure(simulator, self._steps[: len(trace.marks) + 1], seat)
        self._marks, self._odds = list(trace.marks), list(trace.odds)
        self.unseen = [at for at, unseen in enumerate(trace.unseen) if unseen]
        self._efforts: list[float] = []
        self._share_effort()

    def _share_effort(self) -> None:
        sites = [self._simulator.codebook.step(self._steps[at])[0] for at in self.unseen]
        totals, later = Counter(sites), Counter(sites)
        options = dict.fromkeys(sites, 1.0)  # The last card dealt had one, but may be exchanged with any.
        for at, site in zip(self.unseen, sites, strict=True):
            options[site] = min(_MOST_OPTIONS, max(options[site], 1 / self._odds[at]))
        efforts = []
        for site in sites:
            later[site] -= 1
            share = 1 if later[site] < _RECENT else min(1, _RECENT / 4 / (totals[site] - _RECENT))
            efforts.append(share * (_PROPOSALS_A_STEP + _PROPOSALS_AN_OPTION * options[site]))
        self._efforts = list(accumulate(efforts))

    @property
    def time_to_forget(self) -> int:
        return max(_FEWEST_PROPOSALS, ceil(self._efforts[-1]))

    def restart(self) -> bool:
        """Draws every unseen step afresh, and says whether that gave a history that agrees."""
        replay = self._replay(dict.fromkeys(self.unseen))
        if replay:
            self._adopt(replay)
            self._share_effort()
        return replay is not None

    def run(self, proposals: int) -> State:
        kinds: Sequence[Callable[[], Changes]] = (self._exchange, self._substitute, self._redraw)
        for propose in self._random.choices(kinds, (9, 3, 8), k=proposals):
            changes = propose()
            replay = self._replay(changes) if changes else None
            if replay and self._random.random() < self._ratio(replay, changes):
                self._adopt(replay)
        return self._state

    # Proposals. Each is as likely as its reverse, but for the odds of what it draws afresh.

    def _some(self, count: int) -> list[int]:
        return self._random.choices(self.unseen, cum_weights=self._efforts, k=count)

    def _redraw(self) -> Changes:
        """One step, a few, or a run of them: an observed total, say, lets none change alone."""
        size = self._random.choice((1, 1, 1, 1, 2, 2, 2, 3, 0, 0))
        if size:
            return dict.fromkeys(self._some(size))
        first = self.unseen.index(self._some(1)[0])
        return dict.fromkeys(self.unseen[first : first + self._random.choice((2, 3, 5, 8))])

    def _exchange(self) -> Changes:
        """Two cards change places, and whatever was secretly done with one is done with the other."""
        first, second = sorted(self._some(2))
        ones, others = self._renamer.names(self._steps[first]), self._renamer.names(self._steps[second])
        if not ones or not others:
            return {}
        (kind, one), (other_kind, other) = self._random.choice(ones), self._random.choice(others)
        return self._renamed((first, second), kind, one, other) if kind is other_kind else {}

    def _substitute(self) -> Changes:
        """Any other card takes the place of one, such as a card that is still in the deck."""
        [first] = self._some(1)
        names = self._renamer.names(self._steps[first])
        kind, one = self._random.choice(names) if names else (None, 0)
        return self._renamed((first,), kind, one, self._random.randint(1, len(kind.members))) if kind else {}

    def _renamed(self, places: tuple[int, ...], kind: Kind | None, one: int, other: int) -> Changes:
        """At those places alone, or else from the first of them on."""
        if one == other:
            return {}
        names, steps, either = self._renamer.names, self._steps, {(kind, one), (kind, other)}
        reach = places if self._random.random() < 0.2 else self.unseen[self.unseen.index(places[0]) :]
        changes = {
            at: self._renamer.renamed(steps[at], kind, one, other)
            for at in reach
            if not either.isdisjoint(names(steps[at]))
        }
        return {} if None in changes.values() else changes

    # Replaying

    def _replay(self, changes: Changes) -> _Replay | None:
        simulator, steps, odds = self._simulator, self._steps.copy(), []
        first = at = min(changes)
        state, stride = self._state_before(first), _STRIDE
        redrawn = sorted((place for place, code in changes.items() if code is None), reverse=True)
        for place, code in changes.items():
            if code is not None:
                steps[place] = code
        while at < len(steps):
            if redrawn and redrawn[-1] == at:
                steps[redrawn.pop()] = random_step(simulator, state, self._random)
            stop = min(at + stride, redrawn[-1] if redrawn else len(steps))
            reached, marks, more, _ = simulator.observe(state, steps[at:stop], self._seat)
            if reached is None or marks != self._marks[at : at + len(marks)]:
                return None
            state, at, stride = reached, at + len(marks), 2 * stride
            odds += more
            if at < stop:
                twin = self._twin(state, steps[at])
                if twin is None:
                    return None
                steps[at] = twin
        return _Replay(first, steps, odds, state)

    def _twin(self, state: State, code: Code) -> Code | None:
        """A step written the same as one that is not on offer: a secret may decide which line of the rules asks."""
        codebook, moves = self._simulator.codebook, self._simulator.moves(state)
        site, pending = codebook.step(code)[0], codebook.step(moves[0])[0]
        if site.routine is pending.routine and site.node == pending.node:
            return None
        return next((move for move in moves if codebook.text(move) == codebook.text(code)), None)

    def _state_before(self, place: int) -> State:
        if place not in self._states:
            known = max(at for at in self._states if at < place)
            state = self._simulator.observe(self._states[known], self._steps[known:place], self._seat).state
            assert state is not None
            self._states[place] = state
        return self._states[place]

    def _ratio(self, replay: _Replay, changes: Changes) -> float:
        """How much likelier the new history is than the old, leaving out the steps that were drawn by their odds."""
        before = self._odds[replay.first :]
        if replay.odds == before:
            return 1.0
        pairs = enumerate(zip(replay.odds, before, strict=True), replay.first)
        gain = sum(log(new / old) for at, (new, old) in pairs if new != old and changes.get(at, 0) is not None)
        return exp(min(gain, 0))

    def _adopt(self, replay: _Replay) -> None:
        self._state, self._steps, self._odds[replay.first :] = replay.state, replay.steps, replay.odds
        self._states = {at: state for at, state in self._states.items() if at <= replay.first}
