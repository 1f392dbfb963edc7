"""Builds the outline: applies each layer's declarations and changes. Changing what does not exist is an error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar, assert_never

from attrs import evolve

from rulewright.analysis.errors import CompileError, Report, duplicate, error, too_large
from rulewright.analysis.outline import Ability, BoundHook, CellChange, Definition, LayeredBlock, Named, Outline
from rulewright.diagnostics import Label, Span, did_you_mean
from rulewright.syntax import tree, walk
from rulewright.syntax.keywords import starting
from rulewright.syntax.walk import Actions

T = TypeVar("T")

MAX_CHANGES = 1_000

_BUILT_IN = ("Player", "players")
_CHANGES = tree.Set | tree.Extend | tree.AddAction | tree.ReplaceAction | tree.RemoveAction | tree.Hook


def make_outline(layers: Iterable[Sequence[tree.Declaration]], settings: Sequence[tree.Set], report: Report) -> Outline:
    outline, changes, layer = Outline(), 0, 0
    for layer, declarations in enumerate(layers):
        changes += sum(isinstance(each, _CHANGES) for each in declarations)
        if changes > MAX_CHANGES:
            report.fail(too_large("the variants make too many changes", MAX_CHANGES, declarations[-1].span.first_line))
            outline.broken.add("*")
            declarations = [each for each in declarations if not isinstance(each, _CHANGES)]
        _LayerPass(outline, report, layer).apply(declarations)
    report.recover_each(partial(_set, outline, layer + 1), settings)
    return outline


def _only(sort: type[T], declarations: Sequence[tree.Declaration]) -> list[T]:
    return [each for each in declarations if isinstance(each, sort)]


def is_change(declaration: tree.Declaration) -> bool:
    return isinstance(declaration, _CHANGES) or (isinstance(declaration, tree.Declared) and declaration.replaces)


def noun(declaration: Named) -> str:
    match declaration:
        case tree.Routine(role):
            return "an effect" if role == "effect" else f"a {role}"
        case tree.Option():
            return "an option"
    return "a kind" if isinstance(declaration, tree.Kind) else "a state"


def _family(declaration: Named) -> str:
    """The group within which one declaration may replace another."""
    return {"a kind": "kind", "an effect": "routine", "a phase": "routine"}.get(noun(declaration), "value")


def _check_family(name: str, earlier: Named | None, declaration: Named) -> None:
    if earlier and _family(earlier) != _family(declaration):
        message = f"`{name}` is {noun(earlier)}, so {noun(declaration)} cannot replace it"
        raise error("bad-change", message, declaration.name.span, None, Label(earlier.name.span, "declared here"))


def _with_inherited_type(routine: tree.Routine, earlier: tree.Routine) -> tree.Routine:
    """A replacement. An effect or phase that returns a value need not state the type of the one that it replaces."""
    inherits = routine.role != "rule" and not routine.result and walk.returns_value(routine.body)
    return evolve(routine, result=earlier.result) if inherits else routine


class _LayerPass:
    """Applies one layer. Declarations come in any order, so its names are entered before it changes anything."""

    def __init__(self, outline: Outline, report: Report, layer: int) -> None:
        self.outline = outline
        self.layer = layer
        self.report = report
        self.declared: set[object] = set()

    def apply(self, declarations: Sequence[tree.Declaration]) -> None:
        outline, attempt = self.outline, self.report.recover_each
        attempt(self.declare, declarations)
        self.fill_box(_only(tree.Box, declarations))
        attempt(partial(_extend, outline), _only(tree.Extend, declarations))
        attempt(self.add_block, _only(tree.MemberBlock, declarations))
        attempt(partial(_set, outline, self.layer), _only(tree.Set, declarations))
        _change_actions(outline, declarations, self.report)
        attempt(partial(_add_hook, outline), _only(tree.Hook, declarations))

    def declare(self, declaration: tree.Declaration) -> None:
        if isinstance(declaration, _CHANGES | tree.MemberBlock | tree.Box):
            return  # `apply` makes the changes afterwards.
        outline = self.outline
        match declaration:
            case tree.Broken(names):
                outline.broken.update(names)
            case tree.Always():
                outline.invariants.append(declaration)
            case tree.Ranking(title=title):
                earlier, span = outline.rankings.get(title), (declaration.name or declaration).span
                guides = (each.name.name for each in outline.rankings.values() if each.name)
                # Teams that the `win` lines imply may be replaced too.
                implied = span if title == "team" and declaration.replaces else None
                self.claim(f"`{title}`", declaration, span, earlier.span if earlier else implied, guides)
                outline.rankings[title] = declaration
            case tree.Routine("measure", name):
                measure = outline.measures.get(name.name)
                first = measure.routine.name.span if measure else None
                self.claim(f"measure `{name.name}`", declaration, name.span, first, outline.measures)
                outline.measures[name.name] = Definition(declaration, None)
            case tree.Routine(owner=tree.Name() as kind):
                self.declare_ability(declaration, kind)
            case tree.State(tree.Name(owner), name):
                field = outline.fields.get((owner, name.name))
                others = (other for kind, other in outline.fields if kind == owner)
                what = f"the field `{name.name}` of {owner}"
                self.claim(what, declaration, name.span, field.name.span if field else None, others)
                outline.fields[owner, name.name] = declaration
            case tree.Option() | tree.Kind() | tree.State() | tree.Routine():
                self.declare_name(declaration)
            case tree.Include() | tree.Scenario() | tree.Show():
                pass  # The loader has spliced the first in, and the others are no part of the game.
            case _:
                assert_never(declaration)

    def declare_name(self, declaration: Named) -> None:
        outline, name, span = self.outline, declaration.name.name, declaration.name.span
        if name in _BUILT_IN:
            raise duplicate(f"`{name}` is built in", span, None, "choose another name")
        earlier = outline.names.get(name)
        self.claim(f"`{name}`", declaration, span, earlier.name.span if earlier else None, outline.names)
        _check_family(name, earlier, declaration)
        if isinstance(declaration, tree.Routine) and isinstance(earlier, tree.Routine):
            declaration = _with_inherited_type(declaration, earlier)
        outline.names[name] = declaration
        outline.extensions.pop(name, None)
        outline.member_blocks.pop(name, None)
        previous = outline.definitions.pop(name, None)
        if isinstance(declaration, tree.Routine):
            outline.definitions[name] = Definition(declaration, previous)

    def declare_ability(self, declaration: tree.Routine, kind: tree.Name) -> None:
        outline, name, span = self.outline, declaration.full_name, declaration.name.span
        ability = outline.abilities.get(name)
        earlier = ability.declared if ability else None
        self.claim(
            f"`{name}`", declaration, span, earlier.name.span if earlier else None, outline.abilities_of(kind.name)
        )
        _check_family(name, earlier, declaration)
        ability = outline.abilities.setdefault(name, Ability(kind.name, declaration.name.name))
        ability.declare(declaration, self.layer)
        outline.definitions[name] = ability.dispatcher

    def fill_box(self, lines: list[tree.Box]) -> None:
        """A layer's lines add to those of its bases, unless one of them says `replace`."""
        if any(line.replaces for line in lines):
            self.outline.box.clear()
        self.outline.box += lines

    def add_block(self, block: tree.MemberBlock) -> None:
        if block.kind.name not in ("Player", "Direction"):
            _kind(self.outline, block.kind)
        self.outline.member_blocks.setdefault(block.kind.name, []).append(LayeredBlock(self.layer, block))

    def claim(
        self, what: str, declaration: tree.Declared, span: Span, first: Span | None, others: Iterable[str]
    ) -> None:
        """Checks that a thing is declared once in this layer, and with `replace` just if an earlier one has it."""
        key = (isinstance(declaration, tree.Ranking), what)  # A rule may be called `rank` too.
        if key in self.declared:
            raise duplicate(f"{what} is declared twice", span, first)
        self.declared.add(key)
        if first and not declaration.replaces:
            self.report.fail(
                duplicate(f"{what} is already declared", span, first, "write `replace` in front to change it")
            )
        elif declaration.replaces and not first and not self.outline.may_be_broken(span.text):
            hint = did_you_mean(span.text, others) or "leave out `replace` to declare it"
            self.report.fail(error("unknown-name", f"{what} is not declared, so it cannot be replaced", span, hint))


