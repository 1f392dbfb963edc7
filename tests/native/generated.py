"""The generated code for one routine of a game, and what can be seen in it."""

import re

from rulewright.native.codes import Codebook
from rulewright.native.ir.module import UNLIKELY
from rulewright.native.layout import Layout
from rulewright.native.lower.program import Program
from rulewright.native.lower.routines import RoutineWriter, write_rule


def functions_for(graph, name, has_bmi2=False):
    """The functions for a routine that calls nothing but rules: those of its rules and move listings, then its own."""
    program = Program(Layout(Codebook(graph)), has_bmi2, write_rule)
    (routine,) = (routine for routine in graph.routines if routine.name == name)
    RoutineWriter(program, routine).write()
    return program.module.definitions


def loops(function):
    """How many labels have a jump back to them."""
    return len(re.findall(r"^(L\d+):$(?=.*label %\1\b)", function, re.M | re.S))


def checks(function):
    """How many branches lead to an error, to giving up, or to something else that is rare."""
    return function.count(UNLIKELY)
