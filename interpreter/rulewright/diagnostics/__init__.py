"""Places in source text, problems as data, and the error classes."""

from rulewright.diagnostics.errors import (
    Error,
    IllegalMove,
    LookaheadError,
    PlayError,
    RulesError,
    SaveError,
    SettingsError,
    wrong_call,
)
from rulewright.diagnostics.problems import (
    Label,
    Problem,
    counted,
    did_you_mean,
    display_width,
    player_counts,
    printable,
    series,
)
from rulewright.diagnostics.shell import command_line
from rulewright.diagnostics.spans import Source, Span

__all__ = [
    "Error",
    "IllegalMove",
    "Label",
    "LookaheadError",
    "PlayError",
    "Problem",
    "RulesError",
    "SaveError",
    "SettingsError",
    "Source",
    "Span",
    "command_line",
    "counted",
    "did_you_mean",
    "display_width",
    "player_counts",
    "printable",
    "series",
    "wrong_call",
]
