"""What editors are told in a `show` line."""

import pytest

from rulewright.diagnostics import Source
from rulewright.lsp.completion import completions
from rulewright.lsp.cursor import cursor_at
from rulewright.lsp.workspace import Workspace

GAME = 'game "G" for 2 players\nstate pot: count\neach Player has purse: count\nphase main: end\n'


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("show ", "pot"),
        ("show Player.", "purse"),
        ("show pot ", "nowhere"),
        ("show pot as ", "dice"),
        ("show pot in the ", "north"),
        ("show pot as ", "tracks"),
        ("show pot ", "turned"),
        ("show pot turned ", "by"),
        ("show pot turned by ", "purse"),
        ("show pot edged ", "by"),
    ],
)
def test_each_part_is_completed(line, word):
    source = Source("game.rules", GAME + line)
    found = completions(Workspace({source.name: source}), cursor_at(source, len(source.text)))
    assert word in [symbol.name for symbol in found]


def test_a_name_leads_to_its_declaration():
    source = Source("game.rules", GAME + "show purse nowhere\n")
    references = Workspace({source.name: source}).unit(source.name).analysis.references
    (found,) = (each for each in references if each.span.start == source.text.rindex("purse"))
    assert found.definition.start == source.text.index("purse")
