"""The declarations that are in force once every variant is applied. A span tells which file each came from."""

from collections.abc import Iterable, Iterator

from attrs import Factory, define, evolve, frozen

from rulewright.analysis.errors import CompileError, error
from rulewright.diagnostics import Label, Span, did_you_mean
from rulewright.syntax import tree, walk

Named = tree.Option | tree.Kind | tree.State | tree.Routine


@define(eq=False)
class Definition:
    """One definition of a rule, effect or phase, with the changes that variants made to its actions.

    An `ability`'s default, versions and dispatcher are definitions too. Their first parameter is `self`.
    """

    routine: tree.Routine
    previous: "Definition | None"
    ability: "Ability | None" = None

    @property
    def name(self) -> str:
        return self.routine.name.name

    @property
    def bare_name(self) -> str:
        """The name that, in its body, means the `previous` definition."""
        return self.ability.name if self.ability else self.name

    @property
    def dispatches(self) -> "Ability | None":
        return self.ability if self.ability and self.ability.dispatcher is self else None

    @property
    def is_default(self) -> bool:
        """Whether it is an ability's default, or one that a variant has replaced."""
        return bool(self.ability) and self.routine.owner is not None and not self.dispatches

    @property
    def gives_value(self) -> bool:
        """Whether it is an effect or phase that states a type."""
        return self.routine.role != "rule" and self.routine.result is not None

    def in_force(self) -> list["Definition"]:
        """This definition of an effect or phase, and those before it that are still called."""
        called = [self]
        while called[-1].previous and walk.calls(called[-1].routine.body, called[-1].previous.routine, self.bare_name):
            called.append(called[-1].previous)
        return called


class Ability:
    """A rule, effect or phase that belongs to a kind.

    The `dispatcher` is what `x.name(...)` calls and hooks surround. `versions` has the members, by index, of each
    version in force; it is filled once the kind is known.
    """

    default: Definition
    dispatcher: Definition

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name
        self.versions: dict[Definition, list[int]] = {}
        self.declarations: dict[int, tree.Routine] = {}

    @property
    def declared(self) -> tree.Routine:
        """The newest declaration, as it is written."""
        return self.declarations[max(self.declarations)]

    def declare(self, declared: tree.Routine, layer: int) -> None:
        assert declared.owner
        previous, owner = self.default if self.declarations else None, declared.owner.span
        self.declarations[layer] = declared
        unwritten = evolve(owner, end=owner.start)
        member = tree.Parameter(tree.Name("self", span=unwritten), declared.owner, span=unwritten)
        routine = evolve(
            declared,
            name=evolve(declared.name, name=declared.full_name),
            parameters=(member, *declared.parameters),
            result=declared.result or (previous.routine.result if previous else None),
        )
        self.default = Definition(routine, previous, self)
        whole = evolve(routine.name, span=evolve(owner, end=declared.name.span.end))
        self.dispatcher = Definition(evolve(routine, name=whole, body=()), None, self)

    def parameters_in(self, layer: int) -> tuple[tree.Parameter, ...]:
        """The parameters, under the names that they had in a layer, although a `replace` has renamed them."""
        member, *newest = self.default.routine.parameters
        then = self.declarations[max((at for at in self.declarations if at <= layer), default=min(self.declarations))]
        if len(then.parameters) == len(newest):
            newest = [evolve(new, name=old.name) for new, old in zip(newest, then.parameters, strict=True)]
        return member, *newest

    def definitions(self) -> list[Definition]:
        """The default and the versions in force, with the earlier ones that an effect or phase still calls."""
        return list(dict.fromkeys(each for newest in (self.default, *self.versions) for each in newest.in_force()))


@frozen
class LayeredBlock:
    """A member's block, with the number of the layer that it stands in. It may be written for a `set`."""

    layer: int
    block: tree.MemberBlock
    change: "CellChange | None" = None


@frozen
class BoundHook(tree.Hook):
    """A hook, with the names that its target's parameters had when it was written."""

    parameters: tuple[str, ...]


@frozen
class Body:
    """All that a routine or an action runs: its `before` hooks, its own block, and its `after` hooks."""

    before: list[BoundHook]
    own: tree.Block
    after: list[BoundHook]

    @property
    def hooks(self) -> list[BoundHook]:
        return self.before + self.after

    @property
    def main(self) -> list[tree.Block]:
        """The blocks that a jump leaves together. The `after` hooks run even then."""
        return [*(hook.body for hook in self.before), self.own]


@define(eq=False)
class CellChange:
    """A variant's `set member.column = value`.

    Copies have no names until their kind is resolved. So each of the `kinds` that it may mean applies it if it fits.
    """

    member: tree.Name
    column: tree.Name
    value: tree.Expression
    kinds: list[tree.Kind] = Factory(list)


