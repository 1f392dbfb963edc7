"""The report on a search for settings, and the variant that holds them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attrs import evolve

from rulewright import syntax
from rulewright.diagnostics import counted, printable, series
from rulewright.graph.values import Json
from rulewright.lab.goals import AVERAGE_TOLERANCE, SHARE_TOLERANCE
from rulewright.lab.reports.formatting import (
    change_of,
    change_with_bounds,
    estimate_cell,
    estimate_json,
    figure,
    with_bounds,
)
from rulewright.lab.reports.json import run_json
from rulewright.lab.reports.report import BarChart, Report, ReportSection
from rulewright.lab.reports.study import Study, players_of
from rulewright.lab.strength import MARGIN
from rulewright.lab.tuning import GoalResult, Tuning
from rulewright.render.text.document import Section, TableCell, TextTable

_BRIEF_ROWS = 12


def variant_text(tuning: Tuning, base: str, settings: Mapping[str, str]) -> str:
    """A variant of `set` lines: the settings that the search began with, and its changes."""
    was = {knob.name: f"  # was {knob.now}" for knob in tuning.knobs}
    lines = [
        f"## Tuned for {series(f'`{each.goal.text}`' for each in tuning.goals)}.",
        f'variant "Tuned" of {syntax.quoted_text(base)}',
        "",
    ]
    lines += (f"set {name} = {value}{was.get(name, '')}" for name, value in {**settings, **tuning.changes}.items())
    return printable("\n".join(lines).rstrip() + "\n")


def tuning_findings(tuning: Tuning) -> Iterator[str]:
    now = {knob.name: knob.now for knob in tuning.knobs}
    changes = series(f"`{name}` from {now[name]} to {value}" for name, value in tuning.changes.items())
    met = all(each.outcome == "met" for each in tuning.goals)
    if tuning.changes:
        yield f"{'Change' if met else 'The closest that was found is to change'} {changes}."
    elif met:
        yield "Change nothing: the game meets its goals as it is."
    else:
        yield "No value that was tried does better." if tuning.tried > 1 else "No other setting could be tried."
    yield from (_verdict(each, tuning) for each in tuning.goals)
    if tuning.refused:
        yield f"{counted(len(tuning.refused), 'setting')} could not be used, such as {tuning.refused[0]}."


def _verdict(result: GoalResult, tuning: Tuning) -> str:
    goal, worst = result.goal, result.worst
    if worst is None:
        return f"`{goal.text}` could not be confirmed, as no game on fresh seeds tells of it."
    after, before = result.after[worst], result.before.get(worst) if tuning.changes else None
    furthest = ", the furthest off," * (len(goal.names) > 1)
    if goal.group:
        figures = (
            f"the effect of `{worst.rpartition('.')[2]}`{furthest} is {change_with_bounds(after, True, ' points')}"
        )
        figures += " from the median of its like" + (f", and was {change_of(before, True)[0]}" if before else "")
    else:
        figures = f"`{worst}`{furthest} is {with_bounds(after, goal.is_share)}"
        figures += f", and was {figure(before.value, goal.is_share)}" if before else ""
    knobs = series(f"`{knob.name}`" for knob in tuning.knobs)
    beside = " and beside the other goals" * (len(tuning.goals) > 1)
    opening = {
        "met": "is met",
        "unsure": "is not surely met",
        "missed": f"is out of reach of {knobs}, within the values given{beside}",
    }[result.outcome]
    others = []
    for bot, outcome in result.others.items():
        if outcome == result.outcome or "unsure" in (outcome, result.outcome):
            word = "the same" if outcome == result.outcome else outcome.replace("unsure", "not sure")
            others.append(f" With {bot} it is {word}.")
        else:
            others.append(f" The bots do not agree: with {bot} it is {outcome}, so this is not sure.")
    if goal.full_reach:
        strong = series(f"`{topic.member}`" for topic in goal.full_reach)
        others.append(
            f" No value surely makes {strong} ordinary for a player who can afford it, so `balance` may still name it."
            " The figure therefore counts it as a dud in the games where it is now too dear."
        )
    return f"`{goal.text}` {opening}: on fresh seeds {figures}.{''.join(others)}"


def tuning_report(study: Study, tuning: Tuning, variant: str | None) -> Report:
    """The report. `variant` is the text to show, if it goes to no file."""
    before, tried = tuning.panel[0][0], counted(tuning.tried, "setting")
    rows = [[knob.name, knob.now, tuning.changes.get(knob.name, knob.now)] for knob in tuning.knobs]
    sections: list[ReportSection] = [
        Section("Settings", [TextTable.of_texts(["", "Before", "After"], rows)]),
        *map(_section, tuning.goals),
    ]
    method = (
        f"A goal is met within {100 * SHARE_TOLERANCE:g} points for a share, {100 * MARGIN:g} points for "
        f"a strength or for a card's lead over its like, and {AVERAGE_TOLERANCE:.0%} for an average. "
        f"The figures are from {counted(before.tally.games, 'game')} of each, on seeds that the search never played."
    )
    subtitle = f"{tried} tried for {counted(len(before.seats), 'player')}, by {players_of(before.plan)}"
    return evolve(study.report(subtitle, tuning_findings(tuning), sections, method), listing=variant)


def _section(result: GoalResult) -> ReportSection:
    is_share = result.goal.is_share
    before, after = result.before, result.after
    names = list({**before, **after})
    if len(names) > _BRIEF_ROWS:
        moved = {name: abs(before[name].value - after[name].value) for name in before if name in after}
        names.sort(key=lambda name: -moved.get(name, 0))
    pairs = [(name, [before.get(name), after.get(name)]) for name in names]
    rows = [[TableCell(name), *(estimate_cell(each, is_share) for each in estimates)] for name, estimates in pairs]
    table = TextTable(["", "Before", "After"], rows, range(min(len(rows), _BRIEF_ROWS)))
    bars = [BarChart(result.goal.pattern, ["Before", "After"], pairs[:_BRIEF_ROWS], is_share)] if pairs else []
    return Section(result.goal.text, [table, *bars])


def tuning_json(study: Study, tuning: Tuning, variant: str) -> Json:
    goals = [
        {
            "goal": each.goal.text,
            "outcome": each.outcome,
            "other_bots": dict(each.others),
            "before": {name: estimate_json(estimate) for name, estimate in each.before.items()},
            "after": {name: estimate_json(estimate) for name, estimate in each.after.items()},
        }
        for each in tuning.goals
    ]
    return {
        "changes": dict(tuning.changes),
        "variant": variant,
        "tried": tuning.tried,
        "refused": list(tuning.refused),
        "goals": goals,
        **run_json(study, tuning_findings(tuning)),
    }
