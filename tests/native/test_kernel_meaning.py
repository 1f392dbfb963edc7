"""A kernel means what its Python means, or it is refused: when it is compiled, or by an exception when it runs."""

from __future__ import annotations

import importlib
import math
import pickle
import random
import textwrap
from itertools import count

import pytest

from rulewright.native.kernels import GaveUp
from rulewright.native.kernels.heap import Heap

PRELUDE = """
from __future__ import annotations
from functools import cache
from math import sqrt
from typing import NamedTuple, cast
from rulewright.native.kernels import allocate, load, scratch, store

LIMIT = 5

class Box:
    value: int
    next: Box | None = None
    size: int = 7
    def __init__(self, value: int) -> None:
        self.value = value
    def get(self) -> int:
        return self.value

class Crate(Box):
    def get(self) -> int:
        return -self.value

class Pair(NamedTuple):
    box: Box
    number: int

def logged(log: list[int], number: int) -> int:
    for _ in range(9):
        log.append(number)
    return number

def both(first: int, second: int) -> int:
    return 10 * first + second

def depth(n: int) -> int:
    return 0 if n == 0 else 1 + depth(n - 1)

@cache
def remembered(n: int) -> Box:
    return Box(n)

def made_in_scratch(n: int) -> Box:
    with scratch():
        return Box(n)
"""
MODULES = count()


@pytest.fixture(scope="module")
def compile_kernels(tmp_path_factory):
    """Gives the class `K` of some source, and a heap of it and of the other classes."""
    folder = tmp_path_factory.mktemp("kernels")

    def compile(source):
        name = f"kernels_{next(MODULES)}"
        (folder / f"{name}.py").write_text(PRELUDE + source, encoding="utf-8")
        importlib.invalidate_caches()
        module = importlib.import_module(name)
        own = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == name]
        return module.K, Heap([each for each in own if not issubclass(each, tuple)])

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield compile


def methods(bodies, signature="(self, n: int) -> int"):
    """The source of a class `K`, with a method `m0`, `m1`, ... for each body."""
    indented = (textwrap.indent(body, " " * 8) for body in bodies)
    return "class K:\n" + "".join(f"    def m{at}{signature}:\n{body}\n" for at, body in enumerate(indented))


def outcome(method, *arguments):
    try:
        result = method(*arguments)
    except Exception as error:
        return type(error)
    return result.hex() if isinstance(result, float) else result


