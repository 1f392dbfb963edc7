"""The protocol: keeps the editor's buffers, and answers its requests."""

import asyncio
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from rulewright import syntax
from rulewright.diagnostics import Problem, RulesError, Span, printable
from rulewright.lsp import completion, navigation
from rulewright.lsp.cursor import Cursor, cursor_at
from rulewright.lsp.outline import outline
from rulewright.lsp.symbols import KIND_NAMES, Symbol
from rulewright.lsp.texts import Text
from rulewright.lsp.workspace import Workspace
from rulewright.publish.rulebook.markdown import escaped
from rulewright.render.text.english import paragraphs
from rulewright.session import files
from rulewright.sheets.workbooks import SPREADSHEET_SUFFIXES, is_spreadsheet

_PAUSE = 0.15  # Seconds without typing before a file is checked.


class Server(LanguageServer):
    """The language server. Whole texts are sent at each change: files are small, and the two sides cannot drift."""

    def __init__(self) -> None:
        super().__init__("rulewright", version("rulewright"), types.TextDocumentSyncKind.Full)
        self.texts: dict[str, Text] = {}
        self.files = Workspace({})
        # The files that each buffer's problems depend on; None is any file.
        self._reads: dict[str, set[str] | None] = {}
        self._waiting: dict[str, None] = {}
        self._checking: asyncio.Task[None] | None = None

    def changed(self, uri: str, raw: str | None) -> None:
        """Takes a buffer's new text, or None when it is closed, and has it and all that read it checked again."""
        path = to_fs_path(uri)
        name = files.shown_path(Path(path)) if path else uri.replace("/", " ")
        if raw is None:
            self.texts.pop(uri, None)
        else:
            self.texts[uri] = Text(name, raw, self.workspace.position_codec)
        others = (each for each in self.texts if name in (self._reads.get(each) or (name,)))
        self.check([uri, *others])

    def check(self, uris: Iterable[str]) -> None:
        self.files = Workspace({text.name: text.source for text in self.texts.values()})
        self._waiting = dict.fromkeys([*uris, *self._waiting])
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_waiting())

    async def _check_waiting(self) -> None:
        """Checks the waiting files in a thread, so that hovers and completion need not wait."""
        settled = None
        while self._waiting:
            while settled is not self.files:
                settled = self.files
                await asyncio.sleep(_PAUSE)
            uri = next(iter(self._waiting))
            text, workspace, problems = self.texts.get(uri), Workspace(settled.buffers), []
            try:
                problems = await asyncio.to_thread(workspace.problems, text.name) if text else []
            except Exception as error:  # One file must not stop the others from being checked.
                self.window_log_message(
                    types.LogMessageParams(types.MessageType.Error, f"cannot check {uri}: {error!r}")
                )
            if settled is self.files:
                del self._waiting[uri]
                self._reads[uri] = None if workspace.is_stray else {*workspace.used, text.name if text else uri}
                found = [each for problem in problems if text and (each := self._diagnostic(text, problem))]
                number = self.workspace.get_text_document(uri).version if text else None
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, number))

    def _diagnostic(self, text: Text, problem: Problem) -> types.Diagnostic | None:
        """A problem as a diagnostic. One in another file shows at the line here that causes it, or at the top."""
        span, message = problem.span, problem.message
        related = [(label.span, label.text) for label in problem.related]
        if problem.file != text.name:
            if problem.severity != "error":
                return None
            causes = [each for each, _ in related if each.file == text.name]
            header = syntax.parse(text.source)[0].header
            span = causes[0] if causes else header.span if header else Span(text.source, 0, 0)
            message = f"{Path(problem.file).name}:{problem.line}: {message}"
            related = [(problem.span, problem.message), *(each for each in related if each[0] != span)]
        return types.Diagnostic(
            text.range(span.first_line),
            printable("\n".join(filter(None, (message, problem.hint, *problem.notes)))),
            types.DiagnosticSeverity.Error if problem.severity == "error" else types.DiagnosticSeverity.Warning,
            problem.code,
            source="rulewright",
            related_information=[
                types.DiagnosticRelatedInformation(place, printable(label))
                for each, label in related
                if (place := self.location(each))
            ],
        )

    def location(self, span: Span) -> types.Location | None:
        for uri, text in self.texts.items():
            if text.name == span.file:
                return types.Location(uri, text.range(span))
        path = Path(span.file)
        if not path.is_file():
            return None
        text = Text(span.file, span.source.text, self.workspace.position_codec)
        return types.Location(path.absolute().as_uri(), text.range(span))

    def rules_text(self, uri: str) -> Text | None:
        text = self.texts.get(uri)
        return None if text is None or is_spreadsheet(text.name) else text

    def cursor(self, uri: str, position: types.Position) -> Cursor | None:
        text = self.rules_text(uri)
        return cursor_at(text.source, text.offset(position)) if text else None