def _kind(outline: Outline, name: tree.Name) -> tree.Kind:
    kind = outline.names.get(name.name)
    if isinstance(kind, tree.Kind):
        return kind
    hint = did_you_mean(name.name, (each.name.name for each in outline.kinds()))
    if not hint and name.name.lower() in starting("declaration"):
        hint = f"did you mean `{name.name.lower()}`?"
    raise outline.unknown(name, f"this game declares no kind `{name.name}`", (), hint)


def _extend(outline: Outline, extend: tree.Extend) -> None:
    kind = _kind(outline, extend.name)
    if not outline.listings(kind):
        message = f"`{kind.name.name}` is not a list or table of members, so it cannot be extended"
        raise error("bad-change", message, extend.name.span, "replace it instead")
    assert not isinstance(extend.content, tree.Spreadsheet)
    outline.extensions.setdefault(kind.name.name, []).append(extend.content)


def _set(outline: Outline, layer: int, change: tree.Set) -> None:
    match change.target:
        case tree.Name(name):
            option = outline.names.get(name)
            if isinstance(option, tree.Option):
                outline.names[name] = evolve(option, default=change.value)
            elif option:
                message = f"`{name}` is {noun(option)}, not an option"
                raise error("bad-change", message, change.target.span, "a variant can `replace` it")
            elif not outline.may_be_broken(name):
                options = [each for each, named in outline.names.items() if isinstance(named, tree.Option)]
                hint = did_you_mean(name, options) or f"the options are: {', '.join(options[:20]) or 'none'}"
                raise error("unknown-name", f"there is no option `{name}`", change.target.span, hint)
        case tree.Attribute(tree.Name() as member, column):
            _set_cell(outline, layer, outline.kinds(), CellChange(member, column, change.value))
        case tree.Attribute(tree.Attribute(tree.Name() as kind, member), column):
            _set_cell(outline, layer, [_kind(outline, kind)], CellChange(member, column, change.value))
        case _:
            raise error("bad-change", "only an option or a table's cell can be set", change.target.span)


