"""Conditions, as sentences. Each can be said to hold or not to, so that `not` never has to be read aloud."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.diagnostics import series
from rulewright.graph.types import BOOL, MemberType, OptionalType
from rulewright.publish.rulebook.labels import as_noun
from rulewright.render.text.english import (
    NO_NOUNS,
    YOU,
    article,
    is_verb,
    last_preposition,
    link,
    noun,
    plain,
    runs,
    stem,
    words,
)
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.publish.rulebook.phrases import Wording

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_RELATIONS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_ORDERS = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}
_MODALS = ("can", "may", "must", "will", "could", "should")


def is_claim(wording: Wording, node: tree.Expression) -> bool:
    """Whether `claim` has a sentence of its own for a bool, rather than calling its value true."""
    if isinstance(node, tree.Call):
        return node.function.name in ("any", "all") or bool(wording.rule(node.function, with_parameters=True))
    return isinstance(node, tree.Unary | tree.Binary)


def claim(wording: Wording, node: tree.Expression, holds: bool) -> str:
    is_bool = wording.type_of(node) == BOOL
    match node:
        case tree.Unary("not" | "is none" | "is not none" as operator, operand):
            if operator == "not" or wording.type_of(operand) != OptionalType(BOOL):
                return claim(wording, operand, holds == (operator == "is not none"))
            return _is(wording.enclosed(operand), "none", holds == (operator == "is none"))
        case tree.Binary("and" | "or" as operator):
            joint = operator if holds else {"and": "or", "or": "and"}[operator]
            parts = _operands(node, operator)
            return f" {joint} ".join(_part(wording, part, holds, part is parts[-1]) for part in parts)
        case tree.Binary("in" | "not in" as operator, item, items):
            inside = holds == (operator == "in")
            if isinstance(items, tree.Items) and items.items:
                return _is(wording.enclosed(item), series(map(wording.enclosed, items.items), "or"), inside)
            joint = "from" if isinstance(items, tree.Binary) and items.operator == ".." else "in"
            joint = "among" if wording.is_plural(items) else joint
            return _is(wording.enclosed(item), f"{joint} {wording.enclosed(items)}", inside)
        case tree.Binary(operator) if operator in _OPPOSITES:
            return _comparison(wording, node, holds)
        case tree.Call(function, [_, *_]) if is_bool and (called := wording.rule(function, with_parameters=True)):
            subject, *others = wording.arguments(node)
            return _predicate(called, subject, others, holds)
        case tree.Call() if not is_bool and (use := wording.applied(node)):
            return _there_is(wording, node, *use, holds)
        case tree.Call(tree.Name("placements") as function, [shape, cells]) if not wording.rule(function, True):
            return f"{wording.value(shape)} {'fits' if holds else 'does not fit'} within {wording.enclosed(cells)}"
        case tree.Call(tree.Name("any" | "all" as quantifier), [items]):
            return _quantified(wording, quantifier, items, holds)
        case tree.Attribute(target, name) | tree.AbilityCall(target, name) if ability := wording.ability(target, name):
            if is_bool:
                others = wording.arguments(node) if isinstance(node, tree.AbilityCall) else []
                rule = link(words(name.name), f"term:{ability.dispatcher.name}")
                return _predicate(rule, wording.enclosed(target), others, holds)
        case tree.Attribute(target, name) if not wording.named_kind(target):
            return _about_field(wording, node, wording.enclosed(target), name.name, holds)
        case tree.Name() if is_bool:
            return f"\u201c{wording.value(node).removeprefix('the ')}\u201d {'holds' if holds else 'does not hold'}"
    if is_bool:
        return _is(wording.enclosed(node), "true", holds)
    if wording.collection(node):
        if isinstance(node, tree.Name) and (text := wording.value(node)).startswith("the ") and wording.is_plural(node):
            return f"there are {'some' if holds else 'no'} {text.removeprefix('the ')}"
        return f"there is {'something' if holds else 'nothing'} in {wording.enclosed(node)}"
    if isinstance(node, tree.Name) and (text := wording.value(node)).startswith("the "):
        return _there_is(wording, node, None, text.removeprefix("the "), "", holds)
    return f"{wording.enclosed(node)} {'exists' if holds else 'does not exist'}"


def _there_is(
    wording: Wording, node: tree.Expression, owner: tree.Expression | None, thing: str, rest: str, holds: bool
) -> str:
    """Says that an optional is not none, or that a collection is not empty."""
    is_collection = bool(wording.collection(node))
    if is_collection and not any(map(is_verb, plain(thing).split())):
        return f"there is {'something' if holds else 'nothing'} in {wording.enclosed(node)}"
    some = f"no {thing}" if not holds else f"some {thing}" if is_collection else article(thing)
    start = acts(wording.enclosed(owner), "has", True) if owner else f"there {'are' if is_collection else 'is'}"
    return f"{start} {some}{rest}"


def acts(subject: str, verb: str, holds: bool) -> str:
    """A subject with a verb that is given as in "it carries"."""
    if verb in _MODALS:
        return f"{subject} {verb}{'' if holds else 'not' if verb == 'can' else ' not'}"
    if verb == "is":
        return f"{subject} {'are' if _is_several(subject) else 'is'}{'' if holds else ' not'}"
    if holds:
        return f"{subject} {stem(verb) if _is_several(subject) else verb}"
    return f"{subject} {'do' if _is_several(subject) else 'does'} not {stem(verb)}"


def _is_several(subject: str) -> bool:
    """Whether it takes a verb without an `s`: "you", "your coins", "the tile's points"."""
    *first, last = plain(subject).split()
    is_named = len(first) <= 3 and not {"of", "for", "in", "after", "before"} & set(first) and "(" not in subject
    return subject == YOU or (bool(first) and is_named and is_verb(last))


def _is(subject: str, what: str, holds: bool) -> str:
    return f"{acts(subject, 'is', holds)} {what}"


def _operands(node: tree.Expression, operator: str) -> list[tree.Expression]:
    if isinstance(node, tree.Binary) and node.operator == operator:
        return [*_operands(node.left, operator), *_operands(node.right, operator)]
    return [node]


def _part(wording: Wording, node: tree.Expression, holds: bool, is_last: bool) -> str:
    text = claim(wording, node, holds)
    while isinstance(node, tree.Unary) and node.operator == "not":
        node = node.operand
    is_joined = isinstance(node, tree.Binary) and node.operator in ("and", "or")
    is_quantified = isinstance(node, tree.Call) and node.function.name in ("any", "all")
    return f"({text})" if is_joined or (is_quantified and not is_last) else text


def _comparison(wording: Wording, node: tree.Binary, holds: bool) -> str:
    left, right = (
        wording.value(side) if isinstance(side, tree.Binary) and side.operator in "+-*" else wording.enclosed(side)
        for side in (node.left, node.right)
    )
    if node.operator in ("==", "!="):
        same = holds == (node.operator == "==")
        if node.left == tree.Name("players", span=node.span) and isinstance(node.right, tree.Number):
            return f"there are {'' if same else 'not '}{right} players"
        return _is(left, right, same)
    if wording.collection(node.left) or wording.collection(node.right):
        whole, part = (left, right) if node.operator.startswith(">") else (right, left)
        return f"{acts(whole, 'holds', holds)} all of {part}"
    operator = node.operator if holds else _OPPOSITES[node.operator]
    in_order = isinstance(wording.type_of(node.left), MemberType)
    return _is(left, f"{(_ORDERS if in_order else _RELATIONS)[operator]} {right}", True)


def _predicate(rule: str, subject: str, others: list[str], holds: bool) -> str:
    """Words a rule as a verb if its name looks like one (`holds_key`), else as an adjective (`ripe`)."""
    verb, _, rest = plain(rule).partition(" ")
    if verb in ("is", *_MODALS) or is_verb(verb):
        said = f"{acts(subject, verb, holds).removeprefix(subject)} {rest}".strip()
        joint = "" if not rest or last_preposition(plain(rule)) else "for "
        key = next((key for _, key in runs(rule) if key), None)
        return f"{subject} {link(said, key) if key else said}" + (f" {joint}{series(others)}" if others else "")
    if len(others) == 1 and last_preposition(plain(rule)):
        return _is(subject, f"{rule} {others[0]}", holds)
    if not others and (not rest or verb in ("in", "on", "at") or rest.endswith("ed")):
        return _is(subject, rule, holds)
    return f"\u201c{rule}\u201d {'holds' if holds else 'does not hold'} for {series([subject, *others])}"


def _quantified(wording: Wording, name: str, items: tree.Expression, holds: bool) -> str:
    quantifier = {("any", True): "some", ("any", False): "no", ("all", True): "every", ("all", False): "some"}
    which, inner_holds = quantifier[name, holds], holds or name == "any"
    if not isinstance(items, tree.Comprehension) or items.copies:
        return _is(f"{which} item of {wording.enclosed(items)}", "true", inner_holds)
    inner, ranges = wording.clauses(items.clauses, which)
    text = claim(inner, items.element, inner_holds)
    label = inner.labels[items.clauses[0].variable.name]
    # "Some card is red" is shorter than "for some card, the card is red".
    is_bare = ranges == f"{which} {label.removeprefix('the ')}"
    is_joined = {"and", "or", "not", "no"} & set(text.split())
    if is_bare and not is_joined and text.startswith((f"{label} ", f"{label}\u2019")) and text.count(label) == 1:
        return ranges + text.removeprefix(label)
    return f"for {ranges}, {text}"


def _about_field(wording: Wording, node: tree.Attribute, owner: str, name: str, holds: bool) -> str:
    type, thing = wording.type_of(node), words(name)
    if type == BOOL:
        verb, _, rest = thing.partition(" ")
        if verb in ("is", *_MODALS) or is_verb(verb):
            return f"{acts(owner, verb, holds)} {rest}".strip()
        return _is(owner, thing, holds)
    if wording.collection(node) and not wording.is_plural(node):
        return _is(wording.value(node), "empty", not holds)
    verb, thing = "has", as_noun(name, type)
    if isinstance(type, OptionalType) and isinstance(type.item, MemberType) and (name in NO_NOUNS or is_verb(name)):
        verb, thing = name if is_verb(name) else verb, noun(type.item.kind.name)
    some = f"some {thing}" if wording.collection(node) else article(thing)
    return f"{acts(owner, verb, True)} {some if holds else f'no {thing}'}"
