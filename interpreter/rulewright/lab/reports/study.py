"""All that a report is made from, and the remarks that every report makes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from rulewright.diagnostics import counted, series
from rulewright.lab.comparison import Difference, differences
from rulewright.lab.plan import Plan
from rulewright.lab.reports.formatting import change_of, with_bounds
from rulewright.lab.running import RunResult
from rulewright.lab.statistics import Results
from rulewright.lab.thresholds import Threshold, ThresholdResult, judge
from rulewright.runtime.simulator import STEP_LIMIT


@frozen
class Study:
    """A finished run, analysed. `panel` has the versions as each bot played them, of which the first is reported.

    `command` repeats it, and `advice` tells how to see a game of it, in a line that may be empty.
    """

    panel: Sequence[Sequence[Results]]
    differences: Sequence[Difference]
    verdicts: Sequence[ThresholdResult]
    run: RunResult
    command: str
    advice: Callable[[Plan, int], str]
    extra: Sequence[tuple[Results, str]] = ()
    """Further games that are accounted for, with the words that tell them from the others."""
    lone: bool = False
    tournament_failure: str | None = None

    @staticmethod
    def of(
        panel: Sequence[Sequence[Results]],
        run: RunResult,
        thresholds: Sequence[Threshold],
        command: str,
        advice: Callable[[Plan, int], str],
    ) -> Study:
        found = differences(*panel)
        return Study(panel, found, [judge(each, panel, found) for each in thresholds], run, command, advice)

    @property
    def versions(self) -> Sequence[Results]:
        return self.panel[0]

    @property
    def failed(self) -> bool:
        """Whether the rules failed in a game that is accounted for, or a threshold did."""
        errors = any(version.tally.errors for version, _ in self._each_played())
        return errors or bool(self.tournament_failure) or any(each.outcome != "passed" for each in self.verdicts)

    @property
    def bots(self) -> list[str]:
        """What to call each bot of the panel."""
        return [", ".join(versions[0].plan.bot_names) for versions in self.panel]

    def _each_played(self) -> Iterator[tuple[Results, str]]:
        """Each version with each bot, and the words that tell it from the others."""
        for bot, versions in zip(self.bots, self.panel, strict=True):
            for at, version in enumerate(versions):
                yield version, self._where(at) + f" with {bot}" * (len(self.panel) > 1)
        yield from self.extra

    @property
    def labels(self) -> list[str]:
        return [version.plan.version.label for version in self.versions]

    def _where(self, at: int) -> str:
        return f" of {self.labels[at]}" if len(self.versions) > 1 else ""

    def warnings(self) -> Iterator[str]:
        if self.run.stopped:
            played, planned = sum(each.games for each in self.run.tallies), sum(each.games for each in self.run.plans)
            yield f"The run was stopped after {played:,} of its {counted(planned, 'game')}."
        if self.tournament_failure:
            yield "The rules failed in the tournament that chose the bots; the error is below."
        if self.lone:
            yield f"This rests on {self.bots[0]}: no unlike bot was competent and quick enough (see --confirm-with)."
        for version, where in self._each_played():
            tally, games = version.tally, counted(version.tally.games, "game") + where
            if tally.errors:
                yield f"The rules failed in {tally.errors:,} of {games}; the errors are below."
            if long := tally.unfinished - tally.hit_chance_limit:
                limit = counted(version.plan.limit, "decision")
                yield f"{long:,} of {games} had not finished after {limit} (see --max-decisions)."
            if endless := tally.hit_chance_limit:
                yield f"{endless:,} of {games} had not finished after at least {STEP_LIMIT:,} chance steps."
            if tally.blind_moves:
                yield (
                    f"In {tally.blind_games:,} of {games}, a bot could not think of hidden information that fits what"
                    f" it had seen, and made {counted(tally.blind_moves, 'move')} in all at random."
                )
            if tally.games > tally.finished > 0 and not version.plan.design:
                source = f"the {tally.finished:,}{where} that finished"
                yield f"The figures are from {source}, which may not be typical."
        for verdict in self.verdicts:
            if verdict.outcome != "passed":
                yield self.verdict(verdict)

    def verdict(self, verdict: ThresholdResult) -> str:
        text = verdict.threshold.text
        if verdict.outcome == "passed":
            return f"The threshold `{text}` is not surely met."
        if verdict.outcome == "unjudged":
            return f"The threshold `{text}` cannot be judged from these games."
        shown = [
            f"{statistic.name}{self._where(at)} "
            + (
                "changes by {} ({})".format(*change_of(estimate, statistic.is_share))
                if verdict.threshold.of_change
                else f"is {with_bounds(estimate, statistic.is_share)}"
            )
            for at, statistic, estimate in verdict.breaches
        ]
        return f"The threshold `{text}` is met: {series(shown, most=4)}."

    def failures(self) -> Iterator[str]:
        """Each different error among the first few, and the first unfinished game."""
        for version, where in self._each_played():
            seen = set()
            for number, message in version.tally.first_failures:
                place = re.search(r"-->.*", message or "")
                if (key := place[0] if place else message) not in seen:
                    seen.add(key)
                    yield f"Game {number}{where}: {message}{self.advice(version.plan, number)}"
            for number in version.tally.first_unfinished[:1]:
                yield f"Game {number}{where} did not finish.{self.advice(version.plan, number)}"
        if self.tournament_failure:
            yield self.tournament_failure

    def method(self) -> Iterator[str]:
        yield "Figures in brackets are 95% intervals. A shared win is split among the winners."
        if standings := self.versions[0].plan.standings:
            yield str(standings)
        samples = {version.tally.reviewed for version in self.versions}
        if any(0 < version.tally.reviewed < version.tally.finished for version in self.versions):
            sample = series(f"{each:,}" for each in sorted(samples))
            yield f"Half-time, points and moves are from the first {sample} finished games (see --sample)."
        yield from (self.verdict(verdict) for verdict in self.verdicts if verdict.outcome == "passed")


def players_of(plan: Plan) -> str:
    """Who played, such as "greedy bots"."""
    names = plan.bot_names
    if len(names) > 1:
        return f"the bots {series(names)}, taking turns in each seat"
    return f"{names[0]} bots" if len(plan.bots) > 1 else f"the {names[0]} bot"


def caveat(panel: Sequence[Sequence[Results]]) -> str:
    """How far the findings depend on the bots."""
    plan = panel[0][0].plan
    if len(panel) > 1:
        bots = series(", ".join(versions[0].plan.bot_names) for versions in panel)
        return f"Only what {bots} agree on is called sure. People may still play differently."
    if plan.all_random:
        return "Random bots do not try to win, so skilled play may differ."
    if set(plan.bot_names) <= {"greedy", "random"}:
        return "A greedy bot looks only one move ahead, so people and stronger bots may play differently."
    return "This is how these bots play; people may play differently."
