"""A refusal for a player, who is shown no rule as written: the author's reason, or one made from the condition."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from rulewright.graph import flow
from rulewright.graph.expressions import Local
from rulewright.graph.taint import bare
from rulewright.graph.types import CollectionType
from rulewright.interpreter.filled_text import FilledText
from rulewright.interpreter.refusals import Refusal
from rulewright.render.text import english
from rulewright.render.text.phrases import NotSimple, Wording
from rulewright.render.view.names import name_of, worded
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.render.view.player_view import PlayerView


def refusal_in_words(view: PlayerView, refusal: Refusal) -> str:
    line, reason = refusal.line, refusal.reason if refusal.plainly is None else refusal.plainly
    written = view.game.index.unexplained.get(line.span) if line else None
    if not line or (reason if isinstance(line, flow.Choose) else isinstance(reason, FilledText) and not written):
        return worded(view, reason)
    wording, text = _wording(view, line, refusal), ""
    with suppress(NotSimple):
        if isinstance(written, tree.Require):
            text = wording.simple_claim(written.condition, holds=False)
        elif isinstance(written, tree.Pay) and isinstance(reason, FilledText):
            text = _shortfall(view, wording, written, reason)
        elif isinstance(written, tree.Parameter) and written.source and not wording.collection(written.name):
            text = wording.simple_claim(tree.Binary("not in", written.name, written.source, span=written.span))
    # With its value for its name, a parameter may make a clause that says nothing: "salt is salt".
    clauses = [each for each in english.plain(text).split(" and ") if not re.fullmatch(r"(.+) (?:is|are) \1", each)]
    if any(clauses) and not english.has_code(text):
        return " and ".join(clauses)
    if isinstance(line, flow.Choose):
        is_pick = isinstance(line.variable.type, CollectionType)
        return f"{'that' if is_pick else wording.labels[line.variable.name]} cannot be chosen now"
    return "you cannot pay for it" if line.payment else f"a rule forbids it now (line {line.span.line})"


def _wording(view: PlayerView, line: flow.HeadLine, refusal: Refusal) -> Wording:
    """The wording in which each parameter is called by its value. No other local is known by name to a player."""
    ask = cast(flow.Ask, view.position.stack[-1].node)
    action = next(each for each in ask.actions if any(other is line for other in each.head))
    labels = {each.name: english.code(each.name) for each in (*ask.scope, *action.variables)}
    labels |= {player.variable.name: english.YOU} if isinstance(player := bare(ask.player), Local) else {}
    labels |= {each.name: name_of(view, refusal.frame[each.slot], each.type) for each in action.parameters}
    return Wording(view.game, labels=labels)


def _shortfall(view: PlayerView, wording: Wording, pay: tree.Pay, reason: FilledText) -> str:
    amount, held = (name_of(view, each.value, each.expression.type) for each in reason.parts if each.expression)
    place = wording.simple_value(pay.place)
    if (
        (unit := place.removeprefix("your ")) != place
        and english.is_measure(unit)
        and not wording.collection(pay.place)
    ):
        return f"it costs {amount} {english.singular(unit) if amount == '1' else unit}, and you have {held}"
    return f"it costs {amount} from {place}, which {english.agreeing('hold', english.is_plural(place))} {held}"
