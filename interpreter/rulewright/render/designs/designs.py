"""The faces that a game's templates draw.

All are drawn at once, from constants alone. So neither a face nor a mistake can tell what is in a hand.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from rulewright.analysis import Unreadable
from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.graph.types import Kind, kind_of
from rulewright.render.designs.mistakes import Mistake
from rulewright.render.designs.model import Design
from rulewright.render.drawing.markup import Attributes, Content, Element, element
from rulewright.render.look import guesses
from rulewright.render.look.components import Components
from rulewright.render.look.pictures import find_file, game_folders
from rulewright.render.model import Face, Fact
from rulewright.session import files

_SUFFIXES = (".html", ".htm", ".jinja", ".j2")
_CARD, _TILE = (63, 88), (63, 63)
"""The millimetres on which a template is laid out, unless it gives a size."""
_Members = list[tuple[Kind, int]]


class Designs:
    """One game's designs, as its files were at the last `refresh`, which gave them a new `version`.

    A template with one of the `problems` draws nothing, and its cards have the usual face. `files` are the pictures and
    fonts in use, `left_out` those that cards name in vain, and `watched` has each file that would change a design.
    `sources` are the templates and stylesheets that were read.
    """

    def __init__(self, components: Components, faces: Callable[[Kind], Sequence[Face]]) -> None:
        self._components, self._faces = components, faces
        self._is_tile = cache(self._is_laid)
        self._draw_all()

    def refresh(self) -> bool:
        """Draws the faces again if a template has changed, and says whether one has."""
        if is_stale := any(files.stamp(path) != stamp for path, stamp in self.watched.items()):
            self._draw_all()
        return is_stale

    @property
    def version(self) -> str:
        return str(hash(tuple(self.watched.items())))

    def require_sound(self) -> None:
        if self.problems:
            raise RulesError(self.problems)

    def of(self, face: Face) -> Design | None:
        """A piece has its card's design, unless it has one of its own."""
        if not self._drawn or not face.members or not (kind := self._components.kinds.get(face.kind)):
            return None
        if (own := self._drawn.get((face.kind, face.members[0]))) or not kind.cards:
            return own
        return self.of(self._faces(kind.cards.kind)[kind.cards.members[kind.indexes[face.members[0]] - 1] - 1])

    def draws_tile(self, face: Face) -> bool:
        return self.of(face) is not None and self._is_tile(self._components.kinds[face.kind])

    def framed(
        self,
        face: Face,
        form: str,
        attributes: Attributes,
        facts: Iterable[Fact],
        draw_fact: Callable[[Fact], Element],
        more: Content,
    ) -> Element | None:
        """A face with its design, if it has one. Those of the `facts` that are not printed on it stand below."""
        if not (design := self.of(face)):
            return None
        kind = self._components.kinds[face.kind]
        printed, is_tile = self._faces(kind)[kind.indexes[face.members[0]] - 1], self._is_tile(kind)
        state = [element("div", {}, element("dt", {}, face.title))] * (face.title != printed.title)
        state += [draw_fact(fact) for fact in facts if fact not in printed.facts]
        across, down = design.size or (_TILE if is_tile else _CARD)
        keeps_size = bool(design.size or (form == "tile" and not is_tile and self._components.is_card(kind)))
        return element(
            f"div.face.own.{form}",
            attributes,
            element("h4", {}, element("span", {}, face.title)),
            element("div.sheet" + ".sized" * keeps_size, {"--across": across, "--down": down}, design),
            element("dl.state", {}, state) if state else None,
            more,
        )

    def _is_laid(self, kind: Kind) -> bool:
        """Whether members lie on a board's cells, and are not called cards."""
        components = self._components
        keys = (kind_of(axis) for field in components.holders(kind) for axis in field.axes)
        is_called_card = kind.cards or components.display[kind.name].figure == "cards" or guesses.is_card(kind)
        return not is_called_card and any(key and key.layout for key in keys)

    def _draw_all(self) -> None:
        self.problems, self.files, self.left_out = list[Problem](), set[str](), list[str]()
        self.watched: dict[Path, object] = {}
        self.sources: list[Source] = []
        self._drawn: dict[tuple[str, str], Design] = {}
        for (name, span), members in self._templates().items():
            try:
                self._drawn |= self._draw(name, span, members)
            except Unreadable as error:
                self.problems.append(Problem("bad-template", error.message, span, error.hint))
            except RulesError as error:
                # A variant may change the cards so that a bundled template no longer fits, and cannot mend that.
                is_bundled = all(files.is_bundled(each.span.source) for each in error.problems)
                game = self._components.game
                is_varied = game.recipe.settings or len(game.rules.layers) > 1
                self.problems += [] if is_bundled and is_varied else error.problems

    def _templates(self) -> dict[tuple[str, Span], _Members]:
        found: dict[tuple[str, Span], _Members] = {}
        display = self._components.display
        for kind in self._components.graph.kinds if any(each.template for each in display.looks.values()) else ():
            for at, member in enumerate(kind.members):
                if template := display[f"{kind.name}.{member}"].template or display[kind.name].template:
                    found.setdefault(template, []).append((kind, at))
        return found

    def _draw(self, name: str, span: Span, members: _Members) -> dict[tuple[str, str], Design]:
        # Most games have no template, and these are slow to import.
        from rulewright.render.designs.filling import Filler
        from rulewright.render.designs.values import Values

        components, game = self._components, self._components.game
        if not (path := find_file(game, name, _SUFFIXES, Path(span.file).parent)):
            self._watch_for([name])
            hint = None if name.lower().endswith(_SUFFIXES) else "a template's name ends in .html"
            raise Unreadable(f'there is no template "{name}" in or under the game\'s folder', hint)
        values, drawn, face, filler = Values(components, self._faces), dict[Face, Design](), None, None
        try:
            filler = Filler(components, name, path, self._read)
            for kind, at in members:
                if (face := self._faces(kind)[at]) not in drawn:
                    drawn[face] = filler.draw(values.of(kind, at))
        except Mistake as mistake:
            self._watch_for(filler.wanted if filler else [])
            notes = [f"  when it was filled for {face.title}"] if face else []
            raise RulesError([mistake.problem(*notes)]) from None
        self.files |= filler.files
        self.left_out += filler.left_out
        return {(face.kind, face.members[0]): design for face, design in drawn.items()}

    def _watch_for(self, names: list[str]) -> None:
        for path in (folder / name for folder in game_folders(self._components.game) for name in names):
            self.watched |= {path: files.stamp(path)} if str(path).isprintable() else {}

    def _read(self, path: Path) -> Source:
        self.watched[path] = files.stamp(path)
        self.sources.append(source := files.read_file(path))
        return source
