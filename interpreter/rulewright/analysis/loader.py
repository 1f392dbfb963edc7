"""A game's files, read and put in order: the game itself, then each variant on top of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Literal

from attrs import evolve, field, frozen

from rulewright import syntax
from rulewright.analysis.ability_columns import lift_versions
from rulewright.analysis.errors import CompileError, Report, error, too_large
from rulewright.analysis.mentions import Mentions, mentions_in
from rulewright.diagnostics import Label, Problem, RulesError, SettingsError, Source, Span
from rulewright.sheets.sheet import select_sheet
from rulewright.sheets.tables import read_table
from rulewright.syntax import tree
from rulewright.syntax.limits import LimitExceeded

Role = Literal["base", "include", "table"]

Read = Callable[[str, Role, Source], Source]
"""Gives the file that another names, always under one name. It raises `Unreadable`, or `RulesError`."""

MAX_FILES = 100
MAX_WORDS = 1_000_000
MAX_PLAYERS = 100

_WORD = re.compile(r"\w{1,40}|\S")


class Unreadable(Exception):
    """A file that cannot be found or opened."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


@frozen(eq=False)
class Layer:
    """A file with a header, with what it includes spliced in and its spreadsheets made tables."""

    header: tree.Header
    declarations: tuple[tree.Declaration, ...]
    sources: tuple[Source, ...]

    @property
    def sheets(self) -> Iterator[tuple[tree.Kind | tree.Extend, tree.Table]]:
        """The declarations that read a spreadsheet, with their tables."""
        for each in self.declarations:
            match each:
                case tree.Kind(_, tree.Table() as table) | tree.Extend(_, tree.Table() as table) if table.origin:
                    yield each, table


@frozen(eq=False)
class Rules:
    """All of a game's text, for any player count. With no layers, `problems` says why there is nothing to analyse.

    If there is a spreadsheet, `mentions` says what the rules do with their fields. Rules from a save are
    `is_saved`, and are not refused for a line that is only pointless.
    """

    layers: tuple[Layer, ...]
    problems: tuple[Problem, ...]
    mentions: Mentions = field()
    is_saved: bool = False

    @mentions.default
    def _find_mentions(self) -> Mentions:
        return mentions_in(self.declarations if any(any(each.sheets) for each in self.layers) else ())

    @property
    def player_range(self) -> tuple[int, int]:
        return next(layer.header.players for layer in reversed(self.layers) if layer.header.players)

    @property
    def declarations(self) -> Iterator[tree.Declaration]:
        """The declarations of every layer, the base's first."""
        return (each for layer in self.layers for each in layer.declarations)

    @property
    def scenarios(self) -> list[tree.Scenario]:
        """The scenarios of the last file, as none are inherited."""
        return [each for each in self.layers[-1].declarations if isinstance(each, tree.Scenario)]


def read_rules(source: Source, read: Read, variants: Sequence[Source] = ()) -> Rules:
    reader = _Loader(read)
    layers: list[Layer] = []
    with reader.report.recovering():
        chains = [reader.chain(each, ()) for each in (source, *variants)]
        for chain in chains[1:]:
            _check_fits(chain, chains[0][0])
        layers = list(dict.fromkeys(chains[0] + [layer for chain in chains[1:] for layer in chain[1:]]))
    lifted = lift_versions([layer.declarations for layer in layers], reader.report)
    layers = [evolve(layer, declarations=declarations) for layer, declarations in zip(layers, lifted, strict=True)]
    return Rules(tuple(layers), tuple(reader.report.problems))


def _check_fits(chain: list[Layer], game: Layer) -> None:
    header, base = chain[-1].header, chain[0]
    same_file = PurePath(base.sources[0].name).stem == PurePath(game.sources[0].name).stem
    if header.role != "variant":
        message = f"{header.span.file} is not a variant, so it cannot be added to a game"
    elif not same_file and base.header.title != game.header.title:
        message = f'"{header.title}" is a variant of {base.header.title}, not of {game.header.title}'
    else:
        return
    raise SettingsError([Problem("bad-setting", message, header.span)])


