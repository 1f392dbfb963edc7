"""All that is needed to make a game again, in another process or after its files have gone."""

from collections.abc import Mapping, Sequence

from attrs import evolve, field, frozen

from rulewright import syntax
from rulewright.analysis import SETTING, Role, Rules, Unreadable, read_rules
from rulewright.diagnostics import RulesError, SettingsError, Source, wrong_call
from rulewright.session import files
from rulewright.sheets.workbooks import is_workbook, rewritten
from rulewright.syntax import tree


@frozen
class Recipe:
    """A game's files as text, with its settings.

    `game` and `variants` are names in `texts`. A link is a file's name, what it wrote, and the name that led to.
    `settings` are options and table cells, with their values as a rules file would write them.
    A workbook's text has only the sheets that are read.
    """

    game: str
    variants: tuple[str, ...]
    texts: Mapping[str, str]
    links: tuple[tuple[str, str, str], ...]
    players: int | None = None
    settings: tuple[tuple[str, str], ...] = ()
    is_saved: bool = field(default=False, eq=False)

    def rules(self) -> Rules:
        targets = {(name, reference): target for name, reference, target in self.links}

        def read(reference: str, role: Role, beside: Source) -> Source:
            if targets.get((beside.name, reference)) not in self.texts:
                raise Unreadable(f'"{reference}" is missing')
            return self._source(targets[beside.name, reference])

        rules = read_rules(self._source(self.game), read, [self._source(name) for name in self.variants])
        return evolve(rules, is_saved=self.is_saved)

    def _source(self, name: str) -> Source:
        return Source(name, self.texts[name])


def read_recipe(game: files.Location, variants: Sequence[files.Location] = ()) -> tuple[Recipe, Rules]:
    source, *added = map(files.open_game, (game, *variants))
    texts = {each.name: each.text for each in (source, *added)}
    links: dict[tuple[str, str, str], None] = {}

    def read(reference: str, role: Role, beside: Source) -> Source:
        found = files.read(reference, role, beside)
        texts[found.name] = found.text
        links[beside.name, reference, found.name] = None
        return found

    rules = read_rules(source, read, added)
    if not rules.problems:  # A save is passed round, and the designer's other sheets may be private.
        used = {each for layer in rules.layers for each in layer.sources}
        for name in filter(is_workbook, texts):
            texts[name] = rewritten(Source(name, texts[name]), lambda sheet: sheet.text if sheet in used else "")
    return Recipe(source.name, tuple(each.name for each in added), texts, tuple(links)), rules


def written(value: object) -> str:
    """A Python value as a rules file would write it. A string is taken to be written so already."""
    match value:
        case None | bool():
            return str(value).lower()
        case int() | str():
            return str(value)
        case Mapping():
            return "{" + ", ".join(f"{written(item)}: {written(copies)}" for item, copies in value.items()) + "}"
        case set() | frozenset():
            return "{" + ", ".join(sorted(map(written, value))) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(written, value)) + "]"
    if hasattr(value, "__index__"):
        return str(value.__index__())
    raise wrong_call(f"{value!r} cannot be a setting", "give a whole number, a bool, a name, or a collection of them")


def parse_setting(name: str, value: str) -> tree.Set:
    source = syntax.normalise(f"{name} = {value}", SETTING)
    try:
        statements = syntax.parse_statements(source)
    except RulesError as error:
        hint = "a text goes in double quotes"
        raise SettingsError(evolve(each, hint=each.hint or hint) for each in error.problems) from None
    match statements:
        case [tree.Assign(target, "=", expression)]:
            return tree.Set(target, expression, span=source.whole)
    raise wrong_call(f"`{source.whole.brief}` is not a setting", "write name=value")
