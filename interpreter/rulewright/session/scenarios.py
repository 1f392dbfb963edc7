"""Writes steps, or a whole match, as a scenario."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from textwrap import indent
from typing import Literal, NamedTuple

from rulewright import syntax
from rulewright.diagnostics import RulesError, Source, printable
from rulewright.graph.expressions import Field
from rulewright.graph.types import BoolType, Value, unlayered
from rulewright.graph.values import show
from rulewright.interpreter import EvalError, views
from rulewright.interpreter.queries import answer
from rulewright.runtime import History
from rulewright.session.match import Match

_WIDTH = 116
_MAX_EXPECTED = 60


class Step(NamedTuple):
    """A step of a scenario: its first word, and the move, outcome, statements or condition."""

    word: Literal["play", "chance", "refuse", "given", "expect"]
    text: str


def next_step(history: History, text: str) -> Step:
    """The step that plays a move or an outcome from a point."""
    return Step("chance" if history.position.at_chance else "play", text)


def steps_to(history: History) -> list[Step]:
    """The steps that lead to a point."""
    return [
        Step("given", point.edit) if point.edit is not None else next_step(point.before, point.step or "")
        for point in history.since()
        if point.before
    ]


def write_scenario(title: str, steps: Iterable[Step], settings: Sequence[str] = ()) -> str:
    """A scenario's text. A setting is like `players = 3`."""
    lines = [f"with {', '.join(settings)}"] if settings else []
    for word, group in groupby(steps, key=lambda step: step.word):
        texts = [step.text for step in group]
        if word == "given":
            lines += (f"given:\n{indent(text, '    ')}" for text in texts)
        else:
            lines += (
                _packed(word, " and ", texts)
                if word == "expect"
                else _packed(word, ", ", map(syntax.quoted_text, texts))
            )
    return printable(f"scenario {syntax.quoted_text(' '.join(title.split()))}:\n" + indent("\n".join(lines), "    "))


def _packed(word: str, joint: str, parts: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1] + joint + part) <= _WIDTH:
            lines[-1] += joint + part
        else:
            lines.append(f"{word} {part}")
    return lines


def scenario_of(match: Match, title: str) -> str:
    """A scenario that plays a match, which is at no chance step, and expects what it has come to."""
    game, steps = match.game, steps_to(match.history)
    if steps and steps[0].word == "given":  # It would run before the game's own setting up.
        steps.insert(0, Step("expect", "not over"))
    steps += (Step("expect", text) for text in _expectations(match))
    settings = [("players", game.players)] * (len(set(game.graph.player_range)) > 1) + list(game.recipe.settings)
    return write_scenario(title, steps, [f"{name} = {value}" for name, value in settings])


def _expectations(match: Match) -> list[str]:
    """The result, and the fields that have changed since the start, the players' first."""
    graph = match.game.graph
    expected = [f"asked == {match.asked}"]
    if match.over:
        expected = ["over", f"winners == {{{', '.join(match.winners)}}}" if match.winners else "not winners"]
        expected += [f"score({player}) == {score}" for player, score in match.scores.items() if graph.rank]
    fields = sorted(graph.fields, key=lambda field: (field.owner is not graph.seats, field.owner is not None))
    stated = (text for field in fields for text in _changes(match, field))
    return [*expected, *islice(filter(None, stated), _MAX_EXPECTED)]


def _changes(match: Match, field: Field) -> Iterator[str | None]:
    machine = match.game.machine
    first, last = (views.entries(machine, position, field) for position in (machine.blank(), match.position))
    return (_stated(match, field, *now) for was, now in zip(first, last, strict=True) if was != now)


def _stated(match: Match, field: Field, keys: tuple[Value, ...], value: Value) -> str | None:
    """The condition that an entry has its value; None if the game's own names hide those that it takes to say so."""
    member, place = views.entry_name(field, keys)
    for holder in (f"{member}.", f"{field.owner.name}.{member}.") if field.owner else ("",):
        text = f"{holder}{place} == {show(value, unlayered(field.type))}"
        if value is None:
            text = f"{holder}{place} is none"
        elif isinstance(field.type, BoolType) or value in ((), {}):
            text = f"{'' if value else 'not '}{holder}{place}"
        with suppress(RulesError, EvalError):
            node = syntax.parse_expression(Source("expectation", text))
            query = match.game.scope.query(node, in_scenario=True, as_condition=True)
            if answer(match.game.machine, match.position, query.rule, query.needs):
                return text
    return None
