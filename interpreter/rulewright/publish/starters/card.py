"""A card's template to start from, with a line for each of its columns."""

from math import sqrt

from rulewright.graph.types import BOOL, CollectionType, IntType, TextType, required
from rulewright.render.look import guesses
from rulewright.render.look.components import components_of
from rulewright.render.text.english import title
from rulewright.render.text.templates import environment
from rulewright.session.game import Game

_TAKEN = {"and", "else", "false", "if", "in", "is", "loop", "none", "not", "or", "self", "true"}
"""The words that Jinja does not read as names."""
_LINES, _LETTERS_IN_A_LINE, _TYPE_SIZE = 10, 22, 4


def starter_template(game: Game, kind: str) -> str:
    components = components_of(game)
    columns = components.columns(components.kinds[kind])
    cost, facts, texts = None, list[tuple[str, str, str | None]](), list[str]()
    for column in columns:
        name, type = column.short_name, required(column.type)
        variable = f'columns["{name}"]' if name.lower() in _TAKEN else name
        if name in guesses.COST_COLUMNS and isinstance(type, IntType) and not cost:
            cost = variable
        elif isinstance(type, TextType):
            texts.append(variable)
        else:
            shown = f"{variable} | icons" if isinstance(type, CollectionType) else variable
            facts.append((variable, title(name), None if type == BOOL else shown))
    for_text = max(_LINES - len(facts), 4) * bool(texts)
    scale = min(1, _LINES / max(1, len(facts) + for_text))
    template = environment(__package__).get_template("card.html.jinja")
    return template.render(
        names=["name", *(column.short_name for column in columns)],
        cost=cost,
        facts=facts,
        texts=texts,
        type_size=round(_TYPE_SIZE * scale, 1),
        letters=round(for_text * _LETTERS_IN_A_LINE / sqrt(scale)),
    )