def _set_cell(outline: Outline, layer: int, kinds: list[tree.Kind], change: CellChange) -> None:
    member, column = change.member.name, change.column.name
    having = [kind for kind in kinds if any(f"{member}_".startswith(f"{row.name}_") for row in outline.row_names(kind))]
    if not having:
        if outline.broken:
            raise CompileError
        hint = did_you_mean(member, (row.name for kind in kinds for row in outline.row_names(kind)))
        raise error("unknown-name", f"no table has a row `{member}`", change.member.span, hint)
    columns = {
        kind.name.name: [*_column_names(outline, kind), "copies", *outline.abilities_of(kind.name.name)]
        for kind in having
    }
    change.kinds = [kind for kind in having if column in columns[kind.name.name]]
    if not change.kinds:
        hint = did_you_mean(column, (name for names in columns.values() for name in names))
        raise error(
            "unknown-name", f"the table of `{member}` has no column `{column}` to set", change.column.span, hint
        )
    for kind in change.kinds:
        if ability := outline.abilities_of(kind.name.name).get(column):
            _set_version(outline, layer, ability, change)
    outline.cells.append(change)


def _set_version(outline: Outline, layer: int, ability: Ability, change: CellChange) -> None:
    """Sets a cell that holds a rule's version, as a `replace` of the member's block would."""
    span = change.value.span
    if ability.declared.role != "rule":
        message = f"`{ability.name}` is {noun(ability.declared)}, so it has statements, and no value to set"
        raise error("bad-change", message, change.column.span, f"write `replace {ability.kind} {change.member.name}:`")
    version = tree.Version(change.column, (tree.Return(change.value, span=span),), True, span=span)
    kind = tree.Name(ability.kind, span=evolve(span, end=span.start))
    block = tree.MemberBlock(kind, (change.member,), (version,), span=span, replaces=True)
    outline.member_blocks.setdefault(ability.kind, []).append(LayeredBlock(layer, block, change))


def _column_names(outline: Outline, kind: tree.Kind) -> Iterator[str]:
    tables = (listing for listing in outline.listings(kind) if isinstance(listing, tree.Table))
    return (column.name.name for table in tables for column in table.columns if column.name.name != "name")


def _change_actions(outline: Outline, declarations: Sequence[tree.Declaration], report: Report) -> None:
    """Adds, replaces and removes actions, in that order, so one can be put beside an action that is removed."""
    waiting = _only(tree.AddAction, declarations)
    # An action may stand beside one that is added further down.
    while ready := [each for each in waiting if _has_action(outline, each.phase.name, each.beside.name)]:
        waiting = [each for each in waiting if not any(each is done for done in ready)]
        for addition in ready:
            _add(outline, addition)
    report.recover_each(partial(_add, outline), waiting)
    report.recover_each(partial(_replace, outline), _only(tree.ReplaceAction, declarations))
    added = {each.action.span for each in _only(tree.AddAction, declarations)}
    report.recover_each(partial(_remove, outline, added), _only(tree.RemoveAction, declarations))


