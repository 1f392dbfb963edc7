"""Determinization: sampling the histories that a player cannot tell from the real one.

A history is its steps, of which the player has not seen some. A Metropolis chain alters a few of those at a time, and
keeps a change only if a replay looks the same to the player. Each history is then as likely as chance makes it, with
every secret move taken to be random; open moves are taken to tell nothing but that they were legal.

The chain starts from a history that owes nothing to the truth if one can be found: it is built a step at a time, on
from the last turn's, and mended wherever it stops agreeing. Otherwise the chain starts from the real history, and runs
long enough to forget it.

In Kuhn poker, p1 holds the king after `king, ?`. The chain starts at `king, jack`; a redraw proposes `king, queen`,
which looks the same to p1 and is as likely, so it is kept. An exchange that moved the king would be refused.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import ceil
from random import Random

from rulewright.bots.legacy.renaming import Name, Renamer
from rulewright.bots.legacy.sampled_history import Changes, SampledHistory
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import Code, Simulator, State

_MIN_PROPOSALS = 2_000
_PROPOSALS_A_STEP = 20
_PROPOSALS_AN_OPTION = 3
_MAX_OPTIONS = 500
_RECENT = 64
"""Of each draw or secret action in the rules, so many of the latest get full effort. Older ones share a little."""
_MENDING_TRIES = 2_000

_renamer = lru_cache(maxsize=4)(Renamer)


class Sampler:
    """The worlds of one seat through one game: each state that it is given follows on from the last."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._last: list[Code] = []

    def worlds(self, state: State, count: int, random: Random) -> list[State]:
        """Some states that agree with all that the asked seat has observed; one, if it has missed nothing."""
        simulator, seat = self._simulator, state.asked
        if not hides_steps(simulator.graph):
            return [state]
        truth = SampledHistory(simulator, simulator.steps(state), seat)
        if not truth.unseen:
            return [state]
        if chain := self._built(truth, seat, random):
            chain.run(2 * chain.spacing)
        else:
            chain = _Chain(simulator, truth, random)
            chain.run(chain.time_to_forget)
        self._last = chain.history.steps
        return [chain.run(chain.spacing) for _ in range(count)]

    def _built(self, truth: SampledHistory, seat: int, random: Random) -> "_Chain | None":
        chain = _Chain(self._simulator, SampledHistory(self._simulator, self._last, seat, truth.observed), random)
        unseen = set(truth.unseen)
        news = [None if at in unseen else truth.steps[at] for at in range(len(self._last), len(truth.steps))]
        return chain if chain.follow(news) else None


