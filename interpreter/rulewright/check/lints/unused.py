"""The `unused` lint: what is declared and never used.

Something is used if the graph calls, reads or names it. Options and constants leave no trace in a graph, and scenarios
are no part of it, so a reference in the text counts too. What only calls itself, or a circle of calls, is not used.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rulewright.analysis import Analysis, Layer, Reference, is_chance
from rulewright.check.coverage import Mark, mark
from rulewright.check.warnings import Lint, warning
from rulewright.diagnostics import Span
from rulewright.graph import expressions as ex
from rulewright.graph.call_graph import all_routines, circle, in_use, invariant_parts, is_recursive, parts_of
from rulewright.graph.game import Graph
from rulewright.graph.types import Borders, Corners, Kind, Type, kind_named
from rulewright.syntax import tree, walk


class Uses:
    """Gathers the marks of the declarations that are used, from a file's analyses and scenarios."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.marks: set[Mark] = set()
        self._circles: dict[Span, set[Span]] = {}
        self._routines: dict[str, list[tree.Routine]] = defaultdict(list)
        for layer in layers:
            for each in layer.declarations:
                if isinstance(each, tree.Routine):
                    self._routines[each.span.file].append(each)

    def add(self, analysis: Analysis, whole: bool = False) -> None:
        """Marks what an analysis refers to, and if asked for the `whole`, all that its graph uses."""
        if analysis.graph:
            recursive = filter(is_recursive, analysis.graph.routines)
            self._circles |= {routine.span: {each.span for each in circle(routine)} for routine in recursive}
            if whole:
                self.marks.update(mark(span, "used") for span in _used_by(analysis.graph))
        self.refer(analysis.references)

    def refer(self, references: Iterable[Reference]) -> None:
        """Marks what some references name. A kind is used if any of its members is."""
        for reference in references:
            if reference.definition and reference.definition != reference.span:
                together = self._circles.get(reference.definition)
                if not together or self._routine_at(reference.span) not in together:
                    used = [*(together or [reference.definition]), *_kinds([reference.type])]
                    self.marks.update(mark(span, "used") for span in used)

    def name(self, kinds: Iterable[Kind]) -> None:
        """Marks some kinds that no code refers to."""
        self.marks.update(mark(kind.span, "used") for kind in kinds if kind.span)

    def _routine_at(self, span: Span) -> Span | None:
        routines = self._routines[span.file]
        at = bisect_right(routines, span.start, key=lambda each: each.span.start)
        return routines[at - 1].name.span if at and span.start < routines[at - 1].span.end else None


def _used_by(graph: Graph) -> Iterator[Span]:
    """The declarations of the routines that a game can run, and of the fields and kinds that any code names."""
    yield from (routine.span for routine in in_use(graph))
    parts = [*parts_of(all_routines(graph)), *invariant_parts(graph)]
    # `make` and `destroy` touch every field that has to do with a piece, so there only the text tells what is used.
    read = (part.field for part in parts if isinstance(part, ex.Read))
    yield from (field.span for field in read if not any(map(_is_of_pieces, (field.type, *field.axes))))
    yield from _kinds(part.type for part in parts)
    yield from _kinds(type for field in graph.fields for type in (field.type, *field.axes))
    yield from _kinds(column.type for column in graph.columns if kind_named(column.type) != kind_named(column.axes[0]))
    layouts = (kind.layout for kind in graph.kinds)
    yield from (each.board.span for each in layouts if isinstance(each, Borders | Corners) and each.board.span)


def _is_of_pieces(type: Type) -> bool:
    return bool((kind := kind_named(type)) and kind.cards)


def _kinds(types: Iterable[Type | None]) -> Iterator[Span]:
    return (kind.span for type in types if type and (kind := kind_named(type)) and kind.span)


def unused(layer: Layer) -> Iterator[Lint]:
    """Warnings for unused names, but for parameters and columns, which are often for variants or for people."""
    for declaration in layer.declarations:
        match declaration:
            case tree.Routine(owner=tree.Name() as owner):
                yield _uncalled(declaration, owner)
            case tree.Routine("measure") | tree.Routine(name=tree.Name("main")):
                pass
            case tree.Routine(role, name):
                yield _unused(role, name)
            case tree.Option(name):
                yield _unused("option", name)
            case tree.Kind(name):
                yield _unused("kind", name)
            case tree.State(owner, name):
                yield _unused("field" if owner else "state", name)
        for statement in walk.statements(walk.body_of(declaration)):
            # A card that is drawn and not used is burnt, and a piece that is made and not used is in play.
            if isinstance(statement, tree.Let) and not is_chance(statement.value) and not _makes(statement.value):
                yield _unused("local", statement.name)


def _makes(value: tree.Expression) -> bool:
    return isinstance(value, tree.Call) and value.function.name == "make"


def _uncalled(ability: tree.Routine, owner: tree.Name) -> Lint:
    call = f"x.{ability.name.name}" + "(...)" * (ability.role != "rule" or bool(ability.parameters))
    hint = f"no version of it runs until some line says `{call}`"
    problem = warning("unused", f"the ability `{ability.full_name}` is never used", ability.name.span, hint)
    return Lint(problem, unless=mark(owner.span, "used"))


def _unused(noun: str, name: tree.Name) -> Lint:
    problem = warning("unused", f"the {noun} `{name.name}` is never used", name.span, "use it, or delete it")
    return Lint(problem, unless=mark(name.span, "used"))
