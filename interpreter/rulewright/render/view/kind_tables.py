"""Fields as facts, and the table rows of the members that are in sight."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from attrs import evolve

from rulewright.graph.expressions import Field, Table
from rulewright.graph.types import (
    TEXT,
    CollectionType,
    Kind,
    MemberType,
    OptionalType,
    Value,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.values import show
from rulewright.render.drawing.icons import with_symbols
from rulewright.render.look.styles import NOTHING, items_of, prose
from rulewright.render.model import DisplayValue, Fact, KindRow, KindTable, Offer
from rulewright.render.view.boards import carried_fields, derived, names_spots, placing_field, spot_axis
from rulewright.render.view.player_view import FieldEntry, PlayerView

_MAX_FACTS = 8
_MAX_ZONES = 24
_MAX_GRID = 120
_FEW_ROWS = 4
_MAX_ROWS = 12
"""The longest table that is shown whole if anything about it changes."""


def facts(view: PlayerView, owner: Kind | None) -> dict[Value, list[Fact]]:
    """For each member of a kind, or under None for the game's own, the fields that no board holds."""
    found: dict[Value, list[Fact]] = defaultdict(list)
    for field in view.game.graph.fields:
        is_drawn = view.components.figure(field) == "squares" or view.components.is_own_board(field)
        is_drawn &= field not in view.game.graph.hidden_fields
        if field.owner is owner and spot_axis(field) is None and not is_drawn:
            for member, fact in _facts_of(view, field):
                found[member].append(fact)
    if owner:
        for member in view.members(owner):
            found[member] += derived(view, owner, member)
    else:
        found[None] += derived(view, None)
    return found


def _facts_of(view: PlayerView, field: Field) -> Iterator[tuple[Value, Fact]]:
    """A field's facts: one for each of its keys if they are few, and else one that lists what is not empty."""
    skip, doc = int(field.owner is not None), prose(field.doc)
    components, source = view.components, field.full_name
    label = components.label(source)
    by_member: dict[Value, list[FieldEntry]] = defaultdict(list)
    if components.is_drawn(field):
        for entry in view.entries(field):
            by_member[entry.keys[0] if skip else None].append(entry)
    for member, entries in by_member.items():
        keys = [list(map(show, entry.keys[skip:], field.axes[skip:])) for entry in entries]
        places = components.places(field, member)
        values = [evolve(view.shown(field, entry), places=places) for entry in entries]
        owner = (show(member, field.axes[0]),) if skip else ()
        kind, is_single = kind_named(field.type), not isinstance(field.type, CollectionType)
        most = _MAX_ZONES if kind and components.is_card(kind) else _MAX_FACTS
        if len(entries) <= (_MAX_GRID if is_single and any(entry.visible for entry in entries) else most):
            for key, value in zip(keys, values, strict=True):
                name = field.name + "".join(f"[{each}]" for each in key)
                yield member, Fact(name, doc, value, label, source, (*owner, *key))
        elif not any(entry.visible for entry in entries) and is_single:
            yield member, Fact(field.name, doc, values[0], label, source, owner)
        else:
            parts = [
                " ".join(key) + ("" if entry.visible and entry.value is True else f": {value.text}")
                for key, value, entry in zip(keys, values, entries, strict=True)
                if value.count != 0 and (entry.value or not entry.visible)
            ]
            yield member, Fact(field.name, doc, DisplayValue(", ".join(parts) or NOTHING), label, source, owner)


def kind_tables(view: PlayerView, offers: Iterable[Offer], subjects: Iterable[Fact]) -> Iterator[KindTable]:
    graph, styles = view.game.graph, view.styles
    visible_members: dict[Kind | None, set[int]] = defaultdict(set)
    for field in graph.fields:
        if kind := kind_named(field.type):
            visible = (entry.value for entry in view.entries(field) if entry.visible)
            visible_members[kind].update(item for value in visible for item in items_of(value, field.type))
    for table in (table for kind in graph.kinds if kind.layout for table in styles.columns(kind)):
        visible_members[kind_named(table.type)].update(table.values)
    words: dict[str | None, set[str]] = defaultdict(set)
    for token in (token for fact in subjects for token in fact.value.tokens):
        words[token.kind].add(token.name)
    for offer in offers:
        for at, parameter in enumerate(offer.parameters):
            words[parameter.kind].update(item for move in offer.moves for item in move[at].split("+"))
    for kind in graph.kinds:
        if kind is not graph.seats and not kind.layout and view.components.is_shown(kind.name):
            chosen = {kind.indexes[word] for word in words[kind.name] if word in kind.indexes}
            found = kind_table(view, kind, visible_members[kind] | chosen)
            if not found.columns and not kind.cards and (placing := placing_field(graph, kind)):
                found = _pieces(view, kind, placing, chosen)
            if (found.columns or kind.cards) and found.rows:
                yield found


def cell(view: PlayerView, column: Table, member: int) -> DisplayValue:
    value = column.values[member - 1]
    is_text = value and required(column.type) == TEXT
    return view.styles.shown(with_symbols(view.components, value) if is_text else value, column.type)


