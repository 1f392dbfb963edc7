"""The declarations that are in force once every variant is applied. A span tells which file each came from."""

from attrs import Factory, define, frozen

from rulewright.syntax import tree, walk

Named = tree.Option | tree.Kind | tree.State | tree.Routine


@define(eq=False)
class Definition:
    """One definition of a rule, effect or phase, with the changes that variants made to its actions."""

    routine: tree.Routine
    previous: "Definition | None"

    @property
    def name(self) -> str:
        return self.routine.name.name

    def in_force(self) -> list["Definition"]:
        """This definition of an effect or phase, and those before it that are still called."""
        called = [self]
        while called[-1].previous and walk.calls(called[-1].routine.body, self.name):
            called.append(called[-1].previous)
        return called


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
    """A variant's `set member.column = value`."""

    member: tree.Name
    column: tree.Name
    value: tree.Expression


@define(eq=False)
class Outline:
    """The symbol table. `names` is the one namespace; `extensions`, `cells` and `hooks` are in declared order."""

    names: dict[str, Named] = Factory(dict)
    definitions: dict[str, Definition] = Factory(dict)
    fields: dict[tuple[str, str], tree.State] = Factory(dict)
    measures: dict[str, Definition] = Factory(dict)
    rankings: dict[str, tree.Ranking] = Factory(dict)
    invariants: list[tree.Always] = Factory(list)
    extensions: dict[str, list[tree.Members | tree.Table]] = Factory(dict)
    cells: dict[str, list[CellChange]] = Factory(dict)
    hooks: dict[str, list[BoundHook]] = Factory(dict)
    # Names that a line with a syntax error may declare; "*" is any name.
    broken: set[str] = Factory(set)

    def may_be_broken(self, name: str) -> bool:
        return name in self.broken or "*" in self.broken

    def kinds(self) -> list[tree.Kind]:
        return [each for each in self.names.values() if isinstance(each, tree.Kind)]

    def listings(self, kind: tree.Kind) -> list[tree.Members | tree.Table]:
        """The lists and tables that a kind's members come from; none for a board or an `every`."""
        if not isinstance(kind.content, tree.Members | tree.Table):
            return []
        return [kind.content, *self.extensions.get(kind.name.name, ())]

    def definition(self, name: str, within: Definition | None) -> Definition:
        """The definition that a name means: the newest, or in a replacement, the one that it replaces."""
        return within.previous if within and within.previous and within.name == name else self.definitions[name]

    def routine_body(self, definition: Definition) -> Body:
        """A definition's block with its hooks, which only the newest has."""
        hooks = self.hooks.get(definition.name, []) if self.definitions[definition.name] is definition else []
        return _hooked(definition.routine.body, [hook for hook in hooks if hook.action is None])

    def action_body(self, routine: str, action: tree.Action) -> Body:
        return _hooked(action.body, [hook for hook in self.hooks.get(routine, ()) if hook.action == action.name])

    def blocks(self, routine: str) -> list[tree.Block]:
        """Every block in which a phase may offer actions: those of its definitions in force, and of its hooks."""
        in_force = self.definitions[routine].in_force() if routine in self.definitions else []
        return [each.routine.body for each in in_force] + [hook.body for hook in self.hooks.get(routine, ())]

    def actions(self, routine: str) -> list[tree.Action]:
        return [action for block in self.blocks(routine) for action in walk.actions(block)]


def _hooked(own: tree.Block, hooks: list[BoundHook]) -> Body:
    before, after = ([hook for hook in hooks if hook.when == when] for when in ("before", "after"))
    return Body(before, own, after)
