"""What a viewer sees change between two positions, and how that is told."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulewright.diagnostics import series
from rulewright.graph.expressions import Field
from rulewright.graph.types import BOOL, CollectionType, IntType, Kind, MemberType, Shape, Value, kind_named, kind_of
from rulewright.graph.values import each_copy, size, value_at
from rulewright.render.look.styles import items_of
from rulewright.render.text import english
from rulewright.render.view.names import field_name, name_of, owner_and_label
from rulewright.render.view.player_view import FieldEntry, PlayerView

_PLACE_FIELDS = ("at", "on", "place", "position", "pos", "location", "where", "space", "square", "cell")
_MAX_NAMED = 8
_MAX_PAIRED = 60
_MAX_IN_ORDER = 6
"""The length of a list that is told whole when its order changes."""


class Difference(NamedTuple):
    """An entry of a field, before and after."""

    field: Field
    before: FieldEntry
    after: FieldEntry


class _Clause(NamedTuple):
    """Part of a sentence, with its verb in the plain form. Those that differ only in `place` are joined."""

    subject: str
    is_plural: bool
    verb: str
    rest: str = ""
    place: str = ""


class _Heap(NamedTuple):
    """What came into a collection, or left it. Of hidden `items`, only the `size` is known."""

    source: Difference
    size: int
    items: Counter[Value] | None


def differences(old: PlayerView, new: PlayerView) -> Iterator[Difference]:
    graph, layout = new.game.graph, new.game.machine.evaluator.layout
    for field in sorted(graph.fields, key=lambda field: field.owner is not graph.seats):
        if not new.components.is_shown(field.full_name):
            continue
        was, now = (layout.get(view.position.state, field) for view in (old, new))
        if field in graph.hidden_fields or any(map(graph.pool_of, field.axes)) or was != now:
            earlier = {entry.keys: entry for entry in old.entries(field)}
            for after in new.entries(field):
                # A new piece has come with its starting values.
                before = earlier.get(after.keys) or after._replace(
                    value=value_at(field.initial, field.axes, after.keys)
                )
                if before != after and _as_seen(field, before) != _as_seen(field, after):
                    yield Difference(field, before, after)


def _as_seen(field: Field, entry: FieldEntry) -> object:
    if isinstance(field.type, CollectionType) and not (entry.visible and entry.value):
        return size(entry.value)
    return (entry.value,) if entry.visible else None


def summary(old: PlayerView, new: PlayerView, found: Iterable[Difference]) -> list[str]:
    """Sentences for some differences, with no capitals or stops: `p1 gains 2 coins (now 5)`."""
    teller = _Teller(old, new)
    clauses, others = teller.of_steps(list(found))
    clauses += (clause for each in others for clause in teller.of_entry(each))
    places: dict[_Clause, list[str]] = {}
    for clause in (*teller.of_heaps(), *clauses, *teller.of_pieces()):
        places.setdefault(clause._replace(place=""), []).append(clause.place)
    predicates: dict[tuple[str, bool], list[tuple[str, str]]] = {}
    for (subject, is_plural, verb, rest, _), where in places.items():
        rest = f"{rest} {series(where, most=_MAX_NAMED)}".strip() if where[0] else rest
        predicates.setdefault((subject, is_plural), []).append((verb, rest))
    alike: dict[tuple[tuple[str, str], ...], list[tuple[str, bool]]] = {}
    for whose, said in predicates.items():
        alike.setdefault(tuple(said), []).append(whose)
    return [_sentence(subjects, said) for said, subjects in alike.items()]


def _sentence(subjects: list[tuple[str, bool]], said: tuple[tuple[str, str], ...]) -> str:
    each = " each" * (len(subjects) > 1 and said[0][0] in ("gain", "lose", "get", "draw", "move"))
    is_plural, parts = len(subjects) > 1 or subjects[0][1], []
    for verb in dict.fromkeys(verb for verb, _ in said):
        rests = [rest for other, rest in said if other == verb]
        parts.append(f"{english.agreeing(verb, is_plural)} {_joined(rests)}".strip())
    return f"{series((name for name, _ in subjects), most=_MAX_NAMED)}{each} {_joined(parts)}"


def _joined(parts: list[str]) -> str:
    """A series, with a last comma if its parts have series of their own."""
    return f"{', '.join(parts[:-1])}, and {parts[-1]}" if parts[1:] and " and " in "".join(parts) else series(parts)


class _Teller:
    """Words the differences between two views. It keeps the collections' gains and losses, to pair them at the end."""

    def __init__(self, old: PlayerView, new: PlayerView) -> None:
        self.old, self.new, self.components, self.seats = old, new, new.components, new.game.graph.seats
        self.gains: list[_Heap] = []
        self.losses: list[_Heap] = []

    def of_steps(self, found: list[Difference]) -> tuple[list[_Clause], list[Difference]]:
        """Tells as one step what has left one cell and come to another, with its owner. Gives the other differences."""
        on_cells: dict[Field, list[Difference]] = {}
        for each in found:
            field, is_seen = each.field, each.before.visible and each.after.visible
            if field.owner and field.owner.layout and not field.axes[1:] and kind_of(field.type) and is_seen:
                on_cells.setdefault(field, []).append(each)
        steps: dict[tuple[str, str], list[Difference]] = {}
        for field, ends in on_cells.items():
            origin, target = ends[-1], ends[0]
            origin, target = (target, origin) if origin.after.value else (origin, target)
            if len(ends) == 2 and not origin.after.value and origin.before.value == target.after.value:
                start, end = (owner_and_label(self.new, field, each.after.keys)[0] for each in (origin, target))
                steps.setdefault((start, end), []).append(target)
        clauses = []
        for (start, end), arrivals in steps.items():
            if not (thing := self._standing(self.new, arrivals)):
                continue
            taken = self._standing(self.old, arrivals)
            clauses.append(
                _Clause(thing, False, "go", f"from {start} to {end}" + f", in place of {taken}" * bool(taken))
            )
            found = [each for each in found if all(each.field is not told.field for told in arrivals)]
        return clauses, found

    def _standing(self, view: PlayerView, entries: list[Difference]) -> str:
        """What a player, a member or both make on a cell, such as `p1's rook`; nothing if there is more."""
        owners, things = list[tuple[Field, str]](), list[tuple[Field, str]]()
        for field, before, after in entries:
            if value := (after if view is self.new else before).value:
                (owners if kind_of(field.type) is self.seats else things).append(
                    (field, name_of(view, value, field.type))
                )
        if owners[1:] or things[1:] or not (owners or things):
            return ""
        thing = things[0][1] if things else field_name(self.components, owners[0][0]).replace("owner", "piece")
        return f"{owners[0][1]}\u2019s {thing}" if owners else f"the {thing}"

    def of_entry(self, difference: Difference) -> Iterator[_Clause]:
        field, before, after = difference
        if isinstance(field.type, CollectionType):
            if self._note_heaps(difference, field.type):
                return
        elif before.visible and after.visible and (clause := self._of_single(difference)):
            yield clause
            return
        now = name_of(self.new, after.value, field.type) if after.visible else "hidden"
        yield _Clause(
            *self._subject(difference), "be", f"now {'empty' if after.visible and after.value in ((), {}) else now}"
        )

    def _subject(self, difference: Difference) -> tuple[str, bool]:
        """An entry as a noun phrase, and whether that is a plural."""
        field = difference.field
        owner, label = owner_and_label(self.new, field, difference.after.keys)
        if owner and field.owner and self.components.is_spot(field.owner):
            return f"the {label} at {owner}", english.is_plural(label)
        is_bare = not label[:1].islower() or label.startswith("the ") or any(map(str.isdigit, label.split()))
        subject = f"{owner}\u2019s {label}" if owner else label if is_bare else f"the {label}"
        return subject, english.is_plural(label) and not label[-1:].isdigit()

    def _of_single(self, difference: Difference) -> _Clause | None:
        field, (keys, was, _), (_, now, _) = difference
        (owner, label), kind = owner_and_label(self.new, field, keys), kind_named(field.type)
        is_on_spot = bool(field.owner and self.components.is_spot(field.owner))
        old, new = name_of(self.old, was, field.type), name_of(self.new, now, field.type)
        if isinstance(field.type, IntType):
            if not owner or not english.is_measure(label):
                return _Clause(*self._subject(difference), "be", f"now {now}" + f" (was {was})" * bool(was))
            amount = f"{abs(now - was)} {english.singular(label) if abs(now - was) == 1 else label}"
            return _Clause(owner, False, "gain" if now > was else "lose", amount + f" (now {now})" * (not is_on_spot))
        if field.type == BOOL:
            when = "now" if now else "no longer"
            if owner and english.is_adjective(state := label.removeprefix("is ")):
                if field.owner is self.seats:  # A card is exhausted, but a player has passed.
                    return _Clause(owner, False, f"{when} count", f"as {state}")
                return _Clause(owner, False, "be", f"{when} {state}")
            thing, _, state = label.rpartition(" ")
            if not owner and english.is_plural(thing) and english.is_adjective(state):
                return _Clause(thing, True, "be", f"{when} {state}")
            return _Clause(f"\u201c{label}\u201d", False, f"{when} hold", f"for {owner}" * bool(owner))
        if kind is self.seats and owner and label == "owner":
            return _Clause(new if now else old, False, "now own" if now else "no longer own", "", owner)
        if kind is self.seats and is_on_spot:
            verb = "now have" if now else "no longer have"
            return _Clause(new if now else old, False, verb, f"{english.article(label)} on", owner)
        if kind and owner and not now and (is_on_spot or not self.components.is_spot(kind)):
            return _Clause(owner, False, "no longer have", english.article(label))
        if kind and is_on_spot:
            return _Clause(new, english.is_plural(new), "be", f"now the {label} at", owner)
        if kind and self.components.is_spot(kind):
            mover = (owner, False) if owner and field.name in _PLACE_FIELDS else self._subject(difference)
            route = f"from {old} to {new}" if was else f"to {new}"
            return _Clause(*mover, "go", route) if now else _Clause(*mover, "leave", old)
        return None

    def _note_heaps(self, difference: Difference, type: CollectionType) -> bool:
        """Notes what a collection has gained and lost, unless that does not tell what became of it."""
        _, before, after = difference
        change = size(after.value) - size(before.value)
        if not (before.visible or not before.value) or not (after.visible or not after.value):
            if after.visible or not change:
                return False
            (self.gains if change > 0 else self.losses).append(_Heap(difference, abs(change), None))
            return True
        had, has = Counter(each_copy(before.value)), Counter(each_copy(after.value))
        if type.shape is Shape.LIST and len(after.value) <= _MAX_IN_ORDER:
            kept = tuple(each for each in before.value if each in has)
            if after.value[: len(before.value)] != before.value and kept != after.value:
                return False
        for heaps, items in ((self.gains, has - had), (self.losses, had - has)):
            heaps += [_Heap(difference, items.total(), items)] * bool(items)
        return had != has

    def of_heaps(self) -> Iterator[_Clause]:
        if len(self.gains) + len(self.losses) <= _MAX_PAIRED:
            yield from self._transfers()
        yield from (self._alone(each, True) for each in self.gains)
        yield from (self._alone(each, False) for each in self.losses)

    def _transfers(self) -> Iterator[_Clause]:
        """Tells as one move what one collection has lost and others gained, or the reverse: first each player's own."""
        for gain in list(self.gains):
            fitting = (each for each in self.losses if _item(each) is _item(gain) and each.items == gain.items)
            if gain.items and (loss := next(fitting, None)):
                yield self._transfer(loss, gain, gain)
        for group in (lambda heap: (_item(heap), self._holder(heap)[0]), _item):
            for key in dict.fromkeys(map(group, self.losses)):
                gains, losses = ([each for each in heaps if group(each) == key] for heaps in (self.gains, self.losses))
                one, many = sorted((losses, gains), key=len)
                if len(one) == 1 and one[0].size == sum(each.size for each in many) and _may_add_up(one[0], many):
                    for each in many:
                        known = one[0] if len(many) == 1 and not each.items else each
                        yield self._transfer(*((one[0], each) if one is losses else (each, one[0])), known)

    def _transfer(self, loss: _Heap, gain: _Heap, moved: _Heap) -> _Clause:
        """The clause for a loss and a gain, which are then told."""
        self.losses = [each for each in self.losses if each is not loss]
        self.gains = [each for each in self.gains if each is not gain]
        (giver, source), (taker, target) = (self._holder(each) for each in (loss, gain))
        items, is_plural = self._items(self.new, moved)
        if taker and loss.source.field.name == "deck" and giver in ("", taker) and gain.source.field.name == "hand":
            return _Clause(taker, False, "draw", items)
        if taker and taker == giver:
            return _Clause(taker, False, "move", f"{items} from {source} to {target}")
        if taker and not target:
            return _Clause(taker, False, "get", f"{items} from {self._place(loss)}")
        return _Clause(items, is_plural, "go", f"from {self._place(loss)} to {self._place(gain)}")

    def _alone(self, heap: _Heap, is_gain: bool) -> _Clause:
        field, _, after = heap.source
        (player, label), (owner, name) = self._holder(heap), owner_and_label(self.new, field, after.keys)
        verb, items = "gain" if is_gain else "lose", self._items(self.new if is_gain else self.old, heap)[0]
        if player and not label:
            return _Clause(player, False, verb, items)
        if self.components.figure(field) == "dice" and heap.items and (is_gain or not after.value):
            faces = name_of(self.new, after.value, field.type)
            return _Clause(*self._subject(heap.source), *(("show", faces) if after.value else ("be", "picked up")))
        if not after.value and heap.size > 2:
            if owner and not player and english.is_plural(name):
                return _Clause(owner, False, "have", f"no {name} left")
            return _Clause(*self._subject(heap.source), "be", "now empty")
        if owner and _item(heap) is self.seats and english.is_plural(name) and heap.items and heap.size == 1:
            whose = "a neutral" if None in heap.items else f"{items}\u2019s"
            return _Clause(owner, False, verb, f"{whose} {english.singular(name)}")
        return _Clause(*self._subject(heap.source), verb, items)

    def _holder(self, heap: _Heap) -> tuple[str, str]:
        """The player whose collection it is, if any, and its name unless they have no other of that kind."""
        field, kind = heap.source.field, kind_named(heap.source.field.type)
        if field.owner is not self.seats:
            return "", ""
        player, label = owner_and_label(self.new, field, heap.source.after.keys)
        own = [each for each in self.components.holders(kind) if each.owner is self.seats] if kind else []
        is_only = [each for each in own if isinstance(each.type, CollectionType)] == [field] and not field.axes[1:]
        # A set's name may say more than its members do, as that of the `amulets` of some terrains does.
        is_only &= getattr(field.type, "shape", None) is not Shape.SET or (
            kind is not None and label == english.plural(english.noun(kind.name))
        )
        return player, "" if is_only and kind and not kind.cards and not self.components.is_spot(kind) else label

    def _place(self, heap: _Heap) -> str:
        return self._subject(heap.source)[0]

    def _items(self, view: PlayerView, heap: _Heap) -> tuple[str, bool]:
        field, kind = heap.source.field, kind_named(heap.source.field.type)
        assert isinstance(field.type, CollectionType)
        figure = self.components.figure(field)
        if heap.items:
            text = name_of(view, heap.items, CollectionType(Shape.BAG, field.type.item))
            if not kind and heap.size == 1:
                return f"{'a' if figure == 'dice' else 'the'} {text}", False
            if figure == "cards" and heap.size == 1 and kind and not kind.cards and re.fullmatch("[a-z ]+", text):
                named = f"{text} {_card_noun(kind)}"
                return english.article(named) if field.type.shape is Shape.BAG else f"the {named}", False
            return text, heap.size > 1 or english.is_plural(text)
        if figure == "dice":
            return f"{heap.size} {'die' if heap.size == 1 else 'dice'}", heap.size > 1
        thing = _card_noun(kind) if figure == "cards" else english.noun(kind.name) if kind else "item"
        return f"{heap.size} {english.plural(thing) if heap.size > 1 else thing}", heap.size > 1

    def of_pieces(self) -> Iterator[_Clause]:
        """The pieces that were made or destroyed in no field. Any other is told of with its field."""
        for kind in (pool.kind for pool in self.new.game.graph.pools if self.components.is_shown(pool.kind.name)):
            for view, other, verb in ((self.new, self.old, "enter"), (self.old, self.new, "leave")):
                if pieces := set(view.members(kind)) - set(other.members(kind)):
                    for piece in sorted(pieces - _placed(view, kind)):
                        yield _Clause(name_of(view, piece, MemberType(kind)), False, verb, "play")


def _card_noun(kind: Kind | None) -> str:
    return "tile" if kind and english.noun(kind.name).endswith("tile") else "card"


def _item(heap: _Heap) -> Kind | None:
    return kind_named(heap.source.field.type)


def _may_add_up(whole: _Heap, parts: list[_Heap]) -> bool:
    return not whole.items or sum((each.items for each in parts if each.items), Counter[Value]()) <= whole.items


def _placed(view: PlayerView, kind: Kind) -> set[int]:
    """The pieces that the viewer sees in some field."""
    fields = (field for field in view.components.holders(kind) if view.components.is_shown(field.full_name))
    entries = ((field, entry) for field in fields for entry in view.entries(field) if entry.visible)
    return {piece for field, entry in entries for piece in items_of(entry.value, field.type)}
