"""The search for the settings that meet some goals with the smallest change: Bayesian optimisation, in rounds.

The first round plays the game as it is, and each knob alone at its ends. A surrogate then guesses every statistic at
every setting. Each later round plays the settings that are best by some random draws from those guesses, so games go
to what is promising or unknown. The best that was played is then confirmed on fresh seeds, beside the game as it is.

The bot `learned` comes to each new setting with what it knows of the nearest one, and practises a little.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from random import Random
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from rulewright.bots.learning import training
from rulewright.diagnostics import RulesError, counted
from rulewright.lab import RunError
from rulewright.lab.accumulators import Numbers
from rulewright.lab.budget import clamped
from rulewright.lab.experiment import Experiment, Lineup
from rulewright.lab.goals import Aims, Goal, Knob
from rulewright.lab.intervals import Estimate
from rulewright.lab.plan import Plan, Version
from rulewright.lab.statistics import Results, dotted
from rulewright.lab.strength import DUD_MARGINS, Yardstick, effects_in, leads_in
from rulewright.lab.surrogate import predict
from rulewright.lab.survey import Survey
from rulewright.lab.tally import Tally
from rulewright.runtime.simulator import Topic

Setting = tuple[int, ...]
"""For each knob, the index of a value, or -1 for its present one."""

_CONFIRMING_SHARE = 0.25
_GAMES_RANGE, _CONFIRMING_RANGE, _SURVEY_RANGE = (20, 6_000), (40, 20_000), (10, 300)
_LIKE_WEIGHT = 4
_MAX_CANDIDATES = 2_000
_SLACK = 0.4
"""The miss, in tolerances, that costs nothing, so that a smaller change can win."""
_COST_OF_RANGE, _COST_OF_KNOB = 0.3, 0.1
"""What it costs, in tolerances, to move a knob over its whole range, and to touch it at all."""
_MAX_MISSING = 0.1
_MAX_NOISE = 2
"""The half-width, in tolerances, beyond which a figure is too rough to have met its goal."""
_REPLAYED = ("halftime", "points", "winners_points", "offered", "taken", "take_rate", "takers_win")
_ERRORS_IN_AN_INTERVAL = 3.92


@frozen
class GoalResult:
    """How a goal fared on fresh seeds: each of its statistics before and after, and with the other bots after."""

    goal: Goal
    before: Mapping[str, Estimate]
    after: Mapping[str, Estimate]
    outcome: Literal["met", "unsure", "missed"]
    worst: str | None
    """The statistic that is furthest from its aim."""
    others: Mapping[str, Literal["met", "unsure", "missed"]]


@frozen
class Tuning:
    """The `changes` that a search chose, among so many settings `tried`. `panel` has each bot's confirming games."""

    knobs: Sequence[Knob]
    changes: Mapping[str, str]
    tried: int
    refused: Sequence[str]
    goals: Sequence[GoalResult]
    panel: Sequence[Sequence[Results]]
    plain: Results | None
    """Some games of the rules as they are, with no trials, if any were replayed."""


