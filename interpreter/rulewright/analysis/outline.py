"""The declarations that are in force once every variant is applied. A span tells which file each came from."""

from attrs import Factory, define

from rulewright.analysis import blocks
from rulewright.syntax import tree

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
        while called[-1].previous and blocks.calls(called[-1].routine.body, self.name):
            called.append(called[-1].previous)
        return called


@define(eq=False)
class Hook:
    """`parameters` are the names that the target's had when the hook was written."""

    hook: tree.Hook
    parameters: tuple[str, ...]


@define(eq=False)
class CellChange:
    """`set member.column = value`."""

    member: tree.Name
    column: tree.Name
    value: tree.Expression


@define(eq=False)
class Outline:
    """`names` is the one namespace. A kind's `extensions` and `cells`, like `hooks`, are in the order declared."""

    names: dict[str, Named] = Factory(dict)
    definitions: dict[str, Definition] = Factory(dict)
    fields: dict[tuple[str, str], tree.State] = Factory(dict)
    measures: dict[str, Definition] = Factory(dict)
    rankings: dict[str, tree.Ranking] = Factory(dict)
    invariants: list[tree.Always] = Factory(list)
    extensions: dict[str, list[tree.Members | tree.Table]] = Factory(dict)
    cells: dict[str, list[CellChange]] = Factory(dict)
    hooks: dict[str, list[Hook]] = Factory(dict)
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

    def hooks_on(self, routine: str, action: str | None, when: str) -> list[Hook]:
        return [
            each
            for each in self.hooks.get(routine, ())
            if each.hook.when == when and (each.hook.action and each.hook.action.name) == action
        ]
