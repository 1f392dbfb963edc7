"""Expressions that have a value, in words. Conditions are in `claims`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import assert_never

from attrs import Factory, evolve, field, frozen

from rulewright.analysis import BUILTINS, Ability, Definition
from rulewright.diagnostics import Span, series
from rulewright.graph.types import BOOL, POLYOMINO, TEXT, CollectionType, Kind, Shape, Type, is_pile, kind_of
from rulewright.graph.values import show
from rulewright.publish.rulebook import claims
from rulewright.publish.rulebook.labels import as_noun, local_label, member_name
from rulewright.render.text.english import (
    NO_NOUNS,
    YOU,
    article,
    is_verb,
    last_preposition,
    link,
    noun,
    one_line,
    plain,
    plural,
    words,
)
from rulewright.session.game import Game
from rulewright.syntax import tree, walk

_SIGNS = {"+": "+", "-": "\N{MINUS SIGN}", "*": "\N{MULTIPLICATION SIGN}", "//": "\N{DIVISION SIGN}"}
_TIGHTNESS = {"+": 1, "-": 1, "*": 2, "//": 2}
_JOINTS = {"+": "together with", "-": "without", "&": "as far as also in", "*": _SIGNS["*"]}


@frozen
class Wording:
    """Words for the expressions at one place in the rules.

    `labels` says what each local is called, `player` is the local that is addressed as "you", and `within` is the
    definition in which its own name means the one that it replaces.
    """

    game: Game
    player: str | None = None
    within: Definition | None = None
    labels: Mapping[str, str] = Factory(dict)
    # A phrase looks at the words of its parts more than once, which would double the work at each level.
    _worded: dict[Span, str] = field(factory=dict, init=False, eq=False)

    def labelled(self, name: str, label: str) -> Wording:
        return evolve(self, labels={**self.labels, name: label})

    def bind(self, name: tree.Name) -> Wording:
        return self.labelled(name.name, self.new_label(name))

    def new_label(self, name: tree.Name) -> str:
        taken = {label for other, label in self.labels.items() if other != name.name}
        return local_label(self.game, name, name.name == self.player, taken)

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

    def rule(self, name: tree.Name, with_parameters: bool, gives: Type | None = None) -> str | None:
        """A link to the rule of this name, if it is one. With the type that it `gives`, the link reads as a noun."""
        definition = self.game.outline.definitions.get(name.name)
        earlier = self.within and self.within.bare_name == name.name and self.within.previous
        definition = earlier or definition
        if not definition or definition.routine.role != "rule":
            return None
        if with_parameters != bool(definition.routine.parameters[bool(definition.ability) :]):
            return None
        if earlier and earlier.is_default and self.within and not self.within.is_default:
            return link(f"usual {words(name.name)}", f"term:{earlier.name}")
        if earlier:
            return f"earlier {words(name.name)}"
        label = words(name.name).removesuffix(" of") if gives in (None, BOOL) else as_noun(name.name, gives)
        return link(label, f"term:{name.name}")

    def ability(self, target: tree.Expression, name: tree.Name) -> Ability | None:
        kind = None if self.named_kind(target) else self.kind_of(target)
        if not kind or (kind.name, name.name) in self.game.outline.fields:
            return None
        owners = (kind, kind.cards.kind) if kind.cards else (kind,)
        return next(
            filter(None, (self.game.outline.abilities.get(f"{each.name}.{name.name}") for each in owners)), None
        )

    def is_built_in(self, call: tree.Call | tree.AbilityCall) -> bool:
        name, within = call.function.name, self.within
        is_earlier = within and within.previous and within.bare_name == name
        own = self.game.outline.definitions.get(name)
        is_own = own and (own.routine.parameters or not call.arguments)
        return isinstance(call, tree.Call) and not is_own and not is_earlier

    def called(self, call: tree.Call | tree.AbilityCall) -> Definition:
        if isinstance(call, tree.AbilityCall):
            ability = self.ability(call.target, call.function)
            assert ability
            return ability.dispatcher
        if self.within and self.within.previous and self.within.bare_name == call.function.name:
            return self.within.previous
        return self.game.outline.definitions[call.function.name]

    def performed(self, node: tree.Statement) -> tree.Call | tree.AbilityCall | None:
        """The call of an effect or phase that a statement makes."""
        call = walk.whole_call(node)
        return call if call and (isinstance(node, tree.Perform) or call.span in self.game.index.results) else None

    def applied(self, call: tree.Call) -> tuple[tree.Expression | None, str, str] | None:
        """A rule's use in three parts, as in "(your) (price) ( for the card)". It may be nobody's."""
        rule = self.rule(call.function, bool(call.arguments), self.type_of(call))
        if not rule or not call.arguments:
            return (None, rule, "") if rule else None
        first, joint = call.arguments[0], last_preposition(plain(rule))
        texts, is_alone = self.arguments(call), len(call.arguments) == 1
        is_owned = (not is_alone and joint != "between") if joint else (is_alone or texts[0] == YOU)
        owner = first if is_owned and self.kind_of(first) else None
        rest = texts[1:] if owner else texts
        return owner, rule, f" {'' if joint else 'for '}{series(rest)}" if rest else ""

    def arguments(self, call: tree.Call | tree.AbilityCall) -> list[str]:
        """A call's arguments in words. A bare figure gets its parameter's name: "row 2"."""
        definition = self.called(call)
        parameters = definition.routine.parameters[bool(definition.ability) :]
        names = [words(parameter.name.name) for parameter in parameters]
        texts = list(map(self.enclosed, call.arguments))
        for at, (name, argument) in enumerate(zip(names, call.arguments, strict=False)):
            if len(name) <= 2 or name in NO_NOUNS:
                continue
            if isinstance(argument, tree.Number):
                texts[at] = f"{texts[at]} {name}" if is_verb(name) and argument.value != 1 else f"{name} {texts[at]}"
            elif isinstance(argument, tree.Keyword):
                texts[at] = f"{texts[at]} as \u201c{name}\u201d"
        return texts

    def claim(self, node: tree.Expression, holds: bool = True) -> str:
        return claims.claim(self, node, holds)

    def enclosed(self, node: tree.Expression) -> str:
        """The value, in brackets if what follows could be read as a part of it."""
        text = self.value(node)
        return f"({text})" if self._is_open(node) else text

    def _is_open(self, node: tree.Expression) -> bool:
        match node:
            case tree.Binary(operator):
                return operator != ".."
            case tree.Call(_, [only]):
                return isinstance(only, tree.Comprehension)
            case tree.Call(_, arguments):
                return len(arguments) > 2 or node.function.name in ("min", "max", "longest_line", "region")
        return isinstance(node, tree.Conditional | tree.Comprehension)

    def value(self, node: tree.Expression) -> str:
        if node.span not in self._worded:
            self._worded[node.span] = self._value(node)
        return self._worded[node.span]

    def _value(self, node: tree.Expression) -> str:
        match node:
            case tree.Number(number):
                return str(number)
            case tree.Keyword(word):
                return {"true": "yes", "false": "no"}.get(word, word)
            case tree.Text(parts):
                text = "".join(part if isinstance(part, str) else f"\u2039{self._blank(part)}\u203a" for part in parts)
                return f"\u201c{one_line(text)}\u201d"
            case tree.Name():
                return self._name(node)
            case tree.Call() | tree.AbilityCall() if node.span in self.game.index.results:
                return "its result"
            case tree.Attribute(target, name) | tree.AbilityCall(target, name) if ability := self.ability(target, name):
                given = self.arguments(node) if isinstance(node, tree.AbilityCall) else []
                rule = link(words(name.name), f"term:{ability.dispatcher.name}")
                return self.owned(target, rule) + (f" for {series(given)}" if given else "")
            case tree.AbilityCall():
                raise AssertionError(f"{node} calls no ability")
            case tree.Attribute(target, name):
                return self._attribute(node, target, name.name)
            case tree.Conditional(condition, then, otherwise):
                return f"{self.enclosed(then)} if {self.claim(condition)}, otherwise {self.value(otherwise)}"
            case _ if self.type_of(node) == BOOL and claims.is_claim(self, node):
                return f"whether {self.claim(node)}"
            case tree.Unary("-", operand):
                return _SIGNS["-"] + self.enclosed(operand)
            case tree.Binary():
                return self._binary(node)
            case tree.Index(target, keys):
                return self._index(target, keys)
            case tree.Call() if use := self.applied(node):
                owner, rule, rest = use
                return (self.owned(owner, rule) if owner else f"the {rule}") + rest
            case tree.Call(function, arguments):
                return self._call(function, arguments)
            case tree.Items(_, []) if (type := self.collection(node)) and kind_of(type.item) is self.game.graph.seats:
                return "nobody"
            case tree.Items(_, items):
                return series(map(self.enclosed, items))
            case tree.Counts(pairs):
                return series(f"{self.enclosed(copies)} {_SIGNS['*']} {self.enclosed(item)}" for item, copies in pairs)
            case tree.Comprehension():
                return self._comprehension(node)
            case tree.Unary():
                return f"whether {self.claim(node)}"
        assert_never(node)

    def _blank(self, node: tree.Expression) -> str:
        """What stands for a `{...}` of a text."""
        if isinstance(node, tree.Name | tree.Attribute):
            return plain(self.value(node)).removeprefix("the ")
        return "\N{HORIZONTAL ELLIPSIS}"

    def _name(self, node: tree.Name) -> str:
        name, kind = node.name, self.kind_of(node)
        if name in self.labels:
            return self.labels[name]
        if self.within and self.within.ability and self.within.bare_name == name and (rule := self.rule(node, False)):
            return f"the {rule}"
        if name == "players":
            return "the number of players"
        if thing := self.named_kind(node):
            return f"all the {plural(thing)}"
        match self.game.outline.names.get(name):
            case tree.Option(default=default):
                option = next(each for each in self.game.graph.options if each.name == name)
                figure = f" ({show(option.value, option.type)})" if isinstance(default, tree.Number) else ""
                return f"the {link(words(name) + figure, f'option:{name}')}"
            case tree.State():
                return f"the {as_noun(name, self.type_of(node))}"
        if rule := self.rule(node, False, self.type_of(node)):
            return f"the {rule}"
        if kind is self.game.graph.seats and name[1:].isdigit():
            return f"player {name[1:]}"
        if kind and name in kind.indexes:
            return member_name(kind, name)
        items = self.collection(node)
        if items and (owner := kind_of(items.item)) and name in self.game.scope.rows(owner):
            return f"the copies of {words(name)}"
        return rule if (rule := self.rule(node, with_parameters=True)) else self.new_label(node)

    def owned(self, owner: tree.Expression, thing: str) -> str:
        text = self.enclosed(owner)
        if text == YOU:
            return f"your {thing}"
        simple = isinstance(owner, tree.Name | tree.Attribute) and not {"that", "of", "for", "after", "before"} & set(
            text.split()
        )
        return f"{text}\u2019s {thing}" if simple and not text.endswith(")") else f"the {thing} of {text}"

    def _attribute(self, node: tree.Attribute, target: tree.Expression, name: str) -> str:
        kind, owner = self.kind_of(node), self.kind_of(target)
        if self.named_kind(target):
            return member_name(kind, name) if kind else name
        if is_pile(self.type_of(target)):
            return f"the {name} of {self.enclosed(target)}"
        if kind and kind is owner and name in ("next", "previous"):
            return f"the {noun(kind.name)} {'after' if name == 'next' else 'before'} {self.enclosed(target)}"
        if kind and is_verb(name):
            return f"the {noun(kind.name)} that {claims.acts(self.enclosed(target), name, True)}"
        if kind and name in NO_NOUNS:
            return self.owned(target, noun(kind.name))
        if self.type_of(node) == BOOL:
            return self.owned(target, f"\u201c{words(name)}\u201d")
        return self.owned(target, "number" if name == "index" else as_noun(name, self.type_of(node)))

    def _binary(self, node: tree.Binary) -> str:
        operator, left, right = node.operator, self.enclosed(node.left), self.enclosed(node.right)
        if operator == "..":
            return f"{left} to {right}"
        if operator == "or":
            return f"{left} or, failing that, {right}"
        if self.collection(node) and operator in _JOINTS:
            return f"{left} {_JOINTS[operator]} {right}"
        if operator == "%":
            return f"the remainder of {left} divided by {right}"
        if operator not in _SIGNS:
            return f"whether {self.claim(node)}"
        if _tightness(node.left) >= _TIGHTNESS[operator]:
            left = self.value(node.left)
        if _tightness(node.right) > _TIGHTNESS[operator]:
            right = self.value(node.right)
        text = f"{left} {_SIGNS[operator]} {right}"
        return f"{text}, rounded down" if operator == "//" else text

    def _index(self, target: tree.Expression, keys: Sequence[tree.Expression]) -> str:
        key, *more = map(self.enclosed, keys)
        if thing := self.named_kind(target):
            if more and not any(kind.layout for kind in self.game.graph.kinds if noun(kind.name) == thing):
                return f"the {thing} of {series([key, *more])}"
            return f"the {thing} in column {key} of row {more[0]}" if more else f"the {thing} numbered {key}"
        type, whole = self.collection(target), self.enclosed(target)
        if type is None or self._is_indexed(target):
            return f"{whole} for {key}"
        if type.shape is Shape.BAG:
            return f"the count of {key} in {whole}"
        return (
            f"{'items' if _is_range(keys[0]) else 'item'} {key if key[0] in '(0123456789' else f'({key})'} of {whole}"
        )

    def _is_indexed(self, node: tree.Expression) -> bool:
        outline, declared = self.game.outline, None
        if isinstance(node, tree.Name) and node.name not in self.labels:
            declared = outline.names.get(node.name)
        elif isinstance(node, tree.Attribute) and (owner := self.kind_of(node.target)):
            declared = outline.fields.get((owner.name, node.name.name))
        return isinstance(declared, tree.State) and declared.index is not None

    def _call(self, function: tree.Name, arguments: Sequence[tree.Expression]) -> str:
        name = function.name
        if not arguments:
            return self._name(function)
        match name, arguments:
            case "count", [tree.Comprehension() | tree.Name() as items] if self._names_its_items(items):
                return f"the number of {self.value(items).removeprefix('all ').removeprefix('the ')}"
            case "count", [shape] if self.type_of(shape) in (POLYOMINO, TEXT):
                return f"the number of squares in {self.enclosed(shape)}"
            case "count", [items]:
                text = self.enclosed(items)
                return f"the number {'of' if self.is_plural(items) else 'in'} {text}"
            case "set" | "bag", [items] if not isinstance(items, tree.Comprehension):
                return (
                    self.value(items)
                    if name == "bag" or self.named_kind(items)
                    else f"{self.enclosed(items)} (each once)"
                )
            case "leader" | "leaders", [tree.Comprehension() as items]:
                inner, ranges = self.clauses(items.clauses, "among")
                which = "the only one" if name == "leader" else "those"
                element = "" if is_selection(items) else f"{inner.enclosed(items.element)}, for "
                return f"{element}{which} of {ranges}, ranked highest by {inner._keys(items.keys)}"
            case "draw", [tree.Attribute(pile, end)] if is_pile(self.type_of(pile)):
                return f"the {end.name} one of {self.enclosed(pile)}"
            case "draw", [pile] if is_pile(self.type_of(pile)):
                return f"the top one of {self.enclosed(pile)}"
            case "make", [kind_name, card] if thing := self.named_kind(kind_name):
                return f"a new {thing} of {self.enclosed(card)}"
            case "starting", [first]:
                kind = self.kind_of(first)
                return f"the {plural(noun(kind.name)) if kind else 'members'} in order from {self.enclosed(first)}"
            case "min" | "max", [_, _, *more]:
                degree = ("low" if name == "min" else "high") + ("est" if more else "er")
                return f"the {degree} of {series(map(self.enclosed, arguments))}"
        texts = list(map(self.value if isinstance(arguments[0], tree.Comprehension) else self.enclosed, arguments))
        phrase = next((each.phrase for each in BUILTINS.get(name, ()) if each.takes(len(texts))), "")
        return phrase.format(*texts) if phrase else f"the {words(name)} of {series(texts)}"

    def is_plural(self, node: tree.Expression) -> bool:
        """Whether the words for a collection end in a plural, as "your cards" does and "the deck" does not."""
        return isinstance(node, tree.Name | tree.Attribute | tree.Call) and plain(self.enclosed(node)).endswith("s")

    def _names_its_items(self, node: tree.Expression) -> bool:
        return is_selection(node) if isinstance(node, tree.Comprehension) else bool(self.named_kind(node))

    def _keys(self, keys: Sequence[tree.Expression]) -> str:
        return ", then by ".join(map(self.enclosed, keys))

    def _comprehension(self, node: tree.Comprehension) -> str:
        if is_selection(node):
            inner, text = self.clauses(node.clauses, "among")
        else:
            inner, ranges = self.clauses(node.clauses, "each")
            copies = f"{inner.enclosed(node.copies)} {_SIGNS['*']} " if node.copies else ""
            text = f"{copies}{inner.enclosed(node.element)} for {ranges}"
        return f"{text}, highest first by {inner._keys(node.keys)}" if node.keys else text

    def clauses(self, clauses: Sequence[tree.Clause], quantifier: str, is_loop: bool = False) -> tuple[Wording, str]:
        """The wording inside some `for`s, and what they range over: "each card in your hand", or "the cards in...".

        Only a loop's variable can be the player who is addressed.
        """
        wording, texts = self if is_loop else evolve(self, player=None), []
        for clause in clauses:
            inner = wording.bind(clause.variable)
            label, whole = inner.labels[clause.variable.name], wording.named_kind(clause.source)
            thing = "player (\u201cyou\u201d)" if label == YOU else label.removeprefix("the ")
            if thing.startswith("these "):
                thing = f"choice (\u201c{label}\u201d)"
            elif thing.startswith("other "):
                # "Each other player" would leave one out.
                thing = f"{thing.removeprefix('other ')} (\u201c{label}\u201d)"
            if quantifier == "among":
                name, bracket, alias = thing.partition(" (")
                thing = f"the {plural(name)}{bracket}{alias}"
            else:
                thing = f"{quantifier} {thing}"
            source = "" if whole else wording._source(clause.source)
            if quantifier == "among" and source.endswith(f" {thing.removeprefix('the ')}"):
                thing, source = "those", f" of {wording.enclosed(clause.source)}"
            texts.append(thing + source + (f" where {inner.claim(clause.condition)}" if clause.condition else ""))
            wording, quantifier = inner, "any" if quantifier == "no" else quantifier
        return wording, " and ".join(texts)

    def _source(self, node: tree.Expression) -> str:
        match node:
            case tree.Binary(".."):
                return f" from {self.value(node)}"
            case tree.Call(tree.Name("starting") as function, [first]) if not self.rule(function, True):
                return f" in order from {self.enclosed(first)}"
            case tree.Call(tree.Name("reversed"), [items]) if self.named_kind(items):
                return " in reverse order"
        return f" {'among' if self.is_plural(node) else 'in'} {self.enclosed(node)}"

    def choice(self, parameter: tree.Parameter) -> str:
        """What is chosen for a parameter of an action."""
        label = self.new_label(parameter.name)
        thing = "player" if label == YOU else label.removeprefix("the ").removeprefix("chosen ")
        if thing.startswith("other "):  # "Another" would rule the first one out.
            thing = f"{thing.removeprefix('other ')} (\u201c{label}\u201d)"
        match parameter.source or parameter.type:
            case tree.Call(tree.Name("picks") as function, [items, size]) if not self.rule(function, True):
                is_plain = isinstance(size, tree.Number) or _is_range(size)
                amount = self.value(size) if is_plain else f"as many as {self.enclosed(size)}"
                return f"{amount} from {self.enclosed(items)} (\u201c{label}\u201d)"
            case tree.Call(tree.Name("placements") as function, [shape, cells]) if not self.rule(function, True):
                return f"where to lay {self.value(shape)} within {self.enclosed(cells)} (\u201c{label}\u201d)"
            case tree.Binary("..") as numbers:
                return f"{article(thing)} from {self.value(numbers)}"
            case tree.Name("bool"):
                return f"yes or no (\u201c{label}\u201d)"
            case tree.OptionalOf():
                return f"{article(thing)} (or none)"
        source = f" from {self.value(parameter.source)}" if parameter.source else ""
        return (label if thing.startswith("these ") else article(thing)) + source


def is_selection(node: tree.Comprehension) -> bool:
    """Whether it only keeps some of a collection's items."""
    return len(node.clauses) == 1 and node.element == node.clauses[0].variable and node.copies is None


def _is_range(node: tree.Expression) -> bool:
    return isinstance(node, tree.Binary) and node.operator == ".."


def _tightness(node: tree.Expression) -> int:
    return _TIGHTNESS.get(node.operator, 0) if isinstance(node, tree.Binary) and node.operator != "//" else 0
