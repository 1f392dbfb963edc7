"""Semantic analysis, from syntax trees to the graph: variants, names, types, constants and lowering.

Other packages import only the names below. Inside, each module imports only from the rows under its own:

    driver, scope                       the entry points
    fields, routines, dispatch          declarations
    statements, actions                 statements to nodes
    expressions, names, calls, ...      typing of expressions
    kinds, tables, columns, boards ...  kinds and types
    context, program                    name resolution on demand, through the `Passes` that the driver injects
    loader, variants, outline           files to the declarations in force
"""

from rulewright.analysis.builtins import BUILTINS, is_chance
from rulewright.analysis.conversions import widest
from rulewright.analysis.driver import Analysis, analyse
from rulewright.analysis.fields import SETTING
from rulewright.analysis.index import Reference, SpanIndex
from rulewright.analysis.loader import Layer, Read, Role, Rules, Unreadable, read_rules
from rulewright.analysis.outline import Ability, Body, Definition, Outline
from rulewright.analysis.scope import Query, Scope

__all__ = [
    "BUILTINS",
    "SETTING",
    "Ability",
    "Analysis",
    "Body",
    "Definition",
    "Layer",
    "Outline",
    "Query",
    "Read",
    "Reference",
    "Role",
    "Rules",
    "Scope",
    "SpanIndex",
    "Unreadable",
    "analyse",
    "is_chance",
    "read_rules",
    "widest",
]
