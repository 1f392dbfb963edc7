"""How good a run's bots are: against `random`, against a bot with more time, and by how much of the game they use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from attrs import evolve, frozen

from rulewright.bots.registry import BOTS, MAX_ITERATIONS, BotSpec, default_iterations
from rulewright.graph.arrivals import Way
from rulewright.lab.budget import RANDOM, Cost, mean_seconds
from rulewright.lab.experiment import Experiment
from rulewright.lab.statistics import Results
from rulewright.lab.tournament import ITERATIONS, Failure, Pairing, Rounds

_MORE_TIME = 4
_ROUNDS_AGAINST_RANDOM, _ROUNDS_AGAINST_MORE = (10, 200), (25, 25)
_RANDOM_SHARE, _MORE_SHARE, _LEAST_SECONDS = 0.1, 0.04, 0.3
"""Of the run's own time."""
_FEWEST_GAMES, _HARDLY_EVER = 20, 0.01


@frozen
class Skill:
    """A bot's results against `random` and, if it leads the panel, against a bot that takes `times` as long."""

    bot: BotSpec
    against_random: Pairing
    against_more: Pairing | None = None
    times: float = 1


@frozen
class Competence:
    """The `skills` of a panel's bots, and those of its first lineup that are `weak`: not surely better than `random`.

    `unused` has the actions that they hardly ever take, if those are most of the game. `failure` is the first game of
    the measuring in which the rules failed.
    """

    skills: Sequence[Skill] = ()
    weak: Sequence[BotSpec] = ()
    unused: Sequence[str] = ()
    failure: Failure | None = None

    @property
    def is_shown(self) -> bool:
        """Whether a verdict may rest on this play."""
        return not (self.weak or self.unused)


def measure_competence(experiment: Experiment, played: Sequence[Results]) -> Competence:
    """Plays a few more games, in a small share of the time that the run has taken. `played` has plain games of it."""
    first, *others = (list(dict.fromkeys(lineup)) for lineup in experiment.panel)
    bots = [bot for bot in dict.fromkeys([*first, *(bot for each in others for bot in each)]) if bot != RANDOM]
    costs, rounds, skills = experiment.costs, Rounds(experiment.costs, experiment.random_choices), list[Skill]()
    if experiment.stopped or any(cost.has_slow_games for cost in costs):
        bots = []

    def skill_of(bot: BotSpec) -> Skill:
        run, game = experiment.nominal_seconds / len(bots), mean_seconds(costs, bot)
        seconds = max(_LEAST_SECONDS, _RANDOM_SHARE * run, min(run, _ROUNDS_AGAINST_RANDOM[0] * game))
        against_random = rounds.play(bot, RANDOM, seconds, _ROUNDS_AGAINST_RANDOM)
        if bot not in first:
            return Skill(bot, against_random)
        dear = mean_seconds(costs, rival := _with_more_time(bot, costs))
        seconds = max(_LEAST_SECONDS, _MORE_SHARE * run * len(bots) / len(first), min(run / 4, 4 * dear))
        return Skill(bot, against_random, rounds.play(bot, rival, seconds, _ROUNDS_AGAINST_MORE), dear / game)

    try:
        skills.extend(map(skill_of, bots))
    except KeyboardInterrupt as reason:
        experiment.stop(reason)
    good = {each.bot for each in skills if each.against_random.is_ahead}
    unused = next(filter(None, map(_unused, played)), [])
    return Competence(skills, [bot for bot in first if bot not in good], unused, rounds.failure)


def _with_more_time(bot: BotSpec, costs: Sequence[Cost]) -> BotSpec:
    """The same search with more iterations, or else the cheapest search that takes several times as long."""
    searches = bot.name in BOTS and BOTS[bot.name].takes_budget
    if searches and (bot.iterations or not bot.learns):
        iterations = bot.iterations or default_iterations(costs[0].simulator)
        return evolve(bot, iterations=min(_MORE_TIME * iterations, MAX_ITERATIONS))
    rivals = [BotSpec(bot.name if searches else "mcts", iterations, bot.guide) for iterations in reversed(ITERATIONS)]
    least = _MORE_TIME * mean_seconds(costs, bot)
    return next((each for each in rivals if mean_seconds(costs, each) >= least), rivals[-1])


def _unused(results: Results) -> list[str]:
    """The actions that are hardly ever taken, if they are most of the game. Each counts with its cards."""
    tally = results.tally
    if tally.reviewed < _FEWEST_GAMES or results.plan.all_random:
        return []
    catalogue = results.plan.version.catalogue
    cards = Counter[str]()
    for route in catalogue.routes:
        if route.kind in catalogue.kinds and route.way < Way.NAMED:
            cards[route.name] = max(cards[route.name], len(route.numbers))
    weights, unused = dict[str, int](), list[str]()
    for at, topic in enumerate(results.topics):
        if not topic.member and "." not in topic.phase:  # One card's ability is rightly rare.
            name = results.label_of(topic)
            weights[name] = 1 + cards[name]
            unused += [name] * (tally["taken", at].x < _HARDLY_EVER * tally.reviewed)
    missed = sum(weights[name] for name in unused)
    return unused if missed > max(1, sum(weights.values()) / 2) else []
