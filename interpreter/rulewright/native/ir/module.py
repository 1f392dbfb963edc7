"""A module of LLVM's language, as text: building llvmlite's own objects takes several times as long."""

from __future__ import annotations

import re

from attrs import frozen

from rulewright.native.control import Control
from rulewright.native.formats import round_up

_ESCAPES = [f"\\{byte:02X}" for byte in range(256)]
_MAX_STACK = 1 << 18
_COUNTING = re.compile(r"\n(?:store i64 )?%count\d.*")
UNLIKELY = "!prof !1"


@frozen
class Function:
    """A function that has been written. It takes the state, the workspace and its own pointers.

    It gives true if play has stopped, which it never does unless it `stops`. `cost` estimates the instructions that it
    may run without using fuel, and `can_fail` is whether the rules may fail in it.
    """

    name: str
    stops: bool
    can_fail: bool
    cost: int


class BumpAllocator:
    """Hands out offsets in a block of memory."""

    def __init__(self, size: int = 0) -> None:
        self.size = size

    def reserve(self, size: int, most_aligned: int = 32) -> int:
        offset = round_up(self.size, min(size & -size, most_aligned) or 1)
        self.size = offset + size
        return offset


class Module:
    """The functions, declarations and constants of a program. Its `str` is the text for LLVM."""

    def __init__(self, workspace: BumpAllocator, has_bmi2: bool) -> None:
        self.workspace = workspace
        self.has_bmi2 = has_bmi2
        self.is_heavy = False
        """Whether some loop has many long passes, so that a count of passes would not tell the work."""
        self.stack_left = _MAX_STACK
        self.definitions: list[str] = []
        self.declarations: dict[str, str] = {}
        self.helpers: dict[str, Function] = {}
        self._constants: dict[bytes, str] = {}
        self._regions: dict[str, int] = {}
        self._names = 0

    def fresh(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def constant(self, data: bytes) -> str:
        return self._constants.setdefault(data, f"@table{len(self._constants)}")

    def alias_tag(self, region: str) -> str:
        """Tells LLVM that accesses to different regions never overlap."""
        return f"!tbaa !{self._regions.setdefault(region, 2 + 2 * len(self._regions))}"

    def counting(self, instructions: int) -> str:
        """The lines that add to `Control.INSTRUCTIONS`."""
        name, tag = self.fresh("%count"), self.alias_tag(Control.INSTRUCTIONS.name)
        return (
            f"{name} = getelementptr i8, ptr %control, i64 {Control.INSTRUCTIONS.offset}\n"
            f"{name}.old = load i64, ptr {name}, {tag}\n"
            f"{name}.new = add i64 {name}.old, {instructions}\n"
            f"store i64 {name}.new, ptr {name}, {tag}"
        )

    def drop_counting(self) -> None:
        """Takes those lines out again, as they slow a light game by up to a tenth."""
        self.definitions = [_COUNTING.sub("", text) for text in self.definitions]

    def __str__(self) -> str:
        lines = [*self.declarations.values(), *self.definitions]
        for data, name in self._constants.items():
            text = "".join([_ESCAPES[byte] for byte in data])
            lines.append(f'{name} = private unnamed_addr constant [{len(data)} x i8] c"{text}", align 32')
        lines += ['!0 = !{!"memory"}', '!1 = !{!"branch_weights", i32 1, i32 100000}']
        for tag in self._regions.values():
            lines += [f"!{tag} = !{{!{tag + 1}, !{tag + 1}, i64 0}}", f'!{tag + 1} = !{{!"region{tag}", !0, i64 0}}']
        return "\n".join(lines)
