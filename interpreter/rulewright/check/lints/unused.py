"""The `unused` lint: what is declared and never used."""

from collections.abc import Iterable, Iterator

from rulewright.analysis import Layer, Reference, is_chance
from rulewright.check.coverage import Mark, mark
from rulewright.check.warnings import Lint, warning
from rulewright.graph.types import MemberType
from rulewright.syntax import tree, walk


def uses(references: Iterable[Reference]) -> Iterator[Mark]:
    """Marks each declaration that is used. A kind is used if any of its members is."""
    for reference in references:
        if reference.definition and reference.definition != reference.span:
            yield mark(reference.definition, "used")
            if isinstance(reference.type, MemberType) and reference.type.kind.span:
                yield mark(reference.type.kind.span, "used")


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
            # A card that is drawn and not used is burnt.
            if isinstance(statement, tree.Let) and not is_chance(statement.value):
                yield _unused("local", statement.name)


def _uncalled(ability: tree.Routine, owner: tree.Name) -> Lint:
    call = f"x.{ability.name.name}" + "(...)" * (ability.role != "rule" or bool(ability.parameters))
    hint = f"no version of it runs until some line says `{call}`"
    problem = warning("unused", f"the ability `{ability.full_name}` is never used", ability.name.span, hint)
    return Lint(problem, unless=mark(owner.span, "used"))


def _unused(noun: str, name: tree.Name) -> Lint:
    problem = warning("unused", f"the {noun} `{name.name}` is never used", name.span, "use it, or delete it")
    return Lint(problem, unless=mark(name.span, "used"))