server = Server()


@server.feature(types.INITIALIZED)
def _started(params: types.InitializedParams) -> None:
    """Asks the editor to tell of files that other programs change, such as a spreadsheet."""
    abilities = server.client_capabilities.workspace
    if abilities and abilities.did_change_watched_files and abilities.did_change_watched_files.dynamic_registration:
        watchers = [types.FileSystemWatcher(f"**/*{suffix}") for suffix in (files.SUFFIX, *SPREADSHEET_SUFFIXES)]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watching]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    server.changed(params.text_document.uri, params.text_document.text)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _edited(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.changed(uri, server.workspace.get_text_document(uri).source)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.changed(params.text_document.uri, None)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: types.DidSaveTextDocumentParams | types.DidChangeWatchedFilesParams) -> None:
    server.check(server.texts)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    symbol = navigation.symbol_at(server.files.unit(cursor.word.file), cursor) if cursor else None
    if not cursor or not symbol:
        return None
    return types.Hover(_described(symbol), server.texts[params.text_document.uri].range(cursor.word))


def _described(symbol: Symbol) -> types.MarkupContent:
    abilities = server.client_capabilities.text_document
    formats = abilities.hover.content_format if abilities and abilities.hover else None
    signature, doc = printable(symbol.signature), paragraphs(symbol.doc)
    if types.MarkupKind.Markdown not in (formats or ()):
        return types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join([signature, *doc]))
    code = "```rules\n" + signature.replace("```", "'''") + "\n```"
    return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join([code, *map(escaped, doc)]))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> types.Location | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    span = navigation.definition_at(server.files, server.files.unit(cursor.word.file), cursor) if cursor else None
    return server.location(span) if span else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(params: types.ReferenceParams) -> list[types.Location]:
    cursor = server.cursor(params.text_document.uri, params.position)
    with_definition = params.context.include_declaration
    spans = navigation.uses_at(server.files.unit(cursor.word.file), cursor, with_definition) if cursor else []
    return list(filter(None, map(server.location, spans)))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))
def _completion(params: types.CompletionParams) -> types.CompletionList:
    cursor = server.cursor(params.text_document.uri, params.position)
    is_range = cursor and cursor.before.endswith("..") and params.context and params.context.trigger_character
    found = completion.completions(server.files, cursor) if cursor and not is_range else []
    items = [
        types.CompletionItem(
            each.name,
            kind=types.CompletionItemKind[KIND_NAMES[each.sort]],
            detail=printable(each.signature) or None,
            documentation="\n\n".join(paragraphs(each.doc)) or None,
            sort_text=f"{at:04}",
        )
        for at, each in enumerate(found)
    ]
    return types.CompletionList(len(items) == completion.MAX_SUGGESTIONS, items)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    text = server.rules_text(params.text_document.uri)
    return list(outline(text, syntax.parse(text.source)[0])) if text else []


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    """Formats a file, unless it has a syntax error, which is already on show."""
    text = server.rules_text(params.text_document.uri)
    try:
        tidy = syntax.format_source(text.source) if text else ""
    except RulesError:
        return []
    if text and text.raw.count("\r\n") * 2 > text.raw.count("\n"):
        tidy = tidy.replace("\n", "\r\n")
    return [types.TextEdit(text.everything, tidy)] if text and tidy != text.raw else []