def kind_table(view: PlayerView, kind: Kind, wanted: Collection[int] | None = None) -> KindTable:
    """A kind's table: all of it, or else the rows that are `wanted` or have changed, without what a board shows."""
    graph, styles = view.game.graph, view.styles
    columns = [] if styles.parts(kind) and wanted is not None else styles.columns(kind)
    columns = [table for table in columns if wanted is None or view.components.is_shown(table.name)]
    if wanted is not None and any(texts := tuple(prose(graph.member_doc(kind, name)) or None for name in kind.members)):
        name = "notes" if any(table.short_name == "text" for table in columns) else "text"
        columns.append(Table(f"{kind.name}.{name}", (MemberType(kind),), OptionalType(TEXT), texts))
    drawn = carried_fields(graph, kind)
    fields = [field for field in graph.fields if field.owner is kind and spot_axis(field) is None]
    fields = [field for field in fields if field not in view.components.tracked]
    fields = [field for field in fields if wanted is None or kind.cards or not (names_spots(field) or field in drawn)]
    held: dict[Value, list[Fact]] = defaultdict(list)
    changed = set()
    for field in fields:
        for member, fact in _facts_of(view, field):
            held[member].append(fact)
        changed |= {keys[0] for keys, value, visible in view.entries(field) if visible and value}
    marks = _marks(view, kind)
    is_told = not view.components.is_card(kind) and view.components.shown_rules(kind)
    whole = (
        wanted is None
        or kind.cards
        or view.components.is_reference(kind)
        or len(kind.members) <= (_MAX_ROWS if fields or marks or is_told else _FEW_ROWS if wanted else 0)
    )
    rows: list[KindRow] = []
    for member in view.members(kind):
        if whole or member in changed or member in (wanted or ()):
            token = styles.token(member, MemberType(kind))
            if wanted is not None and (kind.cards or not placing_field(graph, kind)):
                held[member] += derived(view, kind, member)
            constant = [cell(view, table, member) for table in columns]
            values = (*constant, *(fact.value for fact in held[member]))
            row = KindRow(token, (token.name,), values, tuple(marks.get(member, ())), tuple(held[member]))
            if not (fields or kind.cards or styles.parts(kind)) and token.name.startswith(f"{token.symbol}_"):
                row = evolve(row, token=evolve(token, label=token.symbol))
                if rows and (rows[-1].token.label, rows[-1].values) == (token.symbol, values):
                    last = rows.pop()
                    row = evolve(last, members=(*last.members, token.name), marks=last.marks + row.marks)
            rows.append(row)
    changing = rows[0].facts if rows else ()
    names = (*(each.short_name for each in columns), *(fact.name for fact in changing))
    # A player's own value is told with the moves that name the member.
    is_steady = all(fact.personal or view.components.is_fixed(fact) for fact in changing)
    fixed = is_steady and not (kind.cards or _is_dealt(view, kind))
    return KindTable(
        kind.name, prose(kind.doc), names, len(changing), tuple(rows), fixed, len(kind.members) <= _MAX_ROWS
    )


def _is_dealt(view: PlayerView, kind: Kind) -> bool:
    """Whether a kind is of cards, and the viewer sees some off the board."""
    zones = (field for field in view.components.holders(kind) if spot_axis(field) is None)
    in_sight = (each.value for zone in zones for each in view.entries(zone) if each.visible)
    return view.components.is_card(kind) and any(in_sight)


def _pieces(view: PlayerView, kind: Kind, placing: Field, chosen: Collection[int]) -> KindTable:
    """A table for pieces, which have none of their own, from the documented rules that say one thing of a piece."""
    about = view.game.graph.rules_about(kind).items()
    rules = {name: rule for name, rule in about if rule.doc and not isinstance(rule.result, CollectionType)}
    rows = []
    for token, entry in zip(view.styles.tokens(kind), view.entries(placing), strict=True):
        if rules and entry.keys[0] in chosen:
            said = (view.rule(rule, *entry.keys) or DisplayValue("?") for rule in rules.values())
            rows.append(KindRow(token, (token.name,), (view.shown(placing, entry), *said), ()))
    return KindTable(kind.name, prose(kind.doc), (placing.name, *rules), len(rules) + 1, tuple(rows))


def _marks(view: PlayerView, kind: Kind) -> dict[int, list[str]]:
    """For each member, the game's fields and the players that name it and nothing else."""
    graph, marks = view.game.graph, defaultdict(list)
    single = [each for each in graph.fields if kind_of(each.type) is kind and view.components.is_shown(each.full_name)]
    theirs = [field for field in single if field.owner is graph.seats and len(field.axes) == 1]
    for field in single:
        if not field.axes or field in theirs:
            for keys, value, visible in view.entries(field):
                if visible and value is not None:
                    name = [] if theirs == [field] else [field.name]
                    marks[value].append(" ".join([*(f"p{seat}" for seat in keys), *name]))
    return marks