class Tuner:
    """One search. `load` makes the version that has some changes, or raises `RulesError`."""

    def __init__(
        self,
        experiment: Experiment,
        knobs: Sequence[Knob],
        goals: Sequence[Goal],
        load: Callable[[dict[str, str]], Version],
    ) -> None:
        self._experiment, self._knobs, self._load = experiment, knobs, load
        self._unplayed = Results(experiment.plan(experiment.versions[0], experiment.panel[0], 1), Tally(), Tally())
        self.aims = Aims(goals, knobs, self._unplayed)
        self._goals: list[Goal] = []
        self._survey: Survey | None = None
        self._weights: dict[Topic, float] = {}
        self._plain, self._replays, self._practice = False, False, 0.0
        self._places = [knob.places for knob in knobs]
        self._present: Setting = tuple(knob.values.index(knob.now) if knob.now in knob.values else -1 for knob in knobs)
        self._versions = {self._present: experiment.versions[0]}
        self._played: dict[Setting, Results] = {}
        self._refused: dict[Setting, str] = {}
        self._random = Random(experiment.seed)

    def tune(self, seconds: float, practice: float) -> Tuning:
        """Searches and confirms, in about so many seconds of a nominal core unless the games of a trial are given.

        A bot that learns has so many more for its `practice`.
        """
        experiment, lineup = self._experiment, self._experiment.panel[0]
        size, rounds, first = min(4 + len(self._knobs) // 2, 8), min(3 + len(self._knobs), 8), list(self._first_round())
        trials = len(first) + size * (rounds - 1)
        settings_in_all = min(trials, math.prod(len(knob.values) for knob in self._knobs))
        self._practice = min(practice / settings_in_all, training.seconds_for_a_version())
        games = experiment.games or clamped(
            seconds * (1 - _CONFIRMING_SHARE) / trials / experiment.costs[0].seconds(lineup), _GAMES_RANGE
        )
        self._prepare(clamped(games / 4, _SURVEY_RANGE))
        if self._plain and self._weights and not experiment.games:
            games //= 2
        for number in range(1, rounds + 1):
            settings = first if number == 1 else self._promising(size)
            task = f"Round {number} of {rounds}: playing {counted(games, 'game')} of each of {{}}."
            for setting, results in self._play(settings, lineup, games, f"round {number}", task).items():
                self._add(setting, results)
            if experiment.stopped:
                break
            if number == 1:
                self._goals = list(map(self._with_margin, self._goals))
            if 2 * number >= rounds:
                self._goals = list(map(self._with_reach, self._goals))
        best, panel = self._best(), []
        self._plain |= self._unplayed.won_together  # Its report tells how often it is won.
        for bot in experiment.panel:
            share = games * trials * _CONFIRMING_SHARE / (1 - _CONFIRMING_SHARE) / 2 / len(experiment.panel)
            fair = clamped(
                share * experiment.costs[0].seconds(lineup) / experiment.costs[0].seconds(bot),
                (_CONFIRMING_RANGE[0], max(_CONFIRMING_RANGE[0], min(_CONFIRMING_RANGE[1], int(share)))),
            )
            task = f"Confirming with {bot[0]} on fresh seeds, in {counted(fair, 'game')} of each of {{}}."
            played = self._play(list(dict.fromkeys([self._present, best])), bot, fair, "confirming", task)
            panel.append([played[self._present], played[best]])
        goals = [self._judged(goal, panel) for goal in self._goals]
        refused, plain = list(self._refused.values()), self._survey.plain if self._survey else None
        return Tuning(self._knobs, self._changes(best), len(self._played), refused, goals, panel, plain)

    def _prepare(self, games: int) -> None:
        """Settles the goals, and what must be played to measure them."""
        self._survey = Survey.play(self._experiment, self.aims.candidates, games) if self.aims.needs_trials else None
        self._goals = self.aims.settled(self._survey.offers if self._survey else Tally())
        names = [name for goal in self._goals for name in goal.names]
        self._plain = not all(goal.is_effect for goal in self._goals)
        self._replays = any(name.partition(".")[0] in _REPLAYED for name in names)
        self._weights = dict.fromkeys(self._unplayed.subjects_of(names), 1.0)
        for group in (goal.group for goal in self._goals if goal.group):
            # A median of many is known as well as each card, if together they have a little more trials than it.
            like = min(1, _LIKE_WEIGHT * len(group.shown) / len(group.like))
            self._weights = dict.fromkeys(group.like, like) | self._weights | dict.fromkeys(group.shown, 1)

    def _with_margin(self, goal: Goal) -> Goal:
        """A card that `balance` would name is not ordinary, however near it is."""
        if goal.group and (played := self._played.get(self._present)) and (like := effects_in(played, goal.group.like)):
            return evolve(goal, margin=min(goal.margin, Yardstick.of(like.values(), goal.group.route).margin))
        return goal

    def _with_reach(self, goal: Goal) -> Goal:
        """Notes the cards that no setting surely weakens enough, though some make them far rarer.

        An effect is of those who can pay. Where they have money to spare it does not fall with the price.
        """
        if not goal.group:
            return goal
        leads, full = [leads_in(each, goal.group, {}) for each in self._played.values()], {}
        for topic in goal.group.shown:
            reaches = [own.value if (own := each[f"reach.{dotted(topic)}"]) else 0 for each in self._played.values()]
            known = [each[topic] for each in leads if topic in each]
            is_strong = any(each.low > goal.margin for each in known) and all(each.high > goal.margin for each in known)
            if is_strong and 2 * min(reaches) < max(reaches):
                full[topic] = max(reaches)
        return evolve(goal, full_reach=full)

    # Playing

    def _version(self, setting: Setting) -> Version:
        if setting not in self._versions:
            version = self._load(self._changes(setting))
            if any(bot.learns for bot in self._experiment.panel[0]):
                known = list(self._versions)
                nearest = known[abs(self._coordinates(known) - self._coordinates([setting])).sum(axis=1).argmin()]
                training.carry_over(version.simulator, self._versions[nearest].game.graph, self._practice)
            self._versions[setting] = version
        return self._versions[setting]

    def _changes(self, setting: Setting) -> dict[str, str]:
        chosen = zip(self._knobs, setting, self._present, strict=True)
        return {knob.name: knob.values[at] for knob, at, now in chosen if at != now}

    def _play(
        self, settings: Sequence[Setting], lineup: Lineup, games: int, stage: str, task: str
    ) -> dict[Setting, Results]:
        """Plays some settings on the same seeds. One that the rules refuse is noted and left out."""
        experiment, plans = self._experiment, dict[Setting, list[Plan]]()
        origin = self._coordinates([self._present])
        for setting in sorted(settings, key=lambda each: abs(self._coordinates([each]) - origin).sum()):
            try:
                version = self._version(setting)
            except RulesError as error:
                self._refuse(setting, error.problems[0].message)
                continue
            plans[setting] = [
                experiment.plan(version, lineup, games, stage, sample=games * self._replays)
            ] * self._plain
            if self._survey:
                plans[setting].append(self._survey.plan(version, lineup, self._weights, games, stage))
        if not plans:
            return {}
        played = iter(
            experiment.play(
                [plan for own in plans.values() for plan in own], task.format(counted(len(plans), "setting"))
            )
        )
        parts = {setting: [next(played) for _ in own] for setting, own in plans.items()}
        return {
            setting: evolve(own[0], trials=own[-1].tally if self._survey else None) for setting, own in parts.items()
        }

    def _add(self, setting: Setting, results: Results) -> None:
        if earlier := self._played.get(setting):
            trials = earlier.trials and results.trials and earlier.trials + results.trials
            results = Results(results.plan, earlier.tally + results.tally, trials)
        tally = results.tally
        if not tally.games or (setting != self._present and self._present not in self._played):
            return  # The run was stopped.
        if setting != self._present and (
            tally.errors or tally.missing > _MAX_MISSING + self._played[self._present].tally.missing
        ):
            self._played.pop(setting, None)
            self._refuse(setting, _fault(tally))
        else:
            self._played[setting] = results

    def _refuse(self, setting: Setting, reason: str) -> None:
        changes = ", ".join(f"{name} = {value}" for name, value in self._changes(setting).items())
        self._refused[setting] = f"{changes}: {reason}"

    # Choosing

    def _first_round(self) -> Iterator[Setting]:
        yield self._present
        for at, knob in enumerate(self._knobs):
            parts = 4 if len(self._knobs) == 1 else 1
            for index in sorted(
                {round(part * (len(knob.values) - 1) / parts) for part in range(parts + 1)} - {self._present[at]}
            ):
                yield (*self._present[:at], index, *self._present[at + 1 :])

    def _candidates(self) -> list[Setting]:
        """Every setting; or if they are many, those near the best so far and some at random."""
        choices = [
            sorted({*range(len(knob.values)), now}) for knob, now in zip(self._knobs, self._present, strict=True)
        ]
        if math.prod(map(len, choices)) <= _MAX_CANDIDATES:
            return [each for each in product(*choices) if each not in self._refused]
        found, best, random = dict.fromkeys(self._played), self._best(), self._random
        for _ in range(_MAX_CANDIDATES):
            rate, width = random.random(), random.choice((0.05, 0.15, 1))
            setting = []
            for own, at, now in zip(choices, best, self._present, strict=True):
                moved = min(max(at + round(random.gauss(0, 1 + width * len(own))), 0), own[-1])
                setting.append(at if random.random() > rate else now if random.random() < 0.2 else moved)
            found[tuple(setting)] = None
        return [each for each in found if each not in self._refused]

    def _promising(self, count: int) -> list[Setting]:
        """The best by the surrogate's means, and the best by some random draws from it."""
        candidates, chosen = self._candidates(), list[int]()
        guesses = self._guesses(candidates)
        for number in range(min(count, len(candidates))):
            draws = [
                mean + deviation * bool(number) * np.array([self._random.gauss(0, 1) for _ in mean.T])
                for mean, deviation in guesses
            ]
            losses = self._losses(candidates, draws)
            losses[chosen] = math.inf
            chosen.append(int(losses.argmin()))
        return [candidates[at] for at in chosen]

    def _best(self) -> Setting:
        if not (played := list(self._played)):
            raise self._experiment.stopped or RunError("no game could be played")
        return played[int(self._losses(played, [mean for mean, _ in self._guesses(played)]).argmin())]

    def _coordinates(self, settings: Sequence[Setting]) -> Numbers:
        return np.array(
            [[places[at] for places, at in zip(self._places, setting, strict=True)] for setting in settings]
        )

    def _guesses(self, settings: Sequence[Setting]) -> list[tuple[Numbers, Numbers]]:
        """For each goal, the means and deviations of its statistics at some settings."""
        played, wanted, guesses = self._coordinates(list(self._played)), self._coordinates(settings), []
        for goal in self._goals:
            seen = [goal.estimates(results) for results in self._played.values()]
            names = [name for name in goal.names if any(name in each for each in seen)]
            if not names:
                raise self._experiment.stopped or RunError(
                    f"no game told anything about `{goal.pattern}`, so it cannot be tuned; more --games may help"
                )
            table = np.array([[each.get(name, (math.nan,) * 3) for name in names] for each in seen])
            values, errors = table[..., 0], (table[..., 2] - table[..., 1]) / _ERRORS_IN_AN_INTERVAL
            # A card that never comes has no strength, and is a dud; of anything else that is missing, nothing is known.
            absent = min(np.nanmin(values), -DUD_MARGINS * goal.margin) if goal.group else 0
            usual, doubt = (
                (absent, np.nanmin(errors)) if goal.is_effect else (np.nanmean(values, axis=0), 100 * np.nanmax(errors))
            )
            guesses.append(
                predict(
                    played, np.where(np.isnan(values), usual, values), np.nan_to_num(errors, nan=doubt) + 1e-9, wanted
                )
            )
        return guesses

    def _losses(self, settings: Sequence[Setting], values: Sequence[Numbers]) -> Numbers:
        """How far each setting is from the goals, and a little for how far it is from the game as it is."""
        moved = abs(self._coordinates(settings) - self._coordinates([self._present]))
        losses = (_COST_OF_RANGE * moved + _COST_OF_KNOB * (moved > 0)).sum(axis=1)
        for goal, own in zip(self._goals, values, strict=True):
            losses += np.maximum(abs(goal.misses(own)) - _SLACK, 0).sum(axis=1) / math.sqrt(own.shape[1])
        return np.asarray(losses)

    # Judging

    def _judged(self, goal: Goal, panel: Sequence[Sequence[Results]]) -> GoalResult:
        (before, after), *others = panel
        outcomes = {other.plan.bot_names[0]: _outcome(goal, other)[0] for _, other in others}
        return GoalResult(goal, goal.estimates(before), goal.estimates(after), *_outcome(goal, after), outcomes)


def _fault(tally: Tally) -> str:
    """Why a setting's games make it unfit."""
    if error := next((each.error for each in tally.first_failures if each.error), None):
        return f"the rules fail in play, at {error.problem.span}: {error.problem.message}"
    return "the rules fail in play" if tally.errors else "too many games do not finish"


def _outcome(goal: Goal, results: Results) -> tuple[Literal["met", "unsure", "missed"], str | None]:
    """A goal is met if every figure is within tolerance, and missed if some interval lies wholly beyond it.

    Games that did not finish must not be able to overturn either.
    """
    if not (estimates := goal.estimates(results)) or (goal.is_effect and not results.tally.finished):
        return "unsure", None
    values = np.array([each.value for each in estimates.values()])
    misses = abs(goal.misses(values))
    unit = goal.tolerance(np.median(values) if goal.target is None else np.array(goal.target))
    noise = np.array([(each.high - each.low) / 2 for each in estimates.values()]) / unit
    # A lead's interval already allows for them.
    leeway = np.array([0 if goal.group else max(results.leeway(results.statistics[name])) for name in estimates]) / unit
    worst = list(estimates)[int(misses.argmax())]
    if (misses - noise - leeway > 1).any():
        return "missed", worst
    return "met" if (misses + leeway <= 1).all() and (noise <= _MAX_NOISE).all() else "unsure", worst
