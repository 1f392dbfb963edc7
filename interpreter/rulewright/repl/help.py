"""Explains a game from its `##` docs: its phases, actions, fields, rules, kinds and members."""

from collections.abc import Iterator

from rich.text import Text

from rulewright.diagnostics import did_you_mean, printable
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.types import Kind
from rulewright.graph.values import show
from rulewright.interpreter.views import entry_name
from rulewright.render import PlayerView
from rulewright.render.drawing.icons import with_symbols
from rulewright.render.look.styles import prose
from rulewright.render.view.boards import spot_axis
from rulewright.render.view.kind_tables import cell, kind_table
from rulewright.render.view.scenes import parameters, phases
from rulewright.repl import screen, styles
from rulewright.repl.entry import Mistyped, named, usage
from rulewright.repl.layout import Block, indented, table, wrapped

_MAX_MEMBERS = 60


def _kinds(graph: Graph) -> list[Kind]:
    return [kind for kind in graph.kinds if kind.span or kind is graph.seats]


def topics(graph: Graph) -> list[str]:
    names = [
        *(action.name for routine in graph.routines for action in routine.actions),
        *(routine.short_name for routine in graph.routines),
        *(each.name for group in (graph.fields, graph.options, _kinds(graph)) for each in group),
        *(member for kind in _kinds(graph) for member in kind.members),
    ]
    return [name for name in dict.fromkeys(names) if name.isidentifier()]


def overview(view: PlayerView, width: int) -> Block:
    graph = view.game.graph
    lines = [Text(), styles.strong(printable(graph.title)), *_prose(graph.doc, width), Text()]
    for phase in phases(view):
        lines += wrapped(Text(phase.doc), width, styles.strong(styles.spelt(phase.name)) + "  ") if phase.doc else []
    listed = {
        "Phases": [routine.name for routine in graph.routines if routine.role == "phase" and routine.counted],
        "Actions": [action.name for routine in graph.routines for action in routine.actions],
        "Kinds": [kind.name for kind in _kinds(graph)],
    }
    rows = [
        (styles.faint(title), Text(styles.spelt(", ".join(sorted(set(names))))))
        for title, names in listed.items()
        if names
    ]
    return [*lines, Text(), *table(rows, width), styles.faint("For more on any of these, :help NAME.")]


def about(view: PlayerView, word: str, width: int) -> Block:
    """Explains everything of a name, as a phase and an action may share one."""
    graph = view.game.graph
    if word.casefold() in ("game", graph.title.casefold()) and word not in topics(graph):
        return overview(view, width)[1:]
    tokens = [token for kind in _kinds(graph) for token in view.styles.tokens(kind)]
    names, word = topics(graph), "_".join(word.rpartition(".")[2].split())
    alike = [name for name in names if name.casefold() == word.casefold()]
    drawn = [token.name for token in tokens if token.symbol == word][:1]
    found = [word] if word in names else drawn or alike or list(filter(None, [named(word, names)]))
    if not found:
        raise Mistyped(f"the game has nothing called `{word}`; {did_you_mean(word, names) or ':help lists the names'}")
    return [line for name in found for block in _sections(view, name, width) for line in (*block, Text())][:-1]


def _prose(doc: str, width: int) -> Block:
    return wrapped(Text(prose(doc)), width) if doc else []


def _titled(title: str, remark: str, doc: str, width: int) -> Block:
    return [
        *wrapped(styles.strong(styles.spelt(title)) + styles.faint(f"  {remark}"), width),
        *indented(_prose(doc, width - 2)),
    ]


def _usage(action: flow.Action, routine: flow.Routine) -> str:
    return styles.spelt(usage(action.name, parameters(action, routine)))


def _sections(view: PlayerView, name: str, width: int) -> Iterator[Block]:
    graph = view.game.graph
    for routine in graph.routines:
        for action in routine.actions:
            if action.name == name:
                types = "".join(f"; {each.name}: {each.type}" for each in action.parameters)
                remark = f"{'a secret' if action.secret else 'an'} action in {styles.spelt(routine.name)}{types}"
                yield _titled(_usage(action, routine), remark, action.doc, width)
    for routine in (routine for routine in reversed(graph.routines) if routine.short_name == name and routine.counted):
        lines = _titled(routine.name, f"{routine.role} at {routine.span.file}:{routine.span.line}", routine.doc, width)
        for action in routine.actions:
            lines += wrapped(Text(prose(action.doc)), width, styles.strong(f"  {_usage(action, routine)}  "))
        yield lines
    for field in graph.fields:
        if field.name == name:
            yield _titled(field.full_name, str(field.type), field.doc, width)
    for option in graph.options:
        if option.name == name:
            yield _titled(name, f"an option, now {show(option.value, option.type)}", option.doc, width)
    for kind in _kinds(graph):
        if kind.name == name:
            yield _titled(name, "a board" if kind.layout else "a kind", kind.doc, width) + _members(view, kind, width)
        if name in kind.indexes:
            doc = with_symbols(view.components, graph.member_doc(kind, name)) or kind.doc
            yield _titled(name, kind.name, doc, width) + _member(view, kind, kind.indexes[name], width)


def _members(view: PlayerView, kind: Kind, width: int) -> Block:
    whole = kind_table(view, kind)
    if whole.columns and not kind.layout:
        return indented(screen.draw_table(whole, width - 2))
    more = f" and {len(kind.members) - _MAX_MEMBERS} more" * (len(kind.members) > _MAX_MEMBERS)
    return indented(wrapped(Text(styles.listed(kind.members[:_MAX_MEMBERS]) + more), width - 2))


def _member(view: PlayerView, kind: Kind, member: int, width: int) -> Block:
    """Draws a member's row, its fields, and what each rule that takes only such a member says of it now."""
    graph, columns = view.game.graph, view.styles.columns(kind)
    rows = [(each.short_name, cell(view, each, member), "") for each in columns]
    for field in graph.fields:
        if field.owner is kind and spot_axis(field) in (None, 0):
            entries = (entry for entry in view.entries(field) if entry.keys[0] == member)
            rows += [(entry_name(field, entry.keys)[1], view.shown(field, entry), field.doc) for entry in entries]
    for name, rule in graph.rules_about(kind).items():
        if value := view.rule(rule, member):
            rows.append((name, value, rule.doc))
    cells = [(Text(styles.spelt(name)), styles.shown(value), styles.faint(prose(doc))) for name, value, doc in rows]
    return indented(table(cells, width - 2)) if cells else []
