"""Flattening: a second program for a small game's random games in bulk, in which every call is inlined.

Such games record, review and watch nothing. Here the control registers are local variables, so LLVM can see that, and
drops each test of those flags. It also folds fuel into constants, and keeps effort, the allowances and the generator
out of memory. The program is made from the first one's text, so it has the same states, games and effort.
"""

from __future__ import annotations

import re
from copy import copy

from attrs import evolve

from rulewright.native.control import Control
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import CONTROL, FunctionBuilder
from rulewright.native.ir.module import Function, Module

_MAX_LINES = 1600  # In a longer program, steps do so much that it gains nothing.
_OFF = (Control.RECORDING, Control.REVIEWING, Control.WATCHING, Control.TRYING, Control.GIVEN)
_FUNCTION = re.compile(r"i1 @(\w+)\(([^)]*)\)")
_HEAD = re.compile(r"define (?:internal )?(.*) nounwind .*\n" + re.escape(CONTROL))


def flattened(module: Module, export: Function) -> str:
    """The text of a program that has only one export of a module; empty if that is too long to flatten."""
    texts = {found[1]: text for text in module.definitions if (found := _FUNCTION.search(text))}
    lengths: dict[str, int] = {}

    def length(name: str) -> int:
        if name not in lengths:
            lengths[name] = _MAX_LINES  # So it stays too long if it calls itself.
            callees = [callee for callee, _ in _FUNCTION.findall(texts[name])[1:]]
            lengths[name] = texts[name].count("\n") + sum(map(length, callees))
        return lengths[name]

    if length(export.name) >= _MAX_LINES:
        return ""
    flat = copy(module)
    inlined = (_HEAD.sub(r"define internal \1 nounwind alwaysinline {", texts[name]) for name in lengths)
    flat.definitions = [_FUNCTION.sub(r"i1 @flat_\1(\2, ptr %control)", text) for text in inlined]
    code = FunctionBuilder(flat)
    _call_with_own_registers(code, evolve(export, name=f"flat_{export.name}", cost=0))
    code.finish(export=export.name)
    return str(flat)


def _call_with_own_registers(code: FunctionBuilder, function: Function) -> None:
    own, stopped = code.scratch(NUMBER.size * len(Control)), code.label()
    for register in Control:
        own.at(register.offset).set_number(0 if register in _OFF else code.control(register).number())

    def hand_back() -> None:
        for register in Control:
            code.control(register).set_number(own.at(register.offset).number())

    code.call(function, own, stopped=stopped)
    hand_back()
    code.leave()
    code.place(stopped)
    hand_back()
    code.jump(code.stopped)
