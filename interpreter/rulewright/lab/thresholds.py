"""Conditions that fail a run, such as `seat > 55%`. One is met only when a whole interval lies beyond its bound."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from attrs import frozen

from rulewright.diagnostics import SettingsError, did_you_mean, wrong_call
from rulewright.lab.comparison import Difference
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Effect, Results, Statistic

NUMBER = r"[-+]?(?:\d{1,15}\.?\d{0,15}|\.\d{1,15})"
_FORM = re.compile(rf"\s*(change\s+in\s+)?([^\s<>]+)\s*([<>])=?\s*({NUMBER})\s*(%?)\s*")
_EXAMPLES = "as in 'seat > 55%', 'draws > 10%' or 'measure.rounds < 8'"


@frozen
class Threshold:
    """A bound on a statistic or, with `of_change`, on the size of a version's difference from the first."""

    text: str
    name: str
    above: bool
    bound: float
    percent: bool
    of_change: bool

    def is_met(self, estimate: Estimate) -> bool:
        if self.of_change:
            return estimate.low > self.bound or estimate.high < -self.bound
        return estimate.low > self.bound if self.above else estimate.high < self.bound

    def is_refuted(self, estimate: Estimate | None) -> bool:
        if estimate is None:
            return False
        if self.of_change:
            return -self.bound < estimate.low and estimate.high < self.bound
        return estimate.high < self.bound if self.above else estimate.low > self.bound


class Breach(NamedTuple):
    version: int
    statistic: Statistic
    estimate: Estimate


class ThresholdResult(NamedTuple):
    """How a threshold fared. It is `unjudged`, which also fails the run, if the games tell nothing about it."""

    threshold: Threshold
    outcome: Literal["passed", "failed", "unjudged"]
    breaches: Sequence[Breach]


def matching(pattern: str, known: Collection[str]) -> list[str]:
    """The statistics that a name stands for: the one that has it, or all that fit it as a start or as a pattern."""
    if pattern in known:
        return [pattern]
    return [name for name in known if fnmatchcase(name, pattern) or name.startswith(f"{pattern}.")]


def unknown_statistic(name: str, known: Collection[str], what: str, examples: str) -> SettingsError:
    near = did_you_mean(name, [*known, *(each.partition(".")[0] for each in known)])
    if f"measure.{name}" in known:
        near = f"did you mean `measure.{name}`?"
    return wrong_call(f"there is no {what} `{name}`", near or f"name one {examples}")


def read_threshold(text: str, unplayed: Sequence[Results]) -> Threshold:
    if not (match := _FORM.fullmatch(text)):
        raise wrong_call(f"`{text}` is not a threshold", f"write a statistic, > or <, and a number, {_EXAMPLES}")
    change, name, sign, number, percent = match.groups()
    bound = float(f"{number}e-2" if percent else number)
    if change and (sign == "<" or bound < 0):
        raise wrong_call(f"`{text}` must bound a change's size from above", "write it as in 'change in seat > 3%'")
    threshold = Threshold(" ".join(text.split()), name, sign == ">", bound, bool(percent), bool(change))
    _check(threshold, unplayed)
    return threshold


def _check(threshold: Threshold, unplayed: Sequence[Results]) -> None:
    """Refuses, before any game is played, a threshold that could never be met and so would pass for ever."""
    if threshold.of_change and len(unplayed) < 2:
        raise wrong_call(f"`{threshold.text}` needs something to compare with", "use it with `rulewright compare`")
    known = {
        name: statistic
        for version in unplayed
        for name, statistic in version.statistics.items()
        if statistic.group or not threshold.of_change
    }
    if not (names := matching(threshold.name, known)):
        what = "compared statistic" if threshold.of_change else "statistic"
        raise unknown_statistic(threshold.name, known, what, _EXAMPLES)
    for name in names:
        if threshold.percent and not known[name].is_share:
            raise wrong_call(f"`{name}` is an average, not a share", f"leave the % out of `{threshold.text}`")
        reachable = 0 <= threshold.bound < 1 if threshold.above else 0 < threshold.bound <= 1
        if isinstance(known[name], Effect):
            reachable = -1 < threshold.bound < 1
        if known[name].is_share and not reachable:
            hint = "give a bound between 0% and 100%, such as 55% or 0.55"
            raise wrong_call(f"`{name}` is a share, so `{threshold.text}` says nothing", hint)


def judge(
    threshold: Threshold, panel: Sequence[Sequence[Results]], differences: Sequence[Difference]
) -> ThresholdResult:
    """Tests a threshold on each bot's versions, with the risk shared among all the statistics that it stands for.

    It is met by the first bot's games, unless another bot surely shows otherwise or unfinished games could overturn it.
    """
    versions, *others = panel
    if threshold.of_change:
        names = set(matching(threshold.name, {each.statistic.name for each in differences}))
        found = [each for each in differences if each.statistic.name in names]
        breaches = [
            Breach(d.version, d.statistic, d.change)
            for d in found
            if threshold.is_met(d.change) and not any(other and threshold.is_refuted(other.alone) for other in d.others)
        ]
        doubtful, known = False, bool(found)
    else:
        named = [
            (at, own.statistics[name])
            for at, own in enumerate(versions)
            for name in matching(threshold.name, own.statistics)
        ]
        estimates = [Breach(at, each, bounds) for at, each in named if (bounds := each.estimate(RISK / len(named)))]
        breaches, doubtful, known = [], False, bool(estimates)
        for each in estimates:
            at, statistic, estimate = each
            if not threshold.is_met(estimate.widened(*versions[at].leeway(statistic))):
                doubtful |= threshold.is_met(estimate)
            elif not any(threshold.is_refuted(other[at][statistic.name]) for other in others):
                breaches.append(each)
    judged = known and not doubtful and all(version.tally.finished for version in versions)
    return ThresholdResult(threshold, "failed" if breaches else "passed" if judged else "unjudged", breaches)
