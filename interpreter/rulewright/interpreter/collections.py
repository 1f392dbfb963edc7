"""Sets, bags and lists. Each function gives a new value, or raises `OperationError`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, islice

from rulewright.graph.flow import MAX_ITEMS
from rulewright.graph.types import HIGHEST, Value
from rulewright.graph.values import each_copy, size
from rulewright.interpreter.closures import OperationError

Items = tuple[Value, ...]
Bag = dict[int, int]


def too_many() -> OperationError:
    return OperationError("too-many-items", f"this makes more than {MAX_ITEMS:,} items")


def make_set(items: Iterable[Value]) -> Items:
    distinct = set(items)
    distinct.discard(None)
    return tuple(sorted(distinct))


def make_bag(items: Iterable[Value]) -> Bag:
    bag: Bag = {}
    for item in sorted([item for item in items if item is not None]):
        bag[item] = bag.get(item, 0) + 1
    return bag


def make_list(items: Iterable[Value]) -> Items:
    made = tuple(items)
    if len(made) > MAX_ITEMS:
        raise too_many()
    return made


def bag_of_counts(pairs: Iterable[tuple[Value, int]]) -> Bag:
    bag: Bag = {}
    for item, copies in pairs:
        if copies < 0:
            raise _negative(copies)
        if copies and item is not None:
            bag[item] = bag.get(item, 0) + copies
    return _tidy(bag)


def _negative(copies: int) -> OperationError:
    return OperationError("outside-type", f"a bag cannot hold {copies} copies of anything")


def _tidy(bag: Bag, in_order: bool = False) -> Bag:
    if sum(bag.values()) > HIGHEST:
        raise OperationError("overflow", f"a bag cannot hold more than {HIGHEST:,} items")
    return bag if in_order or len(bag) < 2 else dict(sorted(bag.items()))


def bag_to_list(bag: Bag) -> Items:
    if size(bag) > MAX_ITEMS:
        raise too_many()
    return tuple(each_copy(bag))


def make_range(low: int, high: int) -> Items:
    if high - low >= MAX_ITEMS:
        raise too_many()
    return tuple(range(low, high + 1))


def join_sets(left: Items, right: Items) -> Items:
    return make_list(sorted({*left, *right}))


def join_lists(left: Items, right: Items) -> Items:
    return make_list(left + right)


def join_bags(left: Bag, right: Bag) -> Bag:
    joined = left.copy()
    for item, copies in right.items():
        joined[item] = joined.get(item, 0) + copies
    return _tidy(joined, in_order=len(joined) == len(left))


def remove_items(left: Items, right: Items) -> Items:
    """The items of a set or list that are left when those of another are taken out."""
    if len(right) != 1:
        return _partition(left, right)[1]
    if right[0] not in left:
        return left
    at = left.index(right[0])
    return left[:at] + left[at + 1 :]


def intersect_items(left: Items, right: Items) -> Items:
    return _partition(left, right)[0]


def _partition(left: Items, right: Items) -> tuple[Items, Items]:
    """The items of `left` that pair off with those of `right`, earliest first, and the rest."""
    unpaired = Counter(right)
    paired, rest = [], []
    for item in left:
        if unpaired.get(item):
            unpaired[item] -= 1
            paired.append(item)
        else:
            rest.append(item)
    return tuple(paired), tuple(rest)


def includes_items(whole: Items, part: Items) -> bool:
    return len(remove_items(whole, part)) == len(whole) - len(part)


def remove_bags(left: Bag, right: Bag) -> Bag:
    rest = left.copy()
    for item, copies in right.items():
        if rest.get(item, 0) > copies:
            rest[item] -= copies
        else:
            rest.pop(item, None)
    return rest


def intersect_bags(left: Bag, right: Bag) -> Bag:
    return {item: min(copies, right[item]) for item, copies in left.items() if item in right}


def includes_bags(whole: Bag, part: Bag) -> bool:
    return all(whole.get(item, 0) >= copies for item, copies in part.items())


def scale(bag: Bag, times: int) -> Bag:
    if times < 0:
        raise OperationError("outside-type", f"a bag cannot be multiplied by {times}")
    return bag_of_counts((item, copies * times) for item, copies in bag.items())


def with_copies(bag: Bag, item: int, copies: int) -> Bag:
    return bag_of_counts((bag | {item: copies}).items())


def item_at(items: Items, index: int) -> Value:
    if not 1 <= index <= len(items):
        raise OperationError("outside-list", f"there is no item {index} in a list of {len(items)}")
    return items[index - 1]


def with_item(items: Items, index: int, item: Value) -> Items:
    item_at(items, index)
    return (*items[: index - 1], item, *items[index:])


def part_of(items: Items, first: int, last: int) -> Items:
    return items[max(first, 1) - 1 : max(last, 0)]


def picks(collection: Items | Bag, fewest: int, most: int) -> Items:
    sizes = range(max(fewest, 0), min(most, size(collection)) + 1)
    if len(sizes) > MAX_ITEMS:
        raise too_many()
    parts: list[Value] = []
    room = 5 * MAX_ITEMS
    for wanted in sizes:
        found = _bag_parts(collection, wanted) if isinstance(collection, dict) else combinations(collection, wanted)
        before = len(parts)
        parts += islice(found, min(MAX_ITEMS - before, room // (wanted or 1)) + 1)
        room -= (len(parts) - before) * wanted
        if room < 0 or len(parts) > MAX_ITEMS:
            raise OperationError("too-many-items", "there are too many picks to list")
    return tuple(parts)


def _bag_parts(bag: Bag, wanted: int) -> Iterator[Bag]:
    """The parts of a bag that have some size, in member order: those with most of the earliest items first."""
    items = list(bag.items())
    from_here = [0] * (len(items) + 1)
    for at in reversed(range(len(items))):
        from_here[at] = from_here[at + 1] + items[at][1]

    def parts(start: int, wanted: int) -> Iterator[Bag]:
        if not wanted:
            yield {}
            return
        for at in range(start, len(items)):
            if from_here[at] < wanted:
                return
            item, copies = items[at]
            for taken in range(min(copies, wanted), max(0, wanted - from_here[at + 1] - 1), -1):
                yield from ({item: taken, **rest} for rest in parts(at + 1, wanted - taken))

    return parts(0, wanted)
