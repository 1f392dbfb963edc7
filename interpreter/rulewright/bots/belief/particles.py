"""The belief of a seat that has missed some steps: a particle filter over the worlds that fit its observations.

A world is the end of a history that looks, to the seat, just as the game has. Its posterior probability is

    P(history | observations) ∝ the product of the odds of its chance outcomes and of its unseen moves

Particles are played on from turn to turn, and each is kept by lot, in proportion to the odds of the steps that were
seen. New ones come from one history, which `repair` keeps fitting. A Metropolis chain alters its unseen steps, and
accepts each change that fits with probability min(1, new odds / old odds). See Hastings, "Monte Carlo Sampling Methods
Using Markov Chains and Their Applications" (1970), and for such moves within a filter, Gilks and Berzuini, "Following a
moving target: Monte Carlo inference for dynamic Bayesian models" (2001).

In Kuhn poker, p1 holds the king after `king, ?`. The history is `king, jack`, say. A redraw proposes `king, queen`,
which looks the same to p1 and is as likely, so it is kept. Had it been p1's own card that changed, it would not be.
"""

from rulewright.bots.agent import Belief
from rulewright.bots.belief.recall import UNSEEN, Recall
from rulewright.bots.belief.repair import HistoryRepair
from rulewright.bots.belief.sampled_history import REDRAW, RENAME, Proposal, SampledHistory
from rulewright.bots.lines import World
from rulewright.bots.numbers import Rng
from rulewright.runtime.model import NO_STEP, ForwardModel, kernel, scratch

_REPAIR_EFFORT = 300_000
"""The steps that may be replayed to fit one observation. After each failure it is halved, down to the least."""
_INTERPRETED_REPAIR_EFFORT = 20_000
_LEAST_REPAIR_EFFORT = 2_000
_FULL_RATE = 1024
"""The proposal rate of a step whose last change made another world. Each change that does not lowers it."""
_BURN_IN = 8
_MAX_EXTRA_STEPS = 2_000


def _full_effort(model: ForwardModel) -> int:
    return _REPAIR_EFFORT if model.compiled else _INTERPRETED_REPAIR_EFFORT


@kernel
class Particle(World):
    """A world, with the odds of the steps that were seen since the last decision."""

    weight: float = 0.0


@kernel
class ParticleBelief(Belief):
    """Worlds that fit a `Recall`."""

    _model: ForwardModel
    _recall: Recall
    _random: Rng
    _history: SampledHistory
    _repair: HistoryRepair
    _effort: int
    _proposal: Proposal
    _proposal_rates: list[int]
    _totals: list[int]
    _particles: list[Particle]
    _alive: int  # the first so many particles fit the first `_followed` observations
    _followed: int
    _next: int
    _heeded: int  # so many of the revealed steps are in the history, or lie beyond it

    def __init__(self, model: ForwardModel, recall: Recall) -> None:
        self._model, self._recall, self._random, self._proposal = model, recall, Rng(0), Proposal()
        self._history = SampledHistory(model, recall, self._random)
        self._repair, self._effort = HistoryRepair(model, recall, self._history, self._random), _full_effort(model)
        self._proposal_rates, self._totals, self._particles = [], [], []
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

    def sample(self) -> World:
        """Gives each particle in its turn."""
        self._next = (self._next + 1) % self._alive
        return self._particles[self._next]

    def _drop_guesses(self) -> None:
        """Takes back the history's guesses at moves that have since been announced, which are its last few steps."""
        for at in range(self._heeded, len(self._recall.revealed)):
            self._history.truncate(self._recall.revealed[at])
        self._heeded = len(self._recall.revealed)
        del self._proposal_rates[min(len(self._proposal_rates), len(self._recall.unseen)) :]

    def _filter(self) -> None:
        """Plays the new steps in each particle, and drops it if it stops fitting, or by lot if it made them rarer."""
        particles, likeliest, alive = self._particles, 0.0, 0
        for at in range(self._alive):
            particles[at].weight = self._follow(particles[at])
            likeliest = max(likeliest, particles[at].weight)
        for at in range(self._alive):
            if self._random.uniform() * likeliest < particles[at].weight:
                particles[alive], particles[at], alive = particles[at], particles[alive], alive + 1
        self._alive, self._followed = alive, len(self._recall.texts)

    def _follow(self, world: World) -> float:
        """Plays the new steps in a world. Gives the odds of those that were seen, or 0 if they do not fit."""
        history, state, weight = self._history, world.state, 1.0
        for at in range(self._followed, len(self._recall.texts)):
            if (step := history.step_for(state, at)) == NO_STEP:
                return 0.0
            if self._recall.texts[at] != UNSEEN:
                weight *= history.likelihood(state, step, at)
            if not history.take(state, step, at):
                return 0.0
            world.steps.append(step)
        return weight

    def _replenish(self, wanted: int) -> None:
        self._repair.tries, before = 0, self._history.replayed
        if not self._repair.catch_up(self._effort):
            self._effort = max(_LEAST_REPAIR_EFFORT, self._effort // 2)
            return
        self._effort = _full_effort(self._model)
        spacing = self._share_out_proposals()
        # What was hard to find is slow to mix.
        tries, replayed = self._repair.tries, self._history.replayed - before
        extra = min(tries, tries * _MAX_EXTRA_STEPS // (replayed + 1))
        self._mix(_BURN_IN + spacing + extra)
        while self._alive < wanted:
            self._mix(spacing + extra // (2 * wanted))
            self._add_particle()

    def _add_particle(self) -> None:
        """Makes a copy of the history one more particle."""
        if self._alive == len(self._particles):
            self._particles.append(Particle(self._history.state.clone()))
        particle = self._particles[self._alive]
        particle.state.copy_from(self._history.state)
        particle.steps.clear()
        for taken in self._history.taken:
            particle.steps.append(taken.step)
        self._alive += 1

    def _share_out_proposals(self) -> int:
        """Fixes each unseen step's share for this decision. Gives the proposals between one particle and the next."""
        while len(self._proposal_rates) < len(self._recall.unseen):
            self._proposal_rates.append(_FULL_RATE)
        self._totals.clear()
        total = 0
        for rate in self._proposal_rates:
            total += rate
            self._totals.append(total)
        return 2 + total // (2 * _FULL_RATE)

    def _mix(self, proposals: int) -> None:
        history = self._history
        if not self._proposal_rates:
            return
        for _ in range(proposals):
            chosen, moved = self._propose(), False
            if history.replay(self._proposal, lenient=False) and self._random.uniform() < history.ratio:
                history.adopt()
                moved = not history.rejoined
            self._proposal_rates[chosen] = _FULL_RATE if moved else max(1, self._proposal_rates[chosen] * 3 // 4)

    def _propose(self) -> int:
        """Makes a proposal that is as likely as its reverse, but for what it draws. Gives its first unseen step."""
        proposal, random, unseen = self._proposal, self._random, self._recall.unseen
        proposal.begin(len(self._history.taken))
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
        proposal, unseen, taken = self._proposal, self._recall.unseen, self._history.taken
        with scratch():
            ones = self._model.names(taken[unseen[first]].step)
            others = self._model.names(taken[unseen[second]].step)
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