@define(eq=False)
class Outline:
    """The symbol table. `names` is the one namespace; `extensions`, `cells` and `hooks` are in declared order."""

    names: dict[str, Named] = Factory(dict)
    definitions: dict[str, Definition] = Factory(dict)
    fields: dict[tuple[str, str], tree.State] = Factory(dict)
    measures: dict[str, Definition] = Factory(dict)
    rankings: dict[str, tree.Ranking] = Factory(dict)
    box: list[tree.Box] = Factory(list)
    invariants: list[tree.Always] = Factory(list)
    extensions: dict[str, list[tree.Members | tree.Table]] = Factory(dict)
    cells: list[CellChange] = Factory(list)
    hooks: dict[str, list[BoundHook]] = Factory(dict)
    # By names such as `Card.played`, under which `definitions` has their dispatchers.
    abilities: dict[str, Ability] = Factory(dict)
    member_blocks: dict[str, list[LayeredBlock]] = Factory(dict)
    # Names that a line with a syntax error may declare; "*" is any name.
    broken: set[str] = Factory(set)

    def may_be_broken(self, name: str) -> bool:
        return name in self.broken or "*" in self.broken

    def unknown(self, name: tree.Name, message: str, known: Iterable[str], hint: str | None = None) -> CompileError:
        """The error for an unknown name, which is silent if it may follow from one that is already reported."""
        if self.may_be_broken(name.name):
            return CompileError()
        return error("unknown-name", message, name.span, hint or did_you_mean(name.name, known))

    def kinds(self) -> list[tree.Kind]:
        return [each for each in self.names.values() if isinstance(each, tree.Kind)]

    def listings(self, kind: tree.Kind) -> list[tree.Members | tree.Table]:
        """The lists and tables that a kind's members come from; none for a board or an `every`."""
        if not isinstance(kind.content, tree.Members | tree.Table):
            return []
        return [kind.content, *self.extensions.get(kind.name.name, ())]

    def states(self) -> list[tree.State]:
        """The declarations of every field, the game's own first."""
        return [*(each for each in self.names.values() if isinstance(each, tree.State)), *self.fields.values()]

    def fields_of(self, kind: str) -> dict[str, tree.State]:
        return {name: each for (owner, name), each in self.fields.items() if owner == kind}

    def ability_named(self, name: str) -> Ability | None:
        """The first ability of this name, of whichever kind."""
        return next((each for each in self.abilities.values() if each.name == name), None)

    def abilities_of(self, kind: str) -> dict[str, Ability]:
        return {each.name: each for each in self.abilities.values() if each.kind == kind}

    def has_copies(self, kind: str) -> bool:
        declared = self.names.get(kind)
        listings = self.listings(declared) if isinstance(declared, tree.Kind) else []
        columns = (column for each in listings if isinstance(each, tree.Table) for column in each.columns)
        return any(column.name.name == "copies" for column in columns)

    def row_names(self, kind: tree.Kind) -> Iterator[tree.Name]:
        for listing in self.listings(kind):
            if isinstance(listing, tree.Members):
                yield from listing.names
            else:
                for at, column in enumerate(listing.columns):
                    if column.name.name == "name":
                        yield from (name for row in listing.rows if isinstance(name := row[at].value, tree.Name))

    def cells_of(self, kind: tree.Kind) -> list[CellChange]:
        """The changes that may be to a kind's columns. Replacing the kind drops them."""
        mine = (change for change in self.cells if any(each is kind for each in change.kinds))
        return [change for change in mine if f"{kind.name.name}.{change.column.name}" not in self.abilities]

    def definition(self, name: str, within: Definition | None) -> Definition:
        """The definition that a name means: the newest, or in a replacement, the one that it replaces."""
        return within.previous if within and within.previous and within.name == name else self.definitions[name]

    def routine_body(self, definition: Definition) -> Body:
        """A definition's block with its hooks, which only the newest has."""
        hooks = self.hooks.get(definition.name, []) if self.definitions.get(definition.name) is definition else []
        return _hooked(definition.routine.body, [hook for hook in hooks if hook.action is None])

    def action_body(self, routine: str, action: tree.Action) -> Body:
        return _hooked(action.body, [hook for hook in self.hooks.get(routine, ()) if hook.action == action.name])

    def blocks(self, routine: str) -> list[tree.Block]:
        """Every block in which a phase may offer actions: those of its definitions in force, and of its hooks."""
        in_force = self.definitions[routine].in_force() if routine in self.definitions else []
        return [each.routine.body for each in in_force] + [hook.body for hook in self.hooks.get(routine, ())]

    def actions(self, routine: str) -> list[tree.Action]:
        return [action for block in self.blocks(routine) for action in walk.actions(block)]

    def refuse_action(self, name: tree.Name, span: Span, phase: str | None = None) -> None:
        """Raises the error for a call of an action, if the name is that of one: of this phase, or else of any."""
        blocks = [block for each in ([phase] if phase else self.definitions) for block in self.blocks(each)]
        if not phase:
            blocks += [each.default.routine.body for each in self.abilities.values()]
            blocks += [walk.body_of(each.block) for layered in self.member_blocks.values() for each in layered]
        if action := next((each for block in blocks for each in walk.actions(block) if each.name == name), None):
            hint = "move its body to an effect (a phase, if it asks), and call that from the action and from here"
            match [each for each in action.body if not isinstance(each, tree.Require | tree.Pay | tree.Let)]:
                case [tree.Perform(call)]:
                    hint = f"its work is `{call.span.brief}`, so call that; or {hint}"
            message = f"`{name.name}` is an action, and an action cannot be called: only a player can choose it"
            raise error("wrong-type", message, span, hint, Label(action.name.span, "offered here"))


def _hooked(own: tree.Block, hooks: list[BoundHook]) -> Body:
    before, after = ([hook for hook in hooks if hook.when == when] for when in ("before", "after"))
    return Body(before, own, after)