class _Chain:
    def __init__(self, simulator: Simulator, history: SampledHistory, random: Random) -> None:
        self.history, self._random = history, random
        self._codebook, self._renamer = simulator.codebook, _renamer(simulator.codebook)
        self._efforts = self._shared_effort()

    def _shared_effort(self) -> list[float]:
        """The running total of the proposals that each unseen step deserves."""
        history = self.history
        sites = [self._codebook.step(history.steps[at])[0] for at in history.unseen]
        options = dict.fromkeys(sites, 1.0)  # The last card dealt had one, but may be exchanged with any.
        for at, site in zip(history.unseen, sites, strict=True):
            options[site] = min(_MAX_OPTIONS, max(options[site], 1 / history.odds[at]))
        totals, later, efforts = Counter(sites), Counter(sites), []
        for site in sites:
            later[site] -= 1
            share = 1 if later[site] < _RECENT else min(1, _RECENT / 4 / (totals[site] - _RECENT))
            efforts.append(share * (_PROPOSALS_A_STEP + _PROPOSALS_AN_OPTION * options[site]))
        return list(accumulate(efforts))

    @property
    def time_to_forget(self) -> int:
        return max(_MIN_PROPOSALS, ceil(self._efforts[-1]))

    @property
    def spacing(self) -> int:
        """The proposals between one world and the next."""
        return 4 + min(len(self.history.unseen), _RECENT) // 2

    def run(self, proposals: int) -> State:
        history, random = self.history, self._random
        for propose in random.choices((self._exchange, self._substitute, self._redraw), (11, 2, 7), k=proposals):
            changes = propose()
            replay = history.replay(changes, random) if changes else None
            if replay and random.random() < history.acceptance(replay):
                history.adopt(replay)
        return history.state

    # Starting without the truth

    def follow(self, news: Sequence[Code | None]) -> bool:
        """Adds steps, None for an unseen one, altering the earlier ones where it must. Says whether all fitted."""
        tries = _MENDING_TRIES
        for step in news:
            addition, mending = {len(self.history.steps): step}, Changes()
            while not self._take(mending | addition):
                if (tries := tries - 1) < 0:
                    return False
                if not self.history.unseen:
                    continue
                self.run(1)
                if step is not None and not self.history.allows(step) and self._random.random() < 0.8:
                    mending = self._supply(step)
                else:
                    mending = dict.fromkeys(self.history.unseen[-self._random.choice((1, 1, 2, 3, 4, 6, 8)) :])
        return True

    def _take(self, changes: Changes) -> bool:
        replay = self.history.replay(changes, self._random)
        if replay:
            self.history.adopt(replay)
            if None in changes.values():
                self._efforts = self._shared_effort()
        return replay is not None

    def _supply(self, step: Code) -> Changes:
        """A card that an open step names changes places with some unseen one, or goes back into the deck."""
        [place], history, names = self._some(1), self.history, self._renamer.names
        wanted = self._name_in(step)
        holders = [at for at in history.unseen if wanted in names(history.steps[at])][-2:] or [place]
        holder = self._random.choice(holders)
        if self._random.random() < 0.25:
            return {holder: None}
        return self._renamed(min(place, holder), wanted, self._name_in(history.steps[place]))

    # Proposals. Each is as likely as its reverse, but for the odds of what it draws afresh.

    def _some(self, count: int) -> list[int]:
        return self._random.choices(self.history.unseen, cum_weights=self._efforts, k=count)

    def _name_in(self, step: Code) -> Name | None:
        names = self._renamer.names(step)
        return self._random.choice(names) if names else None

    def _redraw(self) -> Changes:
        """One step, a few, or a run of them: an observed total, say, lets none change alone."""
        if size := self._random.choice((1, 1, 1, 1, 2, 2, 2, 3, 0, 0)):
            return dict.fromkeys(self._some(size))
        first = self.history.unseen.index(self._some(1)[0])
        return dict.fromkeys(self.history.unseen[first : first + self._random.choice((2, 3, 5, 8))])

    def _exchange(self) -> Changes:
        """Two cards change places, and mostly whatever was secretly done with one is then done with the other."""
        places, steps = sorted(self._some(2)), self.history.steps
        changes = self._renamed(places[0], self._name_in(steps[places[0]]), self._name_in(steps[places[1]]))
        return changes if self._random.random() < 0.8 else {at: changes[at] for at in places if at in changes}

    def _substitute(self) -> Changes:
        """Any other card takes the place of one, such as a card that is still in the deck."""
        [place] = self._some(1)
        name = self._name_in(self.history.steps[place])
        if name is None or name[0] is None:
            return {}
        return self._renamed(place, name, (name[0], self._random.randint(1, len(name[0].members))))

    def _renamed(self, first: int, one: Name | None, other: Name | None) -> Changes:
        """The unseen steps from `first` on, with each name for the other."""
        if one is None or other is None or one == other or one[0] is not other[0]:
            return {}
        names, steps, unseen, either = self._renamer.names, self.history.steps, self.history.unseen, {one, other}
        changes = {
            at: self._renamer.renamed(steps[at], *one, other[1])
            for at in unseen[unseen.index(first) :]
            if not either.isdisjoint(names(steps[at]))
        }
        return {} if None in changes.values() else changes
