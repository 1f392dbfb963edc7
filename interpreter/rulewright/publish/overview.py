"""The course of play at a glance, as a nested list."""

from collections.abc import Iterator

from rulewright.diagnostics import series
from rulewright.publish import steps
from rulewright.publish.skeleton import Branch, Choice, Item, Items, Jump, Loop, Stage
from rulewright.render.document import Line
from rulewright.render.english import capital, link, title, words

_JUMPS = {"break": "stop repeating", "continue": "go on to the next repeat", "return": "this phase is over"}
_MAX_DEPTH = 3


def overview(main: Stage) -> list[Line]:
    return _Overview().lines(tuple(item for part in main.parts for item in part), 1)


class _Overview:
    """Writes the list, down to the actions or a few levels of phases; the entries below tell the rest."""

    def __init__(self) -> None:
        self.opened: set[Stage] = set()

    def lines(self, items: Items, depth: int) -> list[Line]:
        return [line for item in items for line in self.item(item, depth)]

    def under(self, caption: str, items: Items, depth: int) -> Iterator[Line]:
        match self.lines(items, depth):
            case [Line(text, ())] if ": " not in text or isinstance(items[0], Stage):
                yield Line(f"{caption}: {text if text.startswith(chr(1)) else text[0].lower() + text[1:]}")
            case [_, *_] as lines:
                yield Line(f"{caption}:", lines)

    def item(self, item: Item, depth: int) -> Iterator[Line]:
        match item:
            case Stage(name, is_phase, parts):
                label = link(title(name), f"{'phase' if is_phase else 'term'}:{name}")
                items = tuple(each for part in parts for each in part)
                is_plain = len(items) == 1 and isinstance(items[0], Choice) and len(items[0].choices) == 1
                if item in self.opened or depth >= _MAX_DEPTH + (len(items) == 1) or is_plain or not items:
                    yield Line(label)
                else:
                    self.opened.add(item)
                    yield from self.under(label, items, depth + 1)
            case Choice(phase, choices):
                names = (link(words(each.name.name), steps.action_key(phase, each)) for each, _ in choices)
                yield Line(series(names, "or"))
            case Loop(caption, _, body):
                yield from self.under(capital(caption), body, depth)
            case Branch(arms, otherwise):
                for at, (condition, items) in enumerate(arms):
                    caption = capital(f"{'otherwise, ' * bool(at)}if {condition}")
                    yield from self.under(caption, items, depth) if items else [Line(f"{caption}: carry on")]
                yield from self.under("Otherwise", otherwise, depth)
            case Jump(word, outcome):
                yield Line(capital(outcome or _JUMPS[word]))
