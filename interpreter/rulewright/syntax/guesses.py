"""What a line with a mistake was probably meant to be."""

import re

from rulewright.syntax.layout import Line
from rulewright.syntax.tokens import is_name

_WORD = re.compile(r"\w+")


def declared_names(line: Line) -> tuple[str, ...]:
    """The names that the line may declare, the likeliest first."""
    first, second, *_ = line.words
    if line.lists_members:
        words = [
            word for part in line.with_descendants() for token in part.tokens for word in _WORD.findall(token.text)
        ]
        words = words[words.index(first) + 1 :]
    elif first == "each":
        after_has = [token.text for token in line.tokens[line.tokens[0].text == "replace" :][2:4]]
        words = [word for word in after_has if word != "has"] + [child.tokens[0].text for child in line.children]
    elif first in ("let", "action", "var", "const", "int"):
        words = [second]
    elif line.indent or first in ("game", "variant", "tests", "scenario", "before", "after", "set", "remove", "always"):
        words = []
    else:
        words = [second] if is_name(second) else [first]
    return tuple(dict.fromkeys(filter(is_name, words)))
