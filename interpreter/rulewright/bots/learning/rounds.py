"""One run of training, in rounds that threads can share.

In each round the actors play with a copy of the weights, while the two learners learn from the round before. None reads
what another writes, and each has its own generator, so the result does not depend on how many threads there are.

The result is the mean of the later rounds' weights, as self-play circles round the best mix of moves and never settles
on it. See Izmailov et al., "Averaging Weights Leads to Wider Optima and Better Generalization" (2018).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from math import inf

from rulewright.bots.learning import schedule
from rulewright.bots.learning.layers import Layer
from rulewright.bots.learning.model import TrainedModel, lent
from rulewright.bots.learning.network import Critic, Policy
from rulewright.bots.learning.ppo import CriticLearner, Learner, PolicyLearner
from rulewright.bots.learning.rewards import MEASURES
from rulewright.bots.learning.selfplay import DECISIONS, GAMES, TALLY, TARGETS, Actor, Experience
from rulewright.bots.lines import RulesFailed, reporting
from rulewright.bots.numbers import mix
from rulewright.runtime.feature_table import FeatureTable
from rulewright.runtime.features import FeatureReader
from rulewright.runtime.model import Floats, GaveUp
from rulewright.runtime.simulator import Kernels, Simulator
from rulewright.runtime.work import COPIED_IN_A_NANOSECOND, NANOSECOND, SECOND, Nanoseconds

ACTORS = 8
_TAPE = 1 << 22
_AT_RANDOM = 0.02
"""The share of a run after which it begins no more random games."""
_LEAST_ROUNDS = 80
"""Where the game is slow, rounds are shorter, so that there are so many."""
_OVERRUN = 1.25
"""A game that is too slow to end in time raises `OutOfWork`, once it has had this share of the run."""

Task = Callable[[], None]


class Run:
    """Trains for so many nominal seconds of work in all, from nothing or from a `base`. It sets the limit on work."""

    def __init__(
        self, simulator: Simulator, seconds: float, seed: int, base: TrainedModel | None, pool: Executor | None
    ) -> None:
        graph, work = simulator.graph, simulator.work
        self._simulator, self._seconds, self._pool, self._start = simulator, seconds, pool, work.spent
        features = FeatureReader(FeatureTable(simulator.codebook))
        self._model, self._acting, self._mean = (TrainedModel.blank(graph, features) for _ in range(3))
        if base:
            self._model = self._model.inheriting(base)
        self._is_warm, self._has_given_up, self._averaged = base is not None, False, 0
        self._decisions, self._most_decisions, self._stride = 0, inf, 1
        self._tallies, self._recent = [Floats(TALLY) for _ in range(ACTORS)], schedule.RecentGames()
        size = 1 + GAMES * DECISIONS * (TARGETS + graph.players)
        self._playing, self._played = ([Experience(Floats(size), Floats(_TAPE)) for _ in range(ACTORS)] for _ in "ab")
        self._places: list[Kernels] = []
        work.allow(
            _OVERRUN * seconds * SECOND / (ACTORS if simulator.engine == "native" else 1)
        )  # Each counts its own.
        self._actors = [self._new_actor(tally, mix(seed, at)) for at, tally in enumerate(self._tallies)]
        work.allow(_OVERRUN * seconds * SECOND)
        self._learners = [
            self._new_learner(PolicyLearner, self._model.policy, mix(seed, ACTORS)),
            self._new_learner(CriticLearner, self._model.critic, mix(seed, ACTORS + 1)),
        ]

    @property
    def seconds_spent(self) -> float:
        return (self._simulator.work.spent - self._start) / SECOND

    @property
    def done(self) -> float:
        """The share of the run."""
        return max(self.seconds_spent / self._seconds, self._decisions / self._most_decisions)

    def begin(self) -> None:
        """Measures rewards and features in random games, which sets the size of the first weights."""
        longest = schedule.longest(0) // (1 if self._simulator.engine == "native" else 10)
        for _ in range(GAMES):
            self._together([partial(actor.play_at_random, longest) for actor in self._actors])
            if self.done > _AT_RANDOM:
                break
        self._gather_tallies()
        if self._is_warm:  # Random games tell nothing of how it plays.
            self._recent = schedule.RecentGames()
        self._rescale(sets_centres=True)
        before = self.seconds_spent
        self._round(learns=False)
        self._stride = max(1, min(DECISIONS, int(self._seconds / _LEAST_ROUNDS / (self.seconds_spent - before))))
        self._round(learns=False)
        rows = [each.prepare(self._played, not self._is_warm) for each in self._learners]
        self._most_decisions = schedule.enough_decisions(rows[0], self._model.length)
        if not self._decisions and not self._has_given_up:  # Nobody ever has a choice.
            self._most_decisions = self._decisions = 1

    def advance(self) -> None:
        """Plays and learns one round."""
        self._round(learns=True)
        self._gather_tallies()
        self._rescale(sets_centres=False)
        if self.done > schedule.averaged_from(self._model.length):
            self._averaged += 1
            for mean, layer in zip(self._mean.layers, self._model.layers, strict=True):
                mean.weights.numbers += (layer.weights.numbers - mean.weights.numbers) / self._averaged

    def result(self) -> TrainedModel:
        if self._averaged:
            _copy_weights(self._model, self._mean)
        return self._model

    def _new_place(self, *arrays: Floats) -> Kernels:
        self._places.append(kernels := self._simulator.kernels(states=GAMES + 4))
        kernels.lend(*arrays, *chain(*self._playing, *self._played))
        return kernels

    def _new_actor(self, tally: Floats, seed: int) -> Actor:
        kernels, model = self._new_place(tally), self._model
        policy = kernels.new(Policy, kernels.model, lent(kernels, self._acting.policy))
        critic = kernels.new(Critic, kernels.model, lent(kernels, self._acting.critic))
        parts = (model.observer(kernels), (policy, critic), model.rewards(kernels, self._simulator.graph))
        codebook = self._simulator.codebook
        has_luck = any(site.action is None for site in codebook.sites)
        set_up = [any(arrival.in_set_up for arrival, _ in each) for each in codebook.arrivals]
        return kernels.new(Actor, kernels.model, *parts, tally, (not has_luck, set_up), seed)

    def _new_learner(self, cls: type[PolicyLearner | CriticLearner], layers: list[Layer], seed: int) -> Learner:
        kernels = self._new_place(*chain(*layers))
        return kernels.new(cls, kernels.model, layers, seed)

    def _round(self, learns: bool) -> None:
        first = schedule.WARM_START * self._is_warm
        stage = first + (1 - first) * min(self.done, 1.0)
        _copy_weights(self._acting, self._model)
        lesson, pairs = schedule.lesson(stage, self._model.length), zip(self._actors, self._playing, strict=True)
        self._together(
            [partial(actor.play, experience, schedule.longest(stage), self._stride) for actor, experience in pairs],
            [partial(learner.learn, self._played, lesson) for learner in self._learners if learns],
        )
        self._playing, self._played = self._played, self._playing
        self._decisions += sum(int(each.examples[0]) for each in self._played)

    def _together(self, plays: Sequence[Task], lessons: Sequence[Task] = ()) -> None:
        """Does something with each actor. An error in the rules is reported, and a game that is too large left out."""
        if pool := self._pool:
            lessons = [pool.submit(task).result for task in lessons]  # The longest first.
            plays = [pool.submit(task).result for task in plays]
        for lesson in lessons:
            lesson()
        for play, actor, kernels in zip(plays, self._actors, self._places, strict=False):
            try:
                play()
            except (RulesFailed, GaveUp) as stop:
                self._report(stop, actor, kernels)
        for kernels in self._places:
            kernels.count_work()
        copying = sum(layer.weights.numbers.nbytes for layer in self._model.layers) // COPIED_IN_A_NANOSECOND
        self._simulator.work.spent += max(Nanoseconds.TRAINING_ROUND, copying) * NANOSECOND

    def _report(self, stop: Exception, actor: Actor, kernels: Kernels) -> None:
        occasion = "`learned` met this while it practised"
        work, limit = self._simulator.work, self._simulator.work.limit
        spent, work.limit = work.spent, inf
        try:
            with reporting(self._simulator, kernels, actor.line, lambda: occasion, not self._has_given_up):
                raise stop
        except GaveUp:
            self._has_given_up = True  # To look into every such game would leave no time to learn.
            actor.abandon()
            work.spent, work.limit = spent + Nanoseconds.GAME_GIVEN_UP * NANOSECOND, limit

    def _gather_tallies(self) -> None:
        self._recent.add([tally.numbers.tolist() for tally in self._tallies])
        for tally in self._tallies:
            tally.numbers[:] = 0

    def _rescale(self, sets_centres: bool) -> None:
        """Keeps up with the length of recent games, and with how far their leads lie from those of random ones."""
        if recent := self._recent:
            self._model, scales = self._model._replace(length=recent.length), self._model.aim.scales.numbers
            for measure in range(MEASURES):
                centre = recent.mean(measure) if sets_centres else float(scales[2 * measure])
                scales[2 * measure : 2 * measure + 2] = centre, recent.spread(measure, centre)


def _copy_weights(target: TrainedModel, source: TrainedModel) -> None:
    for own, other in zip(target.layers, source.layers, strict=True):
        own.weights.numbers[:] = other.weights.numbers