AS_IN_PYTHON = {
    "a local that is not assigned": "if n > 0:\n    x = 5\nreturn x",
    "a local from an earlier pass": "for i in range(3):\n    if i == n:\n        x = i\n    n += x * 0\nreturn x",
    "a loop's variable after it": "for i in range(n):\n    i += 10\nreturn i",
    "a comprehension's own variable": "i = 9\nxs = [(j := i) for i in range(n)]\nreturn i + j",
    "a second annotation": "x: int = 1\nif n > 0:\n    x: int = 2\nreturn x",
    "a growing list": "xs, s = [1, 2], 0\nfor x in xs:\n    s += x\n    if x == n:\n        xs.append(10)\nreturn s",
    "popping while iterating": "xs, s = [1, 2, 3, n], 0\nfor x in xs:\n    s += x + xs.pop()\nreturn s",
    "a growing source": "xs = [1]\nys = [logged(xs, 2) if x == 1 else n for x in xs]\nreturn len(ys) + ys[-1]",
    "a field of None": "box = Box(3) if n > 0 else None\nreturn box.value",
    "a store into None": "box = Box(3)\nbox.next.value = n\nreturn 0",
    "a method of None": "box: Box | None = None\nreturn box.get()",
    "an item of None": "xs = None if n > 0 else [4]\nreturn xs[0]",
    "the length of None": "xs = None if n > 0 else [4]\nreturn len(xs)",
    "a loop over None": "xs = None if n > 0 else [4]\nreturn sum(x for x in xs)",
    "appending to None": "xs = None if n > 0 else [4]\nxs.append(1)\nreturn 0",
    "a field's default": "return Crate(n).size + (Crate(n) if n > 0 else Box(n)).get()",
    "indexes": "return [5, 6][-1] + [5][-2] if n < 0 else [5, 6][-2] + [5, 6][n]",
    "deleting from the end": "xs = [5, 6]\ndel xs[n:]\nreturn len(xs)",
    "popping nothing": "xs = [1] * n\nreturn xs.pop()",
    "an item that moves": "xs = [1]\nxs[0] += logged(xs, n)\nreturn xs[0]",
    "named arguments": "xs = [0]\nreturn both(second=logged(xs, 1), first=logged(xs, n)) + 100 * xs[1]",
    "a chain of comparisons": "xs = [0]\nreturn (0 <= logged(xs, n) < 2 < logged(xs, 3)) + len(xs)",
    "targets in their order": "xs, i = [0, 0, 0, 0], 0\ni, xs[i] = abs(n), 8\nreturn xs[0]",
    "ranges": "return sum(i * at for at, i in enumerate(range(n, -4, -3))) + len([i for i in range(n, 4, 2)])",
    "a little recursion": "return depth(abs(n))",
    "an old object": "a, b = Box(1), Box(2)\nwith scratch():\n    a.next = c = b\nreturn a.next.value + c.value",
    "a local that is assigned again": "with scratch():\n    box = Box(1)\nbox = Box(n)\nreturn box.value",
    "blocks within blocks": (
        "with scratch():\n    a, b = Box(1), Box(n)\n    with scratch():\n        a.next = b\n"
        "        xs = [a]\n        for _ in range(50):\n            xs.append(Box(0))\n    return a.next.value"
    ),
}
STOPPED = {
    "a local": ("with scratch():\n    box = Box(7)\nBox(99)\nreturn box.value", ReferenceError),
    "a local at a break": (
        "while True:\n    with scratch():\n        xs = [7]\n        break\nreturn xs[0]",
        ReferenceError,
    ),
    "a record": ("with scratch():\n    pair = Pair(Box(7), 1)\nreturn pair.box.value", ReferenceError),
    "a field": ("old = Box(1)\nwith scratch():\n    old.next = Box(7)\nreturn 0", ReferenceError),
    "an item": ("old = [Box(1)]\nwith scratch():\n    old[0] = Box(7)\nreturn 0", ReferenceError),
    "an append": (
        "old = [Pair(Box(1), 1)]\nwith scratch():\n    old.append(Pair(Box(7), 1))\nreturn 0",
        ReferenceError,
    ),
    "an inner block": (
        "old = Box(1)\nwith scratch():\n    new = Box(7)\n    with scratch():\n        old.next = new\nreturn 0",
        ReferenceError,
    ),
    "a return": ("return made_in_scratch(7).value", ReferenceError),
    "None against an annotation": ("return Pair(Box(1).next, 1).number", TypeError),
    "no return": ("n += 1", TypeError),
    "a wrong cast": ("return cast(Crate, Box(7)).get()", TypeError),
    "an index from the end": ("return [5, 6][-n]", GaveUp),
    "an index before the start": ("return [5, 6][-n - 2]", IndexError),
    "deep recursion": ("return depth(-1)", GaveUp),
    "overflow": ("return (n + 2**62) * 4 // 8", GaveUp),
    "a vast list": ("return len([0] * (n << 61))", MemoryError),
}


@pytest.fixture(scope="module")
def cases(compile_kernels):
    bodies = AS_IN_PYTHON | {name: body for name, (body, _) in STOPPED.items()}
    cls, heap = compile_kernels(methods(bodies.values()))
    return {name: (getattr(heap.new(cls), f"m{at}"), getattr(cls(), f"m{at}")) for at, name in enumerate(bodies)}


@pytest.mark.parametrize("name", AS_IN_PYTHON)
def test_the_result_or_the_error_is_pythons(cases, name):
    native, plain = cases[name]
    assert [outcome(native, n) for n in range(-3, 4)] == [outcome(plain, n) for n in range(-3, 4)]


@pytest.mark.parametrize("name", STOPPED)
def test_what_native_code_cannot_follow_raises(cases, name):
    assert outcome(cases[name][0], 1) is STOPPED[name][1]
    assert cases["blocks within blocks"][0](2) == 2


