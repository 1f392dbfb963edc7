"""The belief of a seat that has missed some steps: worlds sampled from its observations alone.

A world is the end of a history that looks, to the seat, just as the game has. One such history is kept, and mended as
observations come. A Metropolis chain then alters its unseen steps, so that each history is as likely as chance makes
it, and the particles are copies of where it leads. They are kept from turn to turn for as long as they fit.

In Kuhn poker, p1 holds the king after `king, ?`. The history is `king, jack`, say. A redraw proposes `king, queen`,
which looks the same to p1 and is as likely, so it is kept. Had it been p1's own card that changed, it would not be.
"""

from rulewright.bots.agent import Belief
from rulewright.bots.mending import Mender
from rulewright.bots.numbers import Rng
from rulewright.bots.recall import UNSEEN, Recall
from rulewright.bots.sampled_history import REDRAW, RENAME, Proposal, SampledHistory
from rulewright.runtime.model import NO_STEP, ForwardModel, GameState, kernel, scratch

_MENDING_EFFORT = 300_000
"""The steps that may be replayed to fit one observation. After each failure it is halved, down to the least."""
_INTERPRETED_MENDING_EFFORT = 20_000
_LEAST_MENDING_EFFORT = 2_000
_HOT = 1024
"""The heat of a step whose last change made another world. It is its share of the proposals."""
_BURN_IN = 8
_MAX_EXTRA_STEPS = 2_000


def _full_effort(model: ForwardModel) -> int:
    return _MENDING_EFFORT if model.compiled else _INTERPRETED_MENDING_EFFORT