class _Loader:
    def __init__(self, read: Read) -> None:
        self.read = read
        self.report = Report()
        self.chains: dict[str, list[Layer]] = {}
        self.files_read = 0
        self.words_read = 0

    def fetch(self, reference: str, role: Role, span: Span) -> Source:
        self.files_read += 1
        if self.words_read > MAX_WORDS:
            raise CompileError
        if self.files_read > MAX_FILES:
            raise too_large("the game is made of too many files", MAX_FILES, span)
        try:
            source = self.read(reference, role, span.source)
        except Unreadable as failure:
            raise error("unreadable-file", failure.message, span, failure.hint) from None
        except RulesError as failure:
            raise CompileError(*failure.problems) from None
        return source if role == "table" else self.counted(source, span)

    def counted(self, source: Source, span: Span) -> Source:
        self.words_read += sum(1 for _ in _WORD.finditer(source.text))
        if self.words_read > MAX_WORDS:
            raise too_large("the files that this game names have too many words and signs", MAX_WORDS, span)
        return source

    def parse(self, source: Source) -> tree.File:
        file, problems = syntax.parse(source)
        self.report.add(*problems)
        return file

    def chain(self, source: Source, above: tuple[str, ...]) -> list[Layer]:
        """The layers from the game up to this file."""
        if source.name in self.chains:
            return self.chains[source.name]
        file = self.parse(source)
        header = file.header
        if header is None:
            if file.declarations and isinstance(file.declarations[0], tree.Broken):
                raise CompileError
            hint = 'start it with a line like: game "Title" for 2..4 players'
            raise error("bad-header", "this file has no header, so it is not a game", Span(source, 0, 0), hint)
        _check_header(header)
        below = [] if header.base is None else self.bases(header, header.base, (*above, source.name))
        sources = [source]
        declarations = tuple(self.spliced(file, sources, (source.name,)))
        if any(map(_spreadsheet_of, declarations)):
            # A variant has no say in how its base's sheets are read.
            mentions = mentions_in([*(each for layer in below for each in layer.declarations), *declarations])
            declarations = tuple(self.with_table(each, mentions, sources) for each in declarations)
        if header.role == "tests":
            for each in declarations:
                if not isinstance(each, tree.Scenario | tree.Broken):
                    hint = "make this file a variant, or move this into the game"
                    self.report.fail(error("misplaced", "a file of tests holds only scenarios", each.span, hint))
        self.chains[source.name] = [*below, Layer(header, declarations, tuple(sources))]
        return self.chains[source.name]

    def bases(self, header: tree.Header, reference: str, above: tuple[str, ...]) -> list[Layer]:
        base = self.fetch(reference, "base", header.span)
        if base.name in above:
            raise _circle("is a variant of", above, base, header.span)
        chain = self.chain(base, above)
        if chain[-1].header.role == "tests":
            related = Label(chain[-1].header.span, "this file only has scenarios")
            raise error("bad-header", f'"{reference}" is not a game or a variant', header.span, None, related)
        return chain

    def spliced(self, file: tree.File, sources: list[Source], within: tuple[str, ...]) -> Iterator[tree.Declaration]:
        for declaration in file.declarations:
            try:
                if isinstance(declaration, tree.Include):
                    yield from self.included(declaration, sources, within)
                else:
                    yield declaration
            except CompileError as failure:
                yield self.broken(declaration, failure.problems)

    def broken(self, declaration: tree.Declaration, problems: Sequence[Problem]) -> tree.Broken:
        self.report.add(*problems)
        # Nobody knows what the missing file declares, so no name can be called unknown.
        names = ("*", declaration.name.name) if isinstance(declaration, tree.Kind) else ("*",)
        return tree.Broken(names, span=declaration.span)

    def included(
        self, include: tree.Include, sources: list[Source], within: tuple[str, ...]
    ) -> Iterator[tree.Declaration]:
        source = self.fetch(include.path, "include", include.span)
        if source.name in within:
            raise _circle("includes", within, source, include.span)
        if any(source.name == known.name for known in sources):
            return
        sources.append(source)
        file = self.parse(source)
        if file.header:
            message = "only a file with no header can be included"
            raise error("bad-header", message, include.span, None, Label(file.header.span, "this one has a header"))
        yield from self.spliced(file, sources, (*within, source.name))

    def with_table(self, declaration: tree.Declaration, mentions: Mentions, sources: list[Source]) -> tree.Declaration:
        """A declaration, with its spreadsheet read."""
        if not (file := _spreadsheet_of(declaration)):
            return declaration
        assert isinstance(declaration, tree.Kind | tree.Extend)
        kind, span = declaration.name.name, file.span.first_line
        try:
            title, source = select_sheet(self.fetch(file.path, "table", span), file, kind)
            sources.append(self.counted(source, span))
            table = read_table(source, evolve(file, sheet=title), kind, mentions.read, mentions.set_rows)
        except (CompileError, RulesError) as failure:
            return self.broken(declaration, failure.problems)
        except LimitExceeded as stop:
            return self.broken(declaration, [stop.problem])
        return evolve(declaration, content=table)


def _spreadsheet_of(declaration: tree.Declaration) -> tree.Spreadsheet | None:
    content = declaration.content if isinstance(declaration, tree.Kind | tree.Extend) else None
    return content if isinstance(content, tree.Spreadsheet) else None


def _check_header(header: tree.Header) -> None:
    if header.players is None:
        return
    fewest, most = header.players
    if not 1 <= fewest <= most:
        raise error("bad-header", f"no game can be played by {fewest}..{most} players", header.span)
    if most > MAX_PLAYERS:
        raise too_large(f"{most} players are too many", MAX_PLAYERS, header.span)


def _circle(verb: str, names: tuple[str, ...], again: Source, span: Span) -> CompileError:
    circle = [*names[names.index(again.name) :], again.name]
    return error("circular", f"{circle[0]} {verb} " + f", which {verb} ".join(circle[1:]), span)