def test_freed_memory_is_poisoned(compile_kernels):
    cls, heap = compile_kernels(
        methods(["with scratch():\n    at = allocate(8)\n    store(at, n)\nreturn load(at, 1)"])
    )
    assert heap.new(cls).m0(7) == 0xA5 - 256


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("return n or 5", "may be no bool"),
        ("flag = n > 0\nflag = n and flag\nreturn flag", "may be no bool"),
        ("x = 0.5\nx = n\nreturn 0", "write a float"),
        ("return int(max(n, 0.5))", "int or a float"),
        ("return int(n if n else 0.5)", "is needed"),
        ("return int(n // 0.5)", "not in the subset"),
        ("n += LIMIT\nLIMIT = 3\nreturn n", "not assigned before"),
        ("return int(cast(float, n))", "is needed"),
        ("return len(cast(list[int], Box(1)))", "is needed"),
        ("Box(1).__init__(2)\nreturn 0", "special method"),
        ("return Box(1).get", "no annotated field"),
        ("return min(n, 2, key=abs)", "not in the subset"),
        ("return sum((i for i in range(n)), 5)", "not in the subset"),
        ("return sum(at for at, _ in enumerate([n], 1))", "not in the subset"),
        ("return sum(i for i in range(0, 9, n))", "constant step"),
        ("return Box(1) == Box(1)", "is needed"),
        ("return (n, 1) == (n, 1)", "is needed"),
        ("return remembered(n).value", "not in the subset|wrapper"),
        ("pair = Pair(Box(1), 1)\npair.number = 2\nreturn 0", "no annotated field"),
    ],
)
def test_what_would_mean_something_else_is_refused(compile_kernels, body, says):
    with pytest.raises(TypeError, match=rf"K\.m0, line \d+: .*({says})"):
        compile_kernels(methods([body]))


@pytest.mark.parametrize(
    ("members", "says"),
    [
        ("more: int", "may leave more unset"),
        ("def __init__(self, n: int) -> None:\n    if n:\n        self.value = n", "may leave value unset"),
        ("def __init__(self, n: int) -> None:\n    for i in range(n):\n        self.value = i", "may leave value"),
        ("def __init__(self, n: int) -> None:\n    if n:\n        return\n    self.value = n", "may leave value"),
        ("def __init__(self) -> None:\n    self.value += 1", "may read value"),
        ("def __init__(self) -> None:\n    self.value = self.get()", "may read value"),
        ("def __init__(self) -> None:\n    self.value = Pair(self, 1).box.value", "gives `self` away"),
        ("value: float", "K.value changes"),
        ("def get(self, n: int = 0) -> int:\n    return n", "K.get changes"),
        ("@property\ndef get(self) -> int:\n    return 0", "K.get changes"),
        ("def __len__(self) -> int:\n    return 0", "K.__len__ changes"),
    ],
)
def test_a_class_that_would_behave_otherwise_is_refused(compile_kernels, members, says):
    with pytest.raises(TypeError, match=says):
        compile_kernels("class K(Box):\n" + textwrap.indent(members, "    "))


# Numbers

INTS = [0, 1, -1, 2, -2, 7, -7, 63, 64, 2**31, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -2.5, 2.0**53, 2.0**63, -1e19, 1e308, 5e-324, math.inf, math.nan]
FORMS = {
    "I": [
        *(f"(I {op} I)" for op in ("+", "-", "*", "//", "%", ">>", "&", "|", "^")),
        *("(I << min(I, 70))", "(I * I + I & 0xFFFFFFFFFFF)", "(I // 8 + I % 4)", "-I", "abs(I)", "min(I, I, B)"),
        *("int(F)", "(I if B else B)", "(B + B)"),
    ],
    "F": [
        *(f"({left} {op} {right})" for op in "+-*/" for left, right in ("FF", "IF")),
        *("(I / I)", "-F", "abs(F)", "max(F, F)", "min(F, F)", "sqrt(F)", "float(I)"),
    ],
    "B": ["(I < F)", "(F == I)", "(F != F)", "(I <= I < I)", "(not F)", "(B and B)", "bool(I or F)", "(B ^ B)"],
}
LEAVES = {"I": ["a", "b"], "F": ["x", "y"], "B": ["(a < b)", "(x < y)"]}


