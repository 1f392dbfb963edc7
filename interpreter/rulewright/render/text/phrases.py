"""Expressions in words where that is simple, and otherwise as they are written.

Simple is a name, a field or two of it, a rule of one member, or a count; one sum or comparison of those; and two such
conditions. A name is used only where it looks like the part of speech that is needed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping

from attrs import Factory, evolve, frozen

from rulewright.analysis import BUILTINS, Ability, Definition
from rulewright.diagnostics import series
from rulewright.graph.display import NOWHERE
from rulewright.graph.types import BOOL, CollectionType, IntType, Kind, MemberType, Type, is_pile, kind_named, kind_of
from rulewright.graph.values import show
from rulewright.render.text import english
from rulewright.render.text.english import YOU, agreeing, as_noun, code, link, noun, plain, plural, words
from rulewright.session.game import Game
from rulewright.syntax import on_one_line, tree, walk

_SIGNS = {"+": "+", "-": "\N{MINUS SIGN}", "*": "\N{MULTIPLICATION SIGN}"}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_RELATIONS = {"==": "", "!=": "not ", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
_SMALL_WORDS = english.word_set("the you your and are not has have")
_MAX_LETTERS = 100


class NotSimple(Exception):
    """An expression is better shown as it is written."""


@frozen
class Wording:
    """Words for the expressions at one place in the rules.

    `labels` says what each local is called, `player` is the local that is addressed as "you", and `within` is the
    definition in which its own name means the one that it replaces. `quoted` gathers the names that were shown as
    written: on a second pass, a local of such a name is introduced with it.
    """

    game: Game
    player: str | None = None
    within: Definition | None = None
    labels: Mapping[str, str] = Factory(dict)
    quoted: set[str] = Factory(set)

    # Locals

    def labelled(self, name: str, label: str) -> Wording:
        return evolve(self, labels={**self.labels, name: label})

    def bind(self, name: tree.Name) -> Wording:
        """The wording with a new local. Where two would be "the card", each gets its own name."""
        label = self.new_label(name)
        twins = {
            other for other, each in self.labels.items() if other != name.name and label.startswith(f"{each} \x01")
        }
        self.quoted.update(twins)
        named = {other: f"{self.labels[other]} {code(other)}" for other in twins}
        return evolve(self, labels={**self.labels, **named, name.name: label})

    def new_label(self, name: tree.Name) -> str:
        """What a local is called: `c: Card` is "the card", unless something else in sight is."""
        type, own = self.type_of(name), words(name.name)
        kind = kind_named(type) if type else None
        if name.name == self.player and kind_of(type) is self.game.graph.seats:
            return YOU
        thing = kind and (plural(noun(kind.name)) if isinstance(type, CollectionType) else noun(kind.name))
        if thing and name.name == "self":
            return f"this {thing}"
        if len(own) <= 2 or own in english.NO_NOUNS:
            wanted = thing
        elif thing and english.is_adjective(own):
            wanted = f"{own} {thing}"
        else:
            is_noun = english.is_noun(own, isinstance(type, CollectionType)) or (
                kind and noun(kind.name) == english.singular(own.split()[-1])
            )
            wanted = own if is_noun and type != BOOL else None
        taken = {label.partition(" \x01")[0] for other, label in self.labels.items() if other != name.name}
        is_declared = wanted != own and (wanted or "").replace(" ", "_") in self.game.outline.names
        if wanted and f"the {wanted}" not in taken and not is_declared:
            return f"the {wanted}"
        return f"the {thing} {code(name.name)}" if thing else code(name.name)

    def introduced(self, name: tree.Name, determiner: str = "the") -> str:
        """A new local as "the card", "a card" or "each card", with its own name if a quotation has that."""
        label = self.new_label(name)
        thing = "player (\u201cyou\u201d)" if label == YOU else label.removeprefix("the ")
        if english.has_code(label) and not label.startswith("the "):
            is_number = isinstance(self.type_of(name), IntType)
            thing = f"{'number' if is_number else 'items' if self.collection(name) else 'value'} {label}"
        elif name.name in self.quoted - {"me", "self"} and not re.search(rf"\b{words(name.name)}\b", plain(thing)):
            thing += english.alias(name.name)
        if determiner == "a":
            return f"some {thing}" if self.collection(name) else english.article(thing)
        return thing if thing.startswith("this ") else f"{determiner} {thing}".strip()

    # What names mean

    def type_of(self, node: tree.Node) -> Type | None:
        return self.game.index.type_of(node)

    def kind_of(self, node: tree.Node) -> Kind | None:
        return kind_of(self.type_of(node))

    def collection(self, node: tree.Node) -> CollectionType | None:
        type = self.type_of(node)
        return type if isinstance(type, CollectionType) else None

    def named_kind(self, node: tree.Type) -> str | None:
        """What one member is called, if the expression is a whole kind."""
        if isinstance(node, tree.Name) and node.name not in self.labels:
            declared = self.game.outline.names.get(node.name)
            if isinstance(declared, tree.Kind) or (not declared and node.name in ("Player", "Direction")):
                return noun(node.name)
        return None

    def ability(self, target: tree.Expression, name: tree.Name) -> Ability | None:
        kind = None if self.named_kind(target) else self.kind_of(target)
        if not kind or (kind.name, name.name) in self.game.outline.fields:
            return None
        abilities, owners = self.game.outline.abilities, (kind, kind.cards.kind) if kind.cards else (kind,)
        return next(filter(None, (abilities.get(f"{each.name}.{name.name}") for each in owners)), None)

    def called(self, node: tree.Node) -> Definition | None:
        """The rule, effect or phase that a call, a name or an attribute stands for, if any."""
        match node:
            case tree.Attribute(target, name) | tree.AbilityCall(target, name):
                return ability.dispatcher if (ability := self.ability(target, name)) else None
            case tree.Call(name) | (tree.Name() as name) if isinstance(node, tree.Call) or name.name not in self.labels:
                if self.within and self.within.previous and self.within.bare_name == name.name:
                    return self.within.previous
                own, is_given = self.game.outline.definitions.get(name.name), bool(getattr(node, "arguments", ()))
                return own if own and bool(own.routine.parameters) == is_given else None
        return None

    def performed(self, node: tree.Statement) -> tree.Call | tree.AbilityCall | None:
        """The call of an effect or phase that a statement makes."""
        call = walk.whole_call(node)
        return call if call and (isinstance(node, tree.Perform) or call.span in self.game.index.results) else None

    def _link(self, called: Definition, label: str) -> str:
        if self.within and called is self.within.previous:
            is_usual = called.is_default and not self.within.is_default
            return link(f"usual {label}", f"term:{called.name}") if is_usual else f"earlier {label}"
        return label if self.game.display[called.name].region == NOWHERE else link(label, f"term:{called.name}")

    # Words, or else the source

    def value(self, node: tree.Expression) -> str:
        return self._or_quoted(node, lambda: self.simple_value(node))

    def claim(self, node: tree.Expression, holds: bool = True) -> str:
        """A condition, as a clause that says that it holds or that it does not."""
        quoted = "{}" if holds else "{} does not hold"
        return self._or_quoted(node, lambda: self.simple_claim(node, holds), quoted)

    def _or_quoted(self, node: tree.Expression, simple: Callable[[], str], pattern: str = "{}") -> str:
        try:
            return simple()
        except NotSimple:
            return pattern.format(self.quotation(node))

    def quotation(self, node: tree.Node) -> str:
        """A part of the rules as it is written, with links to the terms and options in it."""
        links: dict[str, None] = {}
        for part in walk.nodes(node):
            if isinstance(part, tree.Name):
                self.quoted.add(part.name)
                declared, reference = self.game.outline.names.get(part.name), self.game.index.references.get(part.span)
                if not (declared and reference and reference.definition == declared.name.span):
                    continue
                if isinstance(declared, tree.Option):
                    links[self._name(part)] = None
                elif isinstance(declared, tree.Routine) and declared.role == "rule":
                    links[self._link(self.game.outline.definitions[part.name], words(part.name))] = None
            if (called := self.called(part)) and called.routine.role == "rule":
                links[self._link(called, words(called.bare_name))] = None
        seen = [each.removeprefix("the ") for each in links if plain(each) != each or each.startswith("earlier ")]
        return code(on_one_line(node.span)) + f" (see {series(seen)})" * bool(seen)

    def simple_value(self, node: tree.Expression) -> str:
        """Raises `NotSimple`."""
        match node:
            case tree.Text(parts):
                text = "".join(part if isinstance(part, str) else f"\u2039{self._blank(part)}\u203a" for part in parts)
                return f"\u201c{english.one_line(text)}\u201d"
            case tree.Call() | tree.AbilityCall() if node.span in self.game.index.results:
                return "its result"
            case tree.Items(_, []):
                return "nobody" if kind_named(self.type_of(node) or BOOL) is self.game.graph.seats else "nothing"
            case tree.Items(_, items) if all(isinstance(each, tree.Name | tree.Number) for each in items):
                return readable(series(map(self._thing, items)))
            case tree.Counts(pairs) if all(isinstance(copies, tree.Number) for _, copies in pairs):
                return readable(
                    series(f"{self._thing(copies)} {_SIGNS['*']} {self._thing(item)}" for item, copies in pairs)
                )
            case tree.Call(tree.Name("draw"), [pile]) if is_pile(self.type_of(pile)) and not self.called(node):
                return f"the top one of {self._thing(pile)}"
            case tree.Call(tree.Name("draw"), [tree.Attribute(pile, end)]) if is_pile(self.type_of(pile)):
                return f"the {end.name} one of {self._thing(pile)}"
            case tree.Call(tree.Name("random"), [tree.Binary("..") as numbers]) if not self.called(node):
                return f"a random number from {self._range(numbers)}"
            case tree.Call(tree.Name("set"), [items]) if self.named_kind(items) and not self.called(node):
                return self._thing(items)
            case tree.Call(function, arguments) if not self.called(node):
                fitting = (each.phrase for each in BUILTINS.get(function.name, ()) if each.takes(len(arguments)))
                if phrase := next(fitting, ""):
                    return readable(phrase.format(*map(self._range, arguments)))
        return readable(self._sum(node))

    def _blank(self, node: tree.Expression) -> str:
        """What stands for a `{...}` of a text."""
        try:
            text = self._thing(node)
        except NotSimple:
            text = ""
        return plain(text).removeprefix("the ") if text and not english.has_code(text) else "\N{HORIZONTAL ELLIPSIS}"

    def _sum(self, node: tree.Expression) -> str:
        if isinstance(node, tree.Binary) and node.operator in _SIGNS and not self.collection(node):
            return f"{self._thing(node.left)} {_SIGNS[node.operator]} {self._thing(node.right)}"
        return self._range(node)

    def _range(self, node: tree.Expression) -> str:
        if isinstance(node, tree.Binary) and node.operator == "..":
            return f"{self._thing(node.left)} to {self._thing(node.right)}"
        return self._thing(node)

    def _thing(self, node: tree.Expression, depth: int = 2) -> str:
        """A noun phrase with no operator in it, and no more than `depth` owners."""
        called, type = self.called(node), self.type_of(node)
        match node:
            case tree.Number(number):
                return str(number)
            case tree.Unary("-", tree.Number(number)):
                return f"{_SIGNS['-']}{number}"
            case tree.Keyword(word):
                return {"true": "yes", "false": "no"}.get(word, word)
            case tree.Attribute(target, name) if self.named_kind(target):
                return member_name(kind, name.name) if (kind := kind_of(type)) else words(name.name)
            case tree.Name() | tree.Call(_, []) if called and type != BOOL:
                return f"the {self._link(called, _noun(words(called.bare_name), type))}"
            case tree.Name() if not called:
                return self._name(node)
            case _ if not depth or type == BOOL:
                pass
            case tree.Attribute(target, tree.Name("next" | "previous" as name)) if kind := self.kind_of(target):
                if kind is kind_of(type) and (kind.name, name) not in self.game.outline.fields:
                    return f"the {noun(kind.name)} {'after' if name == 'next' else 'before'} {self._thing(target, 0)}"
            case tree.Attribute(target, name) | tree.Call(name, [target]) if self.kind_of(target):
                if called or isinstance(node, tree.Attribute):
                    label = _noun("number" if name.name == "index" else words(name.name).removesuffix(" of"), type)
                    is_field = isinstance(node, tree.Attribute) and isinstance(target, tree.Attribute)
                    owner = self._thing(target, depth - 1 if is_field else 0)
                    return _owned(owner, self._link(called, label) if called else label)
            case tree.Call(tree.Name("count"), [items]) if not called and (held := self.collection(items)):
                whole, kind = self._thing(items, depth - 1), kind_of(held.item)
                if english.is_plural(plain(whole)):
                    return f"the number of {whole.removeprefix('all the ')}"
                return f"the number of {plural(noun(kind.name)) if kind else 'items'} in {whole}"
        raise NotSimple

    def _name(self, node: tree.Name) -> str:
        name, type = node.name, self.type_of(node)
        if name in self.labels:
            return self.labels[name]
        if name == "players":
            return "the number of players"
        if thing := self.named_kind(node):
            return f"all the {plural(thing)}"
        match self.game.outline.names.get(name):
            case tree.Option(default=default):
                option = next(each for each in self.game.graph.options if each.name == name)
                figure = f" ({show(option.value, option.type)})" if isinstance(default, tree.Number) else ""
                return link(f"the option \u201c{words(name)}\u201d{figure}", f"option:{name}")
            case tree.State() if type != BOOL:
                return f"the {_noun(words(name), type)}"
        if (kind := kind_of(type)) and name in kind.indexes:
            return f"player {name[1:]}" if kind is self.game.graph.seats else member_name(kind, name)
        raise NotSimple

    # Conditions

    def simple_claim(self, node: tree.Expression, holds: bool = True) -> str:
        """Raises `NotSimple`."""
        match node:
            case tree.Unary("not", operand):
                return self.simple_claim(operand, not holds)
            case tree.Binary("and" | "or" as operator, left, right):
                joint = "and" if holds == (operator == "and") else "or"
                return readable(f"{self._claim(left, holds)} {joint} {self._claim(right, holds)}")
        return readable(self._claim(node, holds))

    def _claim(self, node: tree.Expression, holds: bool) -> str:
        type = self.type_of(node)
        match node:
            case tree.Unary("not" | "is none" | "is not none" as operator, operand):
                if operator == "not" or self.kind_of(operand):
                    return self._claim(operand, holds == (operator == "is not none"))
            case tree.Binary("in" | "not in" as operator, item, items) if not self.collection(item):
                inside, subject = holds == (operator == "in"), self._thing(item)
                if isinstance(items, tree.Items):
                    names = series((self._thing(each, 0) for each in items.items), "or")
                    return _is(subject, f"{'' if inside else 'not '}{names}")
                whole = self._range(items)
                joint = (
                    "from" if isinstance(items, tree.Binary) else "among" if english.is_plural(plain(whole)) else "in"
                )
                return _is(subject, f"{'' if inside else 'not '}{joint} {whole}")
            case tree.Binary(operator, left, right) if operator in _OPPOSITES:
                is_order = operator not in ("==", "!=") and isinstance(self.type_of(left), MemberType)
                if not (is_order or self.collection(left) or self.collection(right)):
                    relation = _RELATIONS[operator if holds else _OPPOSITES[operator]]
                    return _is(self._sum(left), relation + self._sum(right))
            case tree.Attribute(subject, name) | tree.Call(name, [subject]) if type == BOOL and self.kind_of(subject):
                return self._predicate(node, subject, words(name.name), holds)
            case _ if self.collection(node):
                held = self._thing(node)
                if held.startswith("your ") and english.is_plural(plain(held)):
                    return f"you have {'some' if holds else 'no'} {held.removeprefix('your ')}"
                return f"there is {'something' if holds else 'nothing'} in {held}"
            case tree.Attribute(target, name) if kind_of(type) and not self.called(node):
                owner, thing = self._thing(target, 1), _noun(words(name.name), type)
                return f"{owner} {agreeing('have', owner == YOU)} {english.article(thing) if holds else f'no {thing}'}"
            case tree.Name() if kind_of(type) and (thing := self._thing(node)).startswith("the "):
                return f"there is {english.article(thing[4:]) if holds else f'no {thing[4:]}'}"
            case tree.Name() if type == BOOL and (called := self.called(node)):
                rule = self._link(called, words(node.name))
                return f"\u201c{rule}\u201d {'holds' if holds else 'does not hold'}"
        raise NotSimple

    def _predicate(self, node: tree.Expression, subject: tree.Expression, name: str, holds: bool) -> str:
        """A bool field or rule of a member, if it is named as in `ripe`, `is_full`, `has_water` or `can_move`."""
        who, (verb, _, rest) = self._thing(subject, 1), name.partition(" ")
        if verb == "has" and rest:
            start = "have" if who == YOU else "has"
            said = f"{start} {rest}" if holds else f"{'do' if who == YOU else 'does'} not have {rest}"
        elif verb in english.MODALS and verb != "is" and rest:
            said = name if holds else f"{verb}{'not' if verb == 'can' else ' not'} {rest}"
        elif english.is_adjective(state := rest if verb == "is" else name):
            is_player = self.kind_of(subject) is self.game.graph.seats and state.endswith("ed")
            if is_player:  # A card is exhausted, but a player has passed, or is jailed.
                does = "do" if who == YOU else "does"
                said = f"{agreeing('count', who == YOU) if holds else f'{does} not count'} as {state}"
            else:
                said = f"{agreeing('be', who == YOU)}{'' if holds else ' not'} {state}"
        else:
            raise NotSimple
        called = self.called(node)
        if called and self.within and called is self.within.previous:
            raise NotSimple
        return f"{who} {self._link(called, said) if called else said}"


def member_name(kind: Kind, name: str) -> str:
    return name if kind.layout else words(name)


def _noun(name: str, type: Type | None) -> str:
    if not (found := as_noun(name, type)):
        raise NotSimple
    return found


def readable(text: str) -> str:
    """Some words, unless they are many, or go round in a circle as "the pit's following pit" does."""
    nouns = [english.singular(each) for each in re.findall(r"\w{3,}", plain(text)) if each not in _SMALL_WORDS]
    if len(plain(text)) > _MAX_LETTERS or max(Counter(nouns).values(), default=0) > 2:
        raise NotSimple
    return text


def _owned(owner: str, thing: str) -> str:
    if owner == YOU:
        return f"your {thing}"
    return (
        f"the {thing} of {owner}" if re.search(r" (after|before|of) |\)$", plain(owner)) else f"{owner}\u2019s {thing}"
    )


def _is(subject: str, what: str) -> str:
    is_sum = any(f" {sign} " in subject for sign in _SIGNS.values())
    return f"{subject} {agreeing('be', subject == YOU or (english.is_plural(plain(subject)) and not is_sum))} {what}"
