"""The files as the editor has them at one moment, saved or not, and what analysis makes of them."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import frozen

from rulewright import syntax
from rulewright.analysis import Analysis, Layer, Role, Rules, SpanIndex, analyse, read_rules
from rulewright.check import static_problems
from rulewright.check.targets import possible_includers
from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.graph.types import Type
from rulewright.session import files
from rulewright.sheets.workbooks import is_spreadsheet
from rulewright.syntax import tree


@frozen(eq=False, slots=False)
class CompilationUnit:
    """One file within its game, at the fewest players. There is an analysis however broken the file is."""

    source: Source
    rules: Rules
    analysis: Analysis

    @property
    def declarations(self) -> list[tree.Declaration]:
        """The declarations that stand in this file."""
        return [each for each in self.rules.declarations if each.span.file == self.source.name]

    @cached_property
    def index(self) -> SpanIndex:
        """The index of the game and of this file's scenarios."""
        scope, whole = self.analysis.scope, SpanIndex()
        whole.update(self.analysis.index)
        scenarios = (each for each in self.declarations if isinstance(each, tree.Scenario))
        for step in (step for scenario in scenarios for step in scenario.steps):
            with suppress(RulesError):
                match step:
                    case tree.Given(body):
                        scope.statements(body, step.span)
                    case tree.Start(call):
                        scope.start(call)
                    case tree.Expect(condition):
                        scope.query(condition, in_scenario=True, as_condition=True)
                    case _:
                        continue
            whole.update(scope.index)
        return whole

    def type_at(self, span: Span | None) -> Type | None:
        """The type of what is declared or named there."""
        reference = self.index.references.get(span) if span else None
        return reference.type if reference else None


class Workspace:
    """The open files over those on disk. `used` names those read; `is_stray` is set by a part with no game."""

    def __init__(self, buffers: Mapping[str, Source]) -> None:
        self.buffers = buffers
        self.used: set[str] = set()
        self.is_stray = False
        self._units: dict[str, CompilationUnit] = {}

    def edited(self, source: Source) -> "Workspace":
        return Workspace({**self.buffers, source.name: source})

    def read(self, reference: str, role: Role, beside: Source) -> Source:
        """Reads a file that another names. A buffer stands for its file, even one that has never been saved."""
        written = files.file_name(reference.replace("\\", "/"), role)
        with suppress(OSError, ValueError, RuntimeError):
            name = files.shown_path(Path(beside.name).parent / written)
            self.used.add(name)
            if name in self.buffers and (name != beside.name or role != "base"):
                return self.buffers[name]
        source = files.read(reference, role, beside)
        self.used.add(source.name)
        return self.buffers.get(source.name, source)

    def problems(self, name: str) -> list[Problem]:
        """What `check` finds without playing."""
        root = self._root(name)
        return [] if is_spreadsheet(root.name) else static_problems(root, self.read)

    def unit(self, name: str) -> CompilationUnit:
        if name not in self._units:
            source = self.buffers[name]
            rules = read_rules(source, self.read)
            if not rules.layers:
                rules = read_rules(self._root(name), self.read)
            if not rules.layers:
                file = syntax.parse(source)[0]
                # Its header or its base is at fault, but its own declarations still mean something.
                header = tree.Header("game", "", None, (2, 2), span=Span(file.source, 0, 0))
                rules = Rules((Layer(header, tuple(map(_without_files, file.declarations)), (file.source,)),), ())
            self._units[name] = CompilationUnit(source, rules, analyse(rules, rules.player_range[0], simplify=False))
        return self._units[name]

    def _root(self, name: str) -> Source:
        """The file itself or, if it has no header, one that includes it."""
        source = self.buffers[name]
        if not is_spreadsheet(name) and syntax.parse(source)[0].header:
            return source
        on_disk = (each for each in possible_includers(source) if each.name not in self.buffers)
        for candidates in (self.buffers.values(), on_disk):
            for other in (each for each in candidates if each.name != name and not is_spreadsheet(each.name)):
                layers = read_rules(other, self.read).layers
                if layers and any(each.name == name for each in layers[-1].sources):
                    self.used.add(other.name)
                    return other
        self.is_stray = True
        return source


def _without_files(declaration: tree.Declaration) -> tree.Declaration:
    match declaration:
        case tree.Kind(name, tree.Spreadsheet()) | tree.Extend(name, tree.Spreadsheet()):
            return tree.Broken((name.name,), span=declaration.span)
    return declaration
