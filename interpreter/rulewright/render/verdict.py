"""Who has won a finished game, and why: the keys of `rank`, and where each score came from."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import cast

from attrs import evolve

from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.flow import Routine
from rulewright.graph.types import CollectionType, IntType, MemberType, Shape
from rulewright.interpreter import EvalError
from rulewright.render.causes import stages
from rulewright.render.components import components_of
from rulewright.render.faces import spaced
from rulewright.render.model import Standing, Verdict, Viewer
from rulewright.render.player_view import PlayerView
from rulewright.render.styles import prose
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match


def verdict_of(match: Match, viewer: Viewer) -> Verdict | None:
    """None until the game is over. What the viewer still cannot see has no share in it."""
    game, result = match.game, match.position.result
    if result is None:
        return None
    view, ranking, keys = PlayerView(game, match.position, viewer), game.outline.rankings.get("rank"), game.graph.rank
    standings = []
    for seat, player in enumerate(view.styles.tokens(game.graph.seats), 1):
        values = [(value.text if (value := view.rule(key, seat)) else "?") for key in keys]
        sources = _sources(match, view, keys[0], seat) if keys and values[0] != "?" else ()
        values[:1] = [str(result.scores[seat - 1])] * bool(keys)
        standings.append(Standing(player, result.places[seat - 1], seat in result.winners, tuple(values), sources))
    return Verdict(
        prose(ranking.doc) if ranking else "",
        tuple(_worded(game, key.span.text, ranking.variable.name) for key in ranking.keys) if ranking else (),
        match.position.named_winners is not None,
        tuple(sorted(standings, key=lambda each: each.place)),
    )


def _worded(game: Game, text: str, player: str = r"\w+") -> str:
    """The name of a field or rule of the player, or of what is counted; anything else as it is written."""
    components, text = components_of(game), " ".join(text.split())
    if field := re.fullmatch(rf"{player}\.(\w+)|count\({player}\.(\w+)\)", text):
        return components.label(f"{game.graph.seats.name}.{field[1] or field[2]}")
    if rule := re.fullmatch(rf"(\w+)\({player}\)|count\((\w+)\({player}\)\)", text):
        return components.label(rule[1] or rule[2])
    return text


def _sources(match: Match, view: PlayerView, key: Routine, seat: int) -> tuple[tuple[str, int], ...]:
    """The parts of a score, if it has several: by what changed a field, or else by the terms of a sum."""
    formula, found = key.formula, Counter[str]()
    if isinstance(formula, ex.Read) and isinstance(formula.type, IntType) and len(formula.keys) == 1:
        if formula.field.owner is match.game.graph.seats and formula.field not in match.game.graph.hidden_fields:
            found = _ledger(match.game, match.latest, formula.field)[seat - 1]
    elif formula:
        with suppress(EvalError):
            for name, amount in list(_terms(view, formula, [seat, *[None] * len(key.variables)])):
                found[name] += amount
    parts = tuple((name, amount) for name, amount in found.most_common() if amount)
    return parts if len(parts) > 1 or isinstance(formula, ex.Read) else ()


@lru_cache(maxsize=4)
def _ledger(game: Game, latest: Entry, field: ex.Field) -> list[Counter[str]]:
    """For each player, what each action and phase added to a number."""
    layout, gains = game.machine.evaluator.layout, [Counter(start=each) for each in field.initial]
    held, cause, position = field.initial, "start", None
    for point in latest.history.since(None):
        if position and point.step is not None:
            if position.seat:
                cause = point.step.split()[0] if point.position.events[0].audience is None else "secret moves"
            changes = [(stage.phase or cause, stage.state) for stage in stages(game, position, point.step)]
        else:
            changes = [("edit" if position else "start", point.position.state)]
        for name, state in changes:
            before, held = held, layout.get(state, field)
            for gain, was, now in zip(gains, before, held, strict=True):
                gain[spaced(cause if name == "main" else name)] += now - was
        position = point.position
    return gains


def _terms(view: PlayerView, sum_: Expression, frame: list[object], sign: int = 1) -> Iterator[tuple[str, int]]:
    def value(part: Expression) -> object:
        return view.game.machine.evaluator.expression(part)(view.position.state, frame)

    match sum_:
        case ex.Operation(Op.ADD | Op.SUBTRACT as op, (left, right)):
            yield from _terms(view, left, frame, sign)
            yield from _terms(view, right, frame, sign if op is Op.ADD else -sign)
        case ex.Apply(rule, arguments) if rule.formula and not isinstance(rule.formula, ex.Apply):
            yield from _terms(view, rule.formula, [*map(value, arguments), *[None] * len(rule.variables)], sign)
        case ex.Comprehension(ex.Fold.SUM, (clause,), element) if isinstance(clause.variable.type, MemberType):
            each = ex.Local(clause.variable, type=clause.variable.type, span=sum_.span)
            listed = evolve(sum_, fold=ex.Fold.COLLECT, type=CollectionType(Shape.LIST, each.type), element=each)
            for member in cast(tuple[int, ...], value(listed)):
                frame[clause.variable.slot] = member
                name = view.styles.stems(clause.variable.type.kind)[member - 1]
                yield spaced(name), sign * cast(int, value(element))
        case ex.Constant(amount):
            yield "start", sign * amount
        case _:
            yield _worded(view.game, sum_.span.text), sign * cast(int, value(sum_))
