"""From syntax trees to the graph: variants, names, types, constants and lowering."""

from rulewright.analysis.fields import SETTING
from rulewright.analysis.index import Gap, Reference
from rulewright.analysis.layers import Layer, Read, Role, Rules, Unreadable, read_rules
from rulewright.analysis.outline import Outline
from rulewright.analysis.result import Analysis, analyse
from rulewright.analysis.scope import Query, Scope

__all__ = [
    "SETTING",
    "Analysis",
    "Gap",
    "Layer",
    "Outline",
    "Query",
    "Read",
    "Reference",
    "Role",
    "Rules",
    "Scope",
    "Unreadable",
    "analyse",
    "read_rules",
]
