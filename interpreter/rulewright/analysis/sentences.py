"""The `show` lines of phases, effects and actions: a question, the name of a source of points, or a move's sentence.

A text is checked once the game is whole, at each `Site` that its subject has, so it can change nothing in the graph.
"""

from attrs import evolve

from rulewright import syntax
from rulewright.analysis.builder import Variables
from rulewright.analysis.errors import CompileError, error
from rulewright.analysis.outline import Definition
from rulewright.analysis.program import Program, Site
from rulewright.diagnostics import RulesError, Span
from rulewright.graph.display import Look, Sentence
from rulewright.graph.flow import Routine
from rulewright.graph.types import IntType
from rulewright.syntax import tree

Sentences = dict[tuple[Routine, Span], Sentence]


def show_routine(
    program: Program, path: tuple[tree.Name, ...], show: tree.Show, looks: dict[str, Look], sentences: Sentences
) -> bool:
    """Notes what a line says of the routine or action that a path names, and tells whether its text has values."""
    span, clause = evolve(path[0].span, end=path[-1].span.end), next(iter(show.clauses), None)
    if not clause or show.clauses[1:] or clause.word != "as" or not clause.quote:
        message = f"`{span.text}` can only be given words, or a place or a card for its `##` lines"
        raise error("bad-show", message, span, f'write `show {span.text} as "..."`')
    text, whole = _text(clause.quote), _definitions(program, ".".join(each.name for each in path))
    definitions = whole or _definitions(program, path[0].name)
    declared = definitions[0].ability.declared if definitions[0].ability else definitions[0].routine
    program.refer(path[-1 if whole else 0].span, declared.name.span, None)
    sites = [site for site in program.sites.values() if site.definition in definitions]
    wanted = [site for site in sites if site.action == (None if whole else path[-1].name)]
    if not whole:
        if not wanted:
            known = (site.action for site in sites if site.action)
            hint = action_hint(program, path[-1])
            raise program.outline.unknown(path[-1], f"`{path[0].name}` has no action `{path[-1].name}`", known, hint)
        program.refer(path[-1].span, wanted[0].span, None)
    sentences |= _where_it_fits(program, text, wanted)
    words = clause.text or ""
    if values := [part for part in text.parts if not isinstance(part, str)]:
        if not wanted:
            message = f"`{span.text}` asks nothing itself, so this is its name, which cannot hold a value"
            raise error("bad-show", message, values[0].span, "for a question, name the phase that has the `ask`")
    elif whole and (not wanted or (words[:1].islower() and words[-1] not in ".?!:")):
        looks |= {each.name: evolve(looks.get(each.name, Look()), label=words) for each in definitions}
    return bool(values)


def documented(program: Program, path: tuple[tree.Name, ...]) -> Definition | None:
    """The latest definition of a phase or effect that has `##` lines."""
    found = _definitions(program, ".".join(each.name for each in path))
    return next((each for each in reversed(found) if each.routine.doc), None)


def names_routine(program: Program, path: tuple[tree.Name, ...], show: tree.Show) -> bool:
    """Whether a path is or starts with a phase or an effect, or is a rule that may be a source of points."""
    whole = _definitions(program, ".".join(each.name for each in path))
    if any(each.routine.role != "rule" for each in whole or _definitions(program, path[0].name)):
        return True
    is_name = [(each.word, each.text is None) for each in show.clauses] == [("as", False)]
    return is_name and any(isinstance(program.declared[each].result, IntType) for each in whole)


def action_hint(program: Program, name: tree.Name) -> str | None:
    phases = (site.definition.bare_name for site in program.sites.values() if site.action == name.name)
    return next((f"did you mean `{phase}.{name.name}`?" for phase in phases), None)


def _definitions(program: Program, name: str) -> list[Definition]:
    """Those of a routine, or of one version of an ability, or of all the versions of one."""
    found = [each for each in program.declared if isinstance(each, Definition) and each.routine.role != "measure"]
    own = [each for each in found if name in (each.name, each.ability and each.ability.dispatcher.name)]
    return own or [each for each in found if name == each.bare_name and each.routine.role != "rule"]


def _text(quote: Span) -> tree.Text:
    """The text with its values. The parser leaves that to here, as the braces of a label mean nothing."""
    try:
        text = syntax.parse_expression(quote.source, quote)
    except RulesError as failure:
        raise CompileError(*failure.problems) from None
    assert isinstance(text, tree.Text)
    return text


def _where_it_fits(program: Program, text: tree.Text, sites: list[Site]) -> Sentences:
    """The text at each site that has its names. If none has, the error is that of the site that lacks fewest."""
    found, failures = Sentences(), list[CompileError]()
    for site in sites:
        variables = Variables(list(site.context.variables.all), site.context.variables.changeable)
        try:
            message = evolve(site.context, variables=variables).message(text)
            found[program.declared[site.definition], site.span] = Sentence(message, len(variables.all), text.span)
        except CompileError as failure:
            failures.append(failure)
    if failures and not found:
        raise min(failures, key=lambda failure: len(failure.problems))
    return found