def expanded(form, depth, generator):
    def part(letter):
        if depth and generator.random() < 0.7:
            return expanded(generator.choice(FORMS[letter]), depth - 1, generator)
        return generator.choice(LEAVES[letter])

    words = form.replace("0xFFFFFFFFFFF", str(0xFFFFFFFFFFF))
    return "".join(part(letter) if letter in FORMS else letter for letter in words)


@pytest.mark.parametrize(("letter", "type"), [("I", "int"), ("F", "float"), ("B", "bool")])
def test_random_arithmetic_is_pythons_or_gives_up(compile_kernels, letter, type):
    generator = random.Random(0)
    expressions = [expanded(form, depth, generator) for form in FORMS[letter] for depth in (0, 0, 1, 2)]
    signature = f"(self, a: int, b: int, x: float, y: float) -> {type}"
    cls, heap = compile_kernels(methods([f"return {each}" for each in expressions], signature))
    native, plain, given_up = heap.new(cls), cls(), 0
    for at, expression in enumerate(expressions):
        for small in [True] * 30 + [False] * 120:
            ints, floats = (INTS[:7], FLOATS[:4]) if small else (INTS, FLOATS)
            arguments = [*generator.choices(ints, k=2), *generator.choices(floats, k=2)]
            if (result := outcome(getattr(native, f"m{at}"), *arguments)) is GaveUp:
                given_up += small
            else:
                assert result == outcome(getattr(plain, f"m{at}"), *arguments), (expression, arguments)
    assert given_up < len(expressions)  # One in thirty, with small numbers.


# Python's boundary

HOLDER = """
class K:
    rows: list[list[int]]
    def __init__(self) -> None:
        self.rows = [[1]]
    def grow(self, one: list[int], other: list[int], rows: list[list[int]]) -> list[int]:
        one.append(len(other))
        other.append(len(one))
        rows.append(rows[0])
        rows[0][0] += 1
        return one
    def value_of(self, box: Box, scale: float) -> float:
        return box.value * scale
    def fresh(self) -> list[int]:
        return [2]
    def _private(self) -> None: ...
"""


@pytest.fixture(scope="module")
def holder(compile_kernels):
    return compile_kernels(HOLDER)


def test_changes_to_a_list_that_was_given_are_seen(holder):
    cls, heap = holder
    for kernel in (heap.new(cls), cls()):
        items, row = [5], [0]
        rows = [row]
        assert kernel.grow(items, items, rows) is items
        assert (items, rows) == ([5, 1, 2], [[1], [1]]) and rows[1] is row


def test_a_change_to_a_copy_of_a_kernels_list_is_refused(holder):
    cls, heap = holder
    kernel = heap.new(cls)
    for change in (lambda: kernel.rows.append([]), lambda: kernel.rows[0].clear()):
        with pytest.raises(TypeError, match="copy of a kernel's list"):
            change()
    kernel.fresh().append(3)
    assert pickle.loads(pickle.dumps(kernel.rows)) == [[1]]


def test_what_python_gives_is_checked(holder):
    cls, heap = holder
    box_class = importlib.import_module(cls.__module__).Box
    kernel, box = heap.new(cls), heap.new(box_class, 3)
    assert (box.size, box.next, math.copysign(1, kernel.value_of(box, -0.0))) == (7, None, -1)
    for wrong in (None, kernel, 5, box_class(3)):
        with pytest.raises(TypeError, match="a kernel needs"):
            kernel.value_of(wrong, 1.0)
    assert [outcome(heap.new, box_class, each) for each in (2**63, 0.5, None)] == [GaveUp, TypeError, TypeError]
    assert outcome(getattr, kernel, "_private") is AttributeError
    heap.keep()
    box.value, newer = 4, heap.new(box_class, 5)
    heap.clear()
    assert kernel.value_of(box, 1.0) == 3
    assert outcome(getattr, newer, "value") is outcome(kernel.value_of, newer, 1.0) is ReferenceError
