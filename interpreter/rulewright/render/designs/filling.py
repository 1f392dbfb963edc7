"""Draws members with one template, and finds the files that it names."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from rulewright.analysis import Unreadable
from rulewright.diagnostics import Source, printable
from rulewright.render.designs.documents import Document
from rulewright.render.designs.mistakes import FETCHES_NOTHING, Mistake
from rulewright.render.designs.model import Design
from rulewright.render.designs.sandbox import Template
from rulewright.render.designs.stylesheets import Stylesheet
from rulewright.render.designs.values import FILTERS
from rulewright.render.drawing.icons import with_icons
from rulewright.render.look.components import Components
from rulewright.render.look.pictures import FILE_TYPES, find_file


class Filler:
    """A template, known to the game as `name`. Making one and drawing raise `Mistake`.

    `files` are the pictures and fonts that its faces use. A file that the template itself names must be there, or it
    is `wanted`. One whose name comes from a card is `left_out`, as art is often still to be drawn.
    """

    def __init__(self, components: Components, name: str, path: Path, read: Callable[[Path], Source]) -> None:
        self.files, self.wanted, self.left_out = set[str](), list[str](), dict[str, None]()
        self._components, self._read, self._source = components, read, read(path)
        self._folders = {self._source.name: (posixpath.dirname(name.replace("\\", "/")), path.parent)}
        self._template = Template(self._source, FILTERS)
        self._sheets: dict[tuple[str, ...], Stylesheet] = {}

    def draw(self, values: Mapping[str, object]) -> Design:
        try:
            document = Document(self._template.fill(values))
            if (key := tuple(text for text, _ in document.styles)) not in self._sheets:
                self._sheets[key] = Stylesheet(document.styles, self._source, self._locate, self._stylesheet)
            sheet, icons = self._sheets[key], partial(with_icons, self._components)
            card, own = document.draw(sheet, partial(self._locate, self._source), icons)
        except Mistake as mistake:
            line = mistake.line if mistake.source else self._template.line_of(values, mistake.line)
            raise mistake.within(self._source, line) from None
        except RecursionError:
            raise Mistake("the CSS of this template is nested too deeply", 1, None, self._source) from None
        design = Design(".".join(["div.design", *(rule.name for rule in sheet.rules)]), {}, (card,))
        design.rules, design.size = (*sheet.rules, *own), sheet.size
        return design

    def _names(self, beside: Source, address: str) -> Iterator[str]:
        """What an address may mean: a file beside the one that it is in, or else one in the game's folder."""
        for written in (address, unquote(address.partition("#")[0].partition("?")[0])):
            for folder in (self._folders[beside.name][0], ""):
                yield posixpath.normpath(posixpath.join(folder, written.replace("\\", "/")))

    def _locate(self, beside: Source, address: str, line: int) -> str | None:
        for name in self._names(beside, address) if address else ():
            if name in self.files or find_file(self._components.game, name, FILE_TYPES):
                self.files.add(name)
                return name
        if address and address in beside.text:
            raise self._missing("picture or font", beside, address, line)
        self.left_out.update({printable(address): None} if address else {})
        return None

    def _stylesheet(self, beside: Source, address: str, line: int) -> Source:
        for name in self._names(beside, address):
            if path := find_file(self._components.game, name, [".css"], self._folders[beside.name][1]):
                try:
                    source = self._read(path)
                except Unreadable as error:
                    raise Mistake(error.message, line) from None
                self._folders[source.name] = posixpath.dirname(name), path.parent
                return source
        raise self._missing("stylesheet", beside, address, line)

    def _missing(self, what: str, beside: Source, address: str, line: int) -> Mistake:
        hint = FETCHES_NOTHING if "//" in address else None
        self.wanted += self._names(beside, address)
        return Mistake(f'there is no {what} "{address[:100]}" in or under the game\'s folder', line, hint)
