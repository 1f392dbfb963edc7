"""What a variant does to phases: actions added, replaced and removed, and hooks."""

from collections.abc import Callable, Sequence

from attrs import evolve

from rulewright.analysis import blocks
from rulewright.analysis.blocks import Actions
from rulewright.analysis.errors import CompileError, Report, mistake
from rulewright.analysis.outline import Definition, Hook, Outline
from rulewright.diagnostics import did_you_mean
from rulewright.syntax import tree


def change_actions(outline: Outline, declarations: Sequence[tree.Declaration], report: Report) -> None:
    """Additions come first, so that an action can be put beside one that the same file removes."""
    waiting = [each for each in declarations if isinstance(each, tree.AddAction)]
    # An action may stand beside one that is added further down.
    while ready := [each for each in waiting if _has_action(outline, each.phase.name, each.beside.name)]:
        waiting = [each for each in waiting if not any(each is done for done in ready)]
        for addition in ready:
            _add(outline, addition)
    for addition in waiting:
        with report.recovering():
            _add(outline, addition)
    added = {each.action.span for each in declarations if isinstance(each, tree.AddAction)}
    for change in declarations:
        with report.recovering():
            if isinstance(change, tree.ReplaceAction):
                _replace(outline, change)
    for change in declarations:
        with report.recovering():
            if isinstance(change, tree.RemoveAction):
                _remove(outline, change, spare=lambda action: action.span in added)


def add_hook(outline: Outline, hook: tree.Hook) -> None:
    target = _action(outline, hook.routine, hook.action) if hook.action else _routine(outline, hook.routine).routine
    parameters = tuple(parameter.name.name for parameter in target.parameters)
    outline.hooks.setdefault(hook.routine.name, []).append(Hook(hook, parameters))


def _add(outline: Outline, change: tree.AddAction) -> None:
    action = evolve(change.action, doc=change.action.doc or change.doc)
    _change(outline, change.phase, change.beside, lambda old: (old, action))


def _replace(outline: Outline, change: tree.ReplaceAction) -> None:
    action = evolve(change.action, doc=change.action.doc or change.doc)
    _change(outline, change.phase, action.name, lambda old: (action,))


def _remove(outline: Outline, change: tree.RemoveAction, spare: Callable[[tree.Action], bool]) -> None:
    _change(outline, change.phase, change.name, lambda old: (old,) if spare(old) else ())


def _change(outline: Outline, phase: tree.Name, name: tree.Name, instead: Callable[[tree.Action], Actions]) -> None:
    _action(outline, phase, name)

    def change(actions: Actions) -> Actions:
        return tuple(new for old in actions for new in (instead(old) if old.name.name == name.name else (old,)))

    for definition in outline.definitions[phase.name].in_force():
        definition.routine = evolve(definition.routine, body=blocks.with_actions(definition.routine.body, change))
    for hook in outline.hooks.get(phase.name, ()):
        hook.hook = evolve(hook.hook, body=blocks.with_actions(hook.hook.body, change))


def _routine(outline: Outline, name: tree.Name) -> Definition:
    definition = outline.definitions.get(name.name)
    if definition and definition.routine.role != "rule":
        return definition
    if definition:
        hint = f"write `replace rule {name.name}`; inside it, `{name.name}` means the old rule"
        raise mistake("bad-change", f"`{name.name}` is a rule, which has no hooks or actions", name.span, hint)
    if outline.may_be_broken(name.name):
        raise CompileError
    others = (other for other, each in outline.definitions.items() if each.routine.role != "rule")
    raise mistake(
        "unknown-name", f"there is no phase or effect `{name.name}`", name.span, did_you_mean(name.name, others)
    )


def _bodies(outline: Outline, phase: str) -> list[tree.Block]:
    in_force = outline.definitions[phase].in_force() if phase in outline.definitions else []
    return [each.routine.body for each in in_force] + [each.hook.body for each in outline.hooks.get(phase, ())]


def _has_action(outline: Outline, phase: str, name: str) -> bool:
    return any(action.name.name == name for body in _bodies(outline, phase) for action in blocks.actions(body))


def _action(outline: Outline, phase: tree.Name, name: tree.Name) -> tree.Action:
    _routine(outline, phase)
    bodies = _bodies(outline, phase.name)
    actions = {action.name.name: action for body in reversed(bodies) for action in blocks.actions(body)}
    if name.name in actions:
        return actions[name.name]
    if outline.may_be_broken(name.name) or any(map(blocks.is_broken, bodies)):
        raise CompileError
    elsewhere = [other for other in outline.definitions if _has_action(outline, other, name.name)]
    hint = f"did you mean `{elsewhere[0]}.{name.name}`?" if elsewhere else did_you_mean(name.name, actions)
    raise mistake("unknown-name", f"`{phase.name}` has no action `{name.name}`", name.span, hint)