@kernel
class ParticleBelief(Belief):
    """Worlds that fit a `Recall`."""

    _model: ForwardModel
    _recall: Recall
    _random: Rng
    _history: SampledHistory
    _mender: Mender
    _effort: int
    _proposal: Proposal
    _heat: list[int]
    _totals: list[int]
    _particles: list[GameState]
    _weights: list[float]
    _alive: int  # the first so many particles fit the first `_followed` observations
    _followed: int
    _next: int
    _heeded: int  # so many of the revealed steps are in the history, or lie beyond it

    def __init__(self, model: ForwardModel, recall: Recall) -> None:
        self._model, self._recall, self._random, self._proposal = model, recall, Rng(0), Proposal()
        self._history = SampledHistory(model, recall, self._random)
        self._mender, self._effort = Mender(model, recall, self._history, self._random), _full_effort(model)
        self._heat, self._totals, self._particles, self._weights = [], [], [], []
        self._alive = self._followed = self._next = self._heeded = 0

    def update(self, worlds: int, seed: int) -> bool:
        self._random.seed(seed)
        self.exact = not self._recall.unseen
        self._drop_guesses()
        self._filter()
        wanted = 1 if self.exact else worlds
        if self._alive < wanted:
            self._replenish(wanted)
        return self._alive > 0

    def sample(self, random: Rng) -> GameState:
        """Gives each particle in its turn."""
        self._next = (self._next + 1) % self._alive
        return self._particles[self._next].clone()

    def _drop_guesses(self) -> None:
        """Takes back the history's guesses at moves that have since been announced, which are its last few steps."""
        for at in range(self._heeded, len(self._recall.revealed)):
            self._history.truncate(self._recall.revealed[at])
        self._heeded = len(self._recall.revealed)
        del self._heat[min(len(self._heat), len(self._recall.unseen)) :]

    def _filter(self) -> None:
        """Plays the new steps in each particle, and drops it if it stops fitting, or by lot if it made them rarer."""
        likeliest = 0.0
        for at in range(self._alive):
            self._weights[at] = self._follow(self._particles[at])
            likeliest = max(likeliest, self._weights[at])
        particles, alive = self._particles, 0
        for at in range(self._alive):
            if self._random.uniform() * likeliest < self._weights[at]:
                particles[alive], particles[at], alive = particles[at], particles[alive], alive + 1
        self._alive, self._followed = alive, len(self._recall.texts)

    def _follow(self, state: GameState) -> float:
        """Plays the new steps in a state. Gives the odds of those that were seen, or 0 if they do not fit."""
        history, weight = self._history, 1.0
        for at in range(self._followed, len(self._recall.texts)):
            if (step := history.step_for(state, at)) == NO_STEP:
                return 0.0
            if self._recall.texts[at] != UNSEEN:
                weight *= history.likelihood(state, step, at)
            if not history.take(state, step, at):
                return 0.0
        return weight

    def _replenish(self, wanted: int) -> None:
        self._mender.tries, before = 0, self._history.replayed
        if not self._mender.catch_up(self._effort):
            self._effort = max(_LEAST_MENDING_EFFORT, self._effort // 2)
            return
        self._effort = _full_effort(self._model)
        spacing = self._share_out_proposals()
        # What was hard to find is slow to mix.
        tries, replayed = self._mender.tries, self._history.replayed - before
        extra = min(tries, tries * _MAX_EXTRA_STEPS // (replayed + 1))
        self._mix(_BURN_IN + spacing + extra)
        while self._alive < wanted:
            self._mix(spacing + extra // (2 * wanted))
            if self._alive == len(self._particles):
                self._particles.append(self._history.state.clone())
                self._weights.append(0.0)
            self._particles[self._alive].copy_from(self._history.state)
            self._alive += 1

    def _share_out_proposals(self) -> int:
        """Fixes each unseen step's share for this decision. Gives the proposals between one particle and the next."""
        while len(self._heat) < len(self._recall.unseen):
            self._heat.append(_HOT)
        self._totals.clear()
        total = 0
        for heat in self._heat:
            total += heat
            self._totals.append(total)
        return 2 + total // (2 * _HOT)

    def _mix(self, proposals: int) -> None:
        history = self._history
        for _ in range(proposals if self._heat else 0):
            chosen, moved = self._propose(), False
            if history.replay(self._proposal, lenient=False) and self._random.uniform() < history.ratio:
                history.adopt()
                moved = not history.rejoined
            self._heat[chosen] = _HOT if moved else max(1, self._heat[chosen] * 3 // 4)

    def _propose(self) -> int:
        """Makes a proposal that is as likely as its reverse, but for what it draws. Gives its first unseen step."""
        proposal, random, unseen = self._proposal, self._random, self._recall.unseen
        proposal.begin(len(self._history.steps))
        first, second, kind = random.weighted(self._totals), random.weighted(self._totals), random.below(16)
        if kind < 4:
            proposal.add(unseen[first], REDRAW)
        elif kind < 7:
            # Another card takes the place of one, and whatever was secretly done with one is done with the other.
            self._rename_from(first + 1)
            proposal.add(unseen[first], REDRAW)
            proposal.substitutes = True
        elif kind < 9:
            length = 2 + random.below(7)
            first = max(0, min(first, len(unseen) - length))
            for at in range(first, min(first + length, len(unseen))):
                proposal.add(unseen[at], REDRAW)
        elif kind < 10:
            proposal.add(unseen[first], REDRAW)
            proposal.add(unseen[second], REDRAW)
        else:
            first, second = min(first, second), max(first, second)
            self._exchange(first, second, kind < 14)
        return first

    def _exchange(self, first: int, second: int, throughout: bool) -> None:
        """Two cards change places, in two steps or from the first on."""
        proposal, unseen, steps = self._proposal, self._recall.unseen, self._history.steps
        with scratch():
            ones, others = self._model.names(steps[unseen[first]]), self._model.names(steps[unseen[second]])
            if not (ones and others):
                return
            proposal.one, proposal.other = ones[self._random.below(len(ones))], others[self._random.below(len(others))]
        if proposal.one != proposal.other:
            proposal.add(unseen[first], RENAME)
            proposal.add(unseen[second], RENAME)
            if throughout:
                self._rename_from(first)

    def _rename_from(self, first: int) -> None:
        for at in range(first, len(self._recall.unseen)):
            self._proposal.add(self._recall.unseen[at], RENAME)
