"""The verdict on some files and folders."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from attrs import evolve, frozen

from rulewright import syntax
from rulewright.analysis import Role, read_rules
from rulewright.check import targets
from rulewright.check.checker import TESTS_SUFFIX, Outcome, Request, Result, examine, problems_of
from rulewright.check.coverage import Lines
from rulewright.check.warnings import warning
from rulewright.diagnostics import Problem, RulesError, SettingsError, Source, Span
from rulewright.session import files
from rulewright.syntax import tree

_MAX_SEARCHES = 50  # Outside the folders that were named, for what includes a file found in them.


@frozen
class Verdict:
    """`games` is how many random games were played, and `lines` is None unless coverage was asked for."""

    files: tuple[str, ...]
    problems: tuple[Problem, ...]
    outcomes: tuple[Outcome, ...]
    games: int
    cut_short: bool
    lines: Lines | None

    @property
    def failed(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def scenarios(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)


def check_paths(names: Sequence[str], request: Request, strict: bool = False) -> Verdict:
    """Each name is a file, a folder or a bundled game. Raises `SettingsError` if the call is wrong."""
    run = _Run(request)
    found = [target for name in names for target in targets.expand(name)]
    # A game takes its file of tests along, so those come last.
    for target in sorted(found, key=lambda target: PurePath(target).stem.endswith(TESTS_SUFFIX)):
        run.check(target)
    run.check_parts()
    problems = [evolve(each, severity="error") if strict else each for each in problems_of(run.results)]
    lines: Lines = {}
    for result in run.results:
        for source, reached in result.lines.items():
            known = lines.get(source, {})
            lines[source] = known | {line: known.get(line, False) or reached[line] for line in reached}
    return Verdict(
        tuple(sorted(run.checked)),
        tuple(problems),
        tuple(outcome for result in run.results for outcome in result.outcomes),
        sum(result.games for result in run.results),
        any(result.cut_short for result in run.results),
        lines if request.coverage else None,
    )


class _Run:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.results: list[Result] = []
        self.checked: set[str] = set()
        self._included: set[str] = set()
        self._parts: dict[str, tuple[Path | str, list[Problem]]] = {}

    def check(self, target: Path | str) -> None:
        try:
            source = targets.open_target(target)
        except SettingsError:
            raise
        except RulesError as error:
            self._add(Result(files=[error.problems[0].file], errors=error.problems))
            return
        if source.name in self.checked:
            return
        if source.name.lower().endswith(".csv"):
            problem = Problem("unreadable-file", "no rules file nearby reads this table", Span(source, 0, 0))
            self._parts[source.name] = (target, [problem])
            return
        result = examine(source, self._read, self.request)
        if result.depth == 0 and _has_no_header(source):
            self._parts[source.name] = (target, result.errors)
        else:
            self._add(result)

    def check_parts(self) -> None:
        """A file with no header is checked through those that include it."""
        searches = 0
        for name, (target, problems) in self._parts.items():
            source = targets.open_target(target)
            if isinstance(target, str) or (name not in self._included and searches < _MAX_SEARCHES):
                searches += 1
                for other in targets.possible_includers(source):
                    if other.name not in self.checked and other.name not in self._parts and _includes(other, name):
                        self._add(examine(other, self._read, self.request))
            if name not in self._included:
                problems = problems if isinstance(target, str) else _stray(source, problems)
                self.results.append(Result(errors=problems))
            self.checked.add(name)

    def _add(self, result: Result) -> None:
        self.results.append(result)
        self.checked.update(result.files)

    def _read(self, reference: str, role: Role, beside: Source) -> Source:
        source = files.read(reference, role, beside)
        if role != "base":
            self._included.add(source.name)
        return source


def _has_no_header(source: Source) -> bool:
    return syntax.parse(source)[0].header is None


def _includes(source: Source, part: str) -> bool:
    layers = read_rules(source, files.read).layers
    return bool(layers) and any(each.name == part for each in layers[-1].sources)


def _stray(source: Source, problems: list[Problem]) -> list[Problem]:
    """A part that nothing includes is only a doubt, unless it looks like a game or variant that lacks its header."""
    declarations = syntax.parse(source)[0].declarations
    if any(isinstance(each, tree.Routine) and each.name.name == "main" for each in declarations):
        return problems
    message = "this file has no header and no file includes it, so it is not checked"
    doubt = warning("unused", message, Span(source, 0, 0), "include it, give it a header, or delete it")
    return [doubt if problem.code == "bad-header" else problem for problem in problems]
