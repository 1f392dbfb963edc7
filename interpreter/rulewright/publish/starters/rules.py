"""Files to start from: a small game, or a variant whose comments show what its base lets it change."""

import textwrap
from collections.abc import Iterator, Sequence

from attrs import evolve

from rulewright.diagnostics import Source, command_line, printable
from rulewright.graph.polyominoes import turned, ways
from rulewright.graph.types import POLYOMINO, TEXT, IntType, Type, Value, required
from rulewright.graph.values import show
from rulewright.render.text.english import one_line
from rulewright.render.text.templates import environment
from rulewright.session.game import Game
from rulewright.syntax import format_source, quoted_text, tree, walk

_COMMENT_WIDTH = 118


def starter_game(title: str, file: str) -> str:
    return rendered("game", title=quoted_text(one_line(title)), file=file)


def starter_variant(title: str, file: str, base: Game, reference: str) -> str:
    """The text of a new variant. `reference` is how it names its base."""
    routines = [each.routine for each in base.outline.definitions.values() if not each.ability]
    abilities = [each.declared for each in base.outline.abilities.values() if each.declared.role != "rule"]
    hookable = [each for each in routines if each.role != "rule"]
    actions = [(each.name.name, action.name.name) for each in hookable for action in walk.actions(each.body)]
    taken = {name for _, name in actions}
    return rendered(
        "variant",
        title=quoted_text(one_line(title)),
        file=file,
        base=one_line(base.title),
        reference=reference,
        options=[
            (option.name, _written(option.value, option.type), comment(f"{option.doc} ({option.type})"))
            for option in base.graph.options
        ],
        cells=list(_cells(base)),
        rules=[(_signature(each.name, each.parameters), _call(each)) for each in routines if each.role == "rule"],
        hookable=[_hookable(each) for each in hookable]
        + [comment(_signature(evolve(each.name, name=each.full_name), each.parameters), "#   ") for each in abilities],
        action=".".join(actions[0]) if actions else None,
        fresh=next(
            name for name in ("rest", "wait", "rest_" * len(max(taken, key=len, default="x"))) if name not in taken
        ),
    )


def rendered(template: str, **values: object) -> str:
    helpers = {"command": lambda *words: one_line(command_line(*words)), "quoted": quoted_text}
    text = environment(__package__).get_template(f"{template}.rules.jinja").render(values | helpers)
    return format_source(Source(template, text))


def _written(value: Value, type: Type) -> str:
    if value and required(type) == POLYOMINO and len(found := ways(value)) > 1:
        return f"{'turned' if turned(found[0]) == value else 'flipped'}({quoted_text(found[0])})"
    return quoted_text(printable(value)) if isinstance(value, str) else show(value, type)


def comment(text: str, first: str = "# ", others: str = "# ") -> str:
    return textwrap.fill(one_line(text), _COMMENT_WIDTH, initial_indent=first, subsequent_indent=others)


def _signature(name: tree.Name, parameters: Sequence[tree.Parameter], ranges: bool = True) -> str:
    texts = [one_line(each.span.text) if ranges else each.name.name for each in parameters]
    return name.name + (f"({', '.join(texts)})" if texts else "")


def _call(rule: tree.Routine) -> str:
    """How a replacement builds on a rule, which it cannot do on a placeholder."""
    value = walk.placeholder(rule)
    return value.span.brief if value else _signature(rule.name, rule.parameters, ranges=False)


def _hookable(routine: tree.Routine) -> str:
    actions = [_signature(each.name, each.parameters, ranges=False) for each in walk.actions(routine.body)]
    offers = f" offers {', '.join(actions)}" if actions else ""
    gives = f" -> {one_line(routine.result.span.text)}" if routine.result else ""
    return comment(_signature(routine.name, routine.parameters) + gives + offers, "#   ", "#       ")


def _cells(base: Game) -> Iterator[tuple[str, str, str]]:
    """One cell of each table, a number if there is one, with its value and a comment that lists the columns."""
    listed = {each.name.name for each in base.outline.kinds() if base.outline.listings(each)}
    for kind in base.graph.kinds:
        name, columns = kind.name, base.graph.columns_of(kind)
        figures = [each for each in columns.values() if required(each.type) != TEXT]
        if figures and kind.members and name in listed:
            column = next((each for each in figures if isinstance(each.type, IntType)), figures[0])
            at = next((at for at, value in enumerate(column.values) if value), 0)
            is_shared = sum(kind.members[at] in other.indexes for other in base.graph.kinds) > 1
            target = f"{name}." * is_shared + f"{kind.members[at]}.{column.short_name}"
            about = f"{name} has {', '.join(columns)}."
            yield target, _written(column.values[at], column.type), comment(about)