def _add_hook(outline: Outline, hook: tree.Hook) -> None:
    if hook.action and _is_kind(outline, hook.routine):
        hook = evolve(hook, routine=_hooked_ability(outline, hook.routine, hook.action), action=None)
    target = _action(outline, hook.routine, hook.action) if hook.action else _routine(outline, hook.routine).routine
    parameters = tuple(parameter.name.name for parameter in target.parameters)
    bound = BoundHook(hook.when, hook.routine, hook.action, hook.body, parameters, span=hook.span, doc=hook.doc)
    outline.hooks.setdefault(hook.routine.name, []).append(bound)


def _is_kind(outline: Outline, name: tree.Name) -> bool:
    declared = outline.names.get(name.name)
    return isinstance(declared, tree.Kind) if declared else name.name in ("Player", "Direction")


def _hooked_ability(outline: Outline, kind: tree.Name, name: tree.Name) -> tree.Name:
    abilities = outline.abilities_of(kind.name)
    if name.name in abilities:
        return evolve(name, name=f"{kind.name}.{name.name}")
    raise outline.unknown(name, f"{kind.name} has no ability `{name.name}`", abilities)


def _add(outline: Outline, change: tree.AddAction) -> None:
    _change(outline, change.phase, change.beside, lambda old: (old, change.action))


def _replace(outline: Outline, change: tree.ReplaceAction) -> None:
    _change(outline, change.phase, change.action.name, lambda old: (change.action,))


def _remove(outline: Outline, spared: set[Span], change: tree.RemoveAction) -> None:
    _change(outline, change.phase, change.name, lambda old: (old,) if old.span in spared else ())


def _change(outline: Outline, phase: tree.Name, name: tree.Name, instead: Callable[[tree.Action], Actions]) -> None:
    _action(outline, phase, name)

    def change(actions: Actions) -> Actions:
        return tuple(new for old in actions for new in (instead(old) if old.name.name == name.name else (old,)))

    for definition in outline.definitions[phase.name].in_force():
        definition.routine = evolve(definition.routine, body=walk.map_actions(definition.routine.body, change))
    if hooks := outline.hooks.get(phase.name):
        hooks[:] = [evolve(hook, body=walk.map_actions(hook.body, change)) for hook in hooks]


def _routine(outline: Outline, name: tree.Name) -> Definition:
    definition = outline.definitions.get(name.name)
    if definition and definition.routine.role != "rule":
        return definition
    if definition:
        hint = f"write `replace rule {name.name}`; inside it, `{definition.bare_name}` means the old rule"
        raise error("bad-change", f"`{name.name}` is a rule, which has no hooks or actions", name.span, hint)
    if outline.may_be_broken(name.name):
        raise CompileError
    for kind, blocks in outline.member_blocks.items():
        owners = (member.name for each in blocks for member in each.block.members)
        if name.name in (kind, *owners, *outline.abilities_of(kind)):
            message = "a variant cannot name a version, or an action inside one"
            raise error("bad-change", message, name.span, f"replace the version, as in `replace {kind} x:`")
    others = (other for other, each in outline.definitions.items() if each.routine.role != "rule")
    raise outline.unknown(name, f"there is no phase or effect `{name.name}`", others)


def _has_action(outline: Outline, phase: str, name: str) -> bool:
    return any(action.name.name == name for action in outline.actions(phase))


def _action(outline: Outline, phase: tree.Name, name: tree.Name) -> tree.Action:
    _routine(outline, phase)
    bodies = outline.blocks(phase.name)
    actions = {action.name.name: action for body in reversed(bodies) for action in walk.actions(body)}
    if name.name in actions:
        return actions[name.name]
    statements = (statement for body in bodies for statement in walk.statements(body))
    if any(isinstance(each, tree.Broken) for each in statements):
        raise CompileError
    elsewhere = [other for other in outline.definitions if _has_action(outline, other, name.name)]
    hint = f"did you mean `{elsewhere[0]}.{name.name}`?" if elsewhere else None
    raise outline.unknown(name, f"`{phase.name}` has no action `{name.name}`", actions, hint)
