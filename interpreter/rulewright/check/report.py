"""Checks some files and folders, and gathers one report."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Self

from attrs import Factory, evolve, frozen

from rulewright import syntax
from rulewright.analysis import Role, read_rules
from rulewright.check import targets
from rulewright.check.blame import blamed
from rulewright.check.checker import TESTS_SUFFIX, CheckConfig, FileResult, ScenarioResult, check_file, problems_of
from rulewright.check.coverage import Lines
from rulewright.check.findings import Key, key
from rulewright.check.warnings import warning
from rulewright.diagnostics import Problem, RulesError, SettingsError, Source, Span
from rulewright.session import files
from rulewright.sheets.workbooks import is_spreadsheet
from rulewright.syntax import tree

_MAX_SEARCHES = 50  # Outside the folders that were named, for what includes a file found in them.


@frozen
class CheckReport:
    """All that a check found. `games` counts the random games; `lines` is None unless coverage was asked for.

    `blamed` has the problems in bundled games as their variants place them; one with no place goes in `subject`.
    `sheets` says in a line what was read from each spreadsheet.
    """

    files: tuple[str, ...]
    problems: tuple[Problem, ...]
    outcomes: tuple[ScenarioResult, ...]
    games: int
    cut_short: bool
    lines: Lines | None
    subject: str
    blamed: Mapping[Key, Sequence[Problem]] = Factory(dict)
    sheets: tuple[str, ...] = ()

    @classmethod
    def of_wrong_call(cls, names: Sequence[str], problems: Sequence[Problem]) -> Self:
        """The report of a check that could not begin."""
        first = next(files.rules_files(Path(names[0])), Path(names[0]))
        return cls((), tuple(problems), (), 0, False, None, first.as_posix())

    def in_own_files(self, problems: Iterable[Problem]) -> list[Problem]:
        """Some problems, with each one that is in a bundled game moved to every variant that causes it."""
        return [
            evolve(moved, severity=problem.severity)
            for problem in problems
            for moved in self.blamed.get(key(problem), [problem])
        ]

    @property
    def failed(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def scenarios(self, status: str) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)


def check_paths(names: Sequence[str], config: CheckConfig, strict: bool = False) -> CheckReport:
    """Checks files, folders and bundled games. Raises `SettingsError` if the call is wrong."""
    checker = _PathChecker(config)
    found = [target for name in names for target in targets.expand(name)]
    # A game takes its file of tests along, so those come last.
    for target in sorted(found, key=lambda target: PurePath(target).stem.endswith(TESTS_SUFFIX)):
        checker.check(target)
    checker.check_parts()
    problems = [evolve(each, severity="error") if strict else each for each in problems_of(checker.results)]
    lines: Lines = {}
    for result in checker.results:
        for source, reached in result.lines.items():
            known = lines.get(source, {})
            lines[source] = known | {line: known.get(line, False) or reached[line] for line in reached}
    return CheckReport(
        tuple(sorted(checker.checked)),
        tuple(problems),
        tuple(outcome for result in checker.results for outcome in result.outcomes),
        sum(result.games for result in checker.results),
        any(result.cut_short for result in checker.results),
        lines if config.coverage else None,
        min(checker.checked, default=names[0]),
        _blamed(checker.results),
        tuple(dict.fromkeys(line for result in checker.results for line in result.sheets)),
    )


def _blamed(results: Sequence[FileResult]) -> dict[Key, list[Problem]]:
    found: dict[Key, dict[Span, Problem]] = {}
    for result in results:
        for problem in (*result.errors, *(lint.problem for lint in result.lints)):
            if files.is_bundled(problem.span.source):
                moved = blamed(problem, result.layers, result.analysis)
                found.setdefault(key(problem), {}).setdefault(moved.span, moved)
    return {problem: list(places.values()) for problem, places in found.items()}


class _PathChecker:
    """Checks each file once, and keeps those that have no header until last."""

    def __init__(self, config: CheckConfig) -> None:
        self.config = config
        self.results: list[FileResult] = []
        self.checked: set[str] = set()
        self._included: set[str] = set()
        self._parts: dict[str, tuple[Path | str, list[Problem]]] = {}

    def check(self, target: Path | str) -> None:
        try:
            source = targets.open_target(target)
        except SettingsError:
            raise
        except RulesError as error:
            self._add(FileResult(files=[error.problems[0].file], errors=error.problems))
            return
        if source.name in self.checked:
            return
        if is_spreadsheet(source.name):
            problem = Problem("unreadable-file", "no rules file nearby reads this table", Span(source, 0, 0))
            self._parts[source.name] = (target, [problem])
            return
        result = check_file(source, self._read, self.config)
        if result.depth == 0 and _has_no_header(source):
            self._parts[source.name] = (target, result.errors)
        else:
            self._add(result)

    def check_parts(self) -> None:
        """Checks each file that has no header through those that include it."""
        searches = 0
        for name, (target, problems) in self._parts.items():
            source = targets.open_target(target)
            if isinstance(target, str) or (name not in self._included and searches < _MAX_SEARCHES):
                searches += 1
                for other in targets.possible_includers(source):
                    if other.name not in self.checked and other.name not in self._parts and _includes(other, name):
                        self._add(check_file(other, self._read, self.config))
            if name not in self._included:
                problems = problems if isinstance(target, str) else _stray(source, problems)
                self.results.append(FileResult(errors=problems))
            self.checked.add(name)

    def _add(self, result: FileResult) -> None:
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
    """The problems of a part that nothing includes: only a warning, unless it looks like a game with no header."""
    declarations = syntax.parse(source)[0].declarations
    if any(isinstance(each, tree.Routine) and each.name.name == "main" for each in declarations):
        return problems
    message = "this file has no header and no file includes it, so it is not checked"
    stray = warning("unused", message, Span(source, 0, 0), "include it, give it a header, or delete it")
    return [stray if problem.code == "bad-header" else problem for problem in problems]
