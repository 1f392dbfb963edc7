"""What members and locals are called in a rulebook."""

import re
from collections.abc import Container

from rulewright.graph.types import CollectionType, IntType, Kind, Type, kind_of, required
from rulewright.render.text.english import NO_NOUNS, YOU, is_adjective, is_verb, may_be_adjective, noun, plural, words
from rulewright.session.game import Game
from rulewright.syntax import tree

_NO_AGENTS = ("other", "another", "higher", "lower", "upper", "inner", "outer", "former", "latter", "better")


def member_name(kind: Kind, name: str) -> str:
    return name if kind.layout else words(name)


def as_noun(name: str, type: Type | None) -> str:
    """What a rule or a field is called. Its type lends a noun to a name that has none: `vacant` is "vacant squares"."""
    own = re.sub(r"^(get|find|compute|calculate) | of$", "", words(name))
    own = re.sub(r"^count (?!of )", "count of ", own)
    parts, item = own.split() or [own], type.item if isinstance(type, CollectionType) else type
    if kind := kind_of(item):
        thing = noun(kind.name)
        if may_be_adjective(parts[-1]) and thing not in own and not any(map(is_verb, parts)):
            return f"{own} {plural(thing) if isinstance(type, CollectionType) else thing}"
    elif item and isinstance(number := required(item), IntType) and is_adjective(own):
        return f"{own} {'values' if item is not type else 'value' if number.low else 'count'}"
    return own


def local_label(game: Game, name: tree.Name, is_addressed: bool, taken: Container[str]) -> str:
    """What a local is called: `c: Card` is "the card", unless something else in sight is called that."""
    type, own = game.index.type_of(name), words(name.name)
    kind, is_no_noun = kind_of(type), len(own) <= 2 or own in NO_NOUNS
    if is_addressed and kind is game.graph.seats:
        return YOU
    if kind and name.name == "self":
        return f"this {noun(kind.name)}"
    thing = noun(kind.name) if kind else "number" if type and isinstance(required(type), IntType) else "value"
    if isinstance(type, CollectionType):
        item = kind_of(type.item)
        thing = plural(noun(item.name)) if item else "items"
        if is_adjective(own):
            wanted = [f"the {own} {thing}"]
        else:
            wanted = [f"these {thing}" if is_no_noun else f"these {own}" if own.endswith("s") else f"the {own}"]
    elif kind and own == "to":
        wanted = [f"the destination {thing}"]
    elif is_no_noun:
        wanted = [f"the {thing}", f"the other {thing}"]
    else:
        is_agent = own.endswith(("er", "or")) and own not in _NO_AGENTS
        wanted = [f"the {own}" if not kind or thing in own or is_agent else f"the {own} {thing}"]
    for label in wanted:
        declared = label != f"the {own}" and game.outline.names.get(label.removeprefix("the ").replace(" ", "_"))
        has_parameters = isinstance(declared, tree.Routine) and (declared.parameters or declared.role != "rule")
        if label not in taken and (not declared or has_parameters):
            return label
    return f"the {thing} \u201c{own}\u201d"
