"""Piles. Each function gives a new value, or raises `OperationError`."""

from rulewright.graph.types import CollectionType, Shape, Value, unlayered, values_of
from rulewright.graph.values import Pile, show, show_briefly, size
from rulewright.interpreter.closures import OperationError
from rulewright.interpreter.collections import Bag, includes_bags, intersect_bags, join_bags, make_bag, remove_bags


def layer(pile: Pile, top: bool) -> Bag:
    return pile.layers[0 if top else -1] if pile else {}


def stack(type: CollectionType, given: CollectionType, pile: Pile, more: Value, top: bool) -> Pile:
    """A pile of some type, with a collection of the `given` type at one end."""
    added = more if given.shape is Shape.BAG else make_bag(more)
    if (total := size(pile) + size(added)) > (type.capacity or 0):
        raise OperationError("too-many-items", f"{total} items do not fit in a pile that takes at most {type.capacity}")
    allowed = values_of(type.item) or ()
    for item in added:
        if item not in allowed:
            raise OperationError("outside-type", f"{show(item, given.item)} is outside the type `{type.item}`")
    if given.layered:
        layers = more.layers
    elif given.shape is Shape.LIST:
        layers = tuple({item: 1} for item in more if item is not None)
    else:
        layers = (added,) if added else ()
    return Pile(join_bags(pile, added), layers + pile.layers if top else pile.layers + layers)


def unstack(type: CollectionType, pile: Pile, part: Bag, top: bool) -> Pile:
    if not includes_bags(pile, part):
        wanted, held = (show_briefly(each, unlayered(type)) for each in (part, pile))
        raise OperationError("not-there", f"cannot take {wanted} from {held}")
    layers, missing = list(pile.layers), part
    for at in range(len(layers)) if top else reversed(range(len(layers))):
        if not missing:
            break
        if found := intersect_bags(missing, layers[at]):
            layers[at], missing = remove_bags(layers[at], found), remove_bags(missing, found)
    return Pile(remove_bags(pile, part), tuple(filter(None, layers)))
