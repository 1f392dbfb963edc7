"""Fills a designer's template with Jinja, within a budget of work.

Jinja's sandbox keeps a template from Python's internals, but not from taking all the time and memory there is. So each
value that a template works out is charged by its size, and what can make a large value in one step is charged first.
"""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from rulewright.diagnostics import Source, did_you_mean
from rulewright.render.designs.mistakes import Mistake

LINE_BREAK = "\N{LINE SEPARATOR}"
"""Stands for a line break in a value, so that the lines of a filled template are still the template's own."""

_BUDGET = 300_000
_STEP = 20
_FILTERS = (
    *("abs", "capitalize", "count", "d", "default", "dictsort", "e", "escape", "first", "float", "int", "items"),
    *("last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr", "reverse", "select"),
    *("selectattr", "sort", "string", "sum", "title", "trim", "truncate", "unique", "upper", "urlencode", "wordcount"),
)
_METHODS = {"capitalize", "endswith", "items", "keys", "lower", "split", "splitlines", "startswith", "strip", "title"}
_METHODS |= {"get", "upper", "values"}
_OTHER_FILES = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport, nodes.Block)
_MARK = re.compile("\0([0-9]+)\0")


class Record:
    """A value whose entries a template reads after a dot."""

    def entry(self, name: str) -> object:
        """Raises `KeyError` if there is none of that name."""
        raise NotImplementedError


class Template:
    """A compiled template. Making and filling one raise `Mistake`."""

    def __init__(self, source: Source, filters: Mapping[str, Callable[..., object]]) -> None:
        self.source, self._sandbox = source, _Sandbox(filters)
        if not source.text.strip():
            raise Mistake(f"the template {source.name} is empty", 1, None, source)
        self._compiled = self._compile(marked=False)

    def fill(self, values: Mapping[str, object]) -> str:
        return self._run(self._compiled, values)

    def line_of(self, values: Mapping[str, object], filled_line: int) -> int:
        """The line of the template that gave a line of the filled text."""
        lines = self._run(self._compile(marked=True), values, 10 * _BUDGET).split("\n")
        own, before = _MARK.findall("".join(lines[filled_line - 1 : filled_line])), "".join(lines[:filled_line])
        return int(own[-1] if own else ["1", *_MARK.findall(before)][-1])

    def _compile(self, marked: bool) -> jinja2.Template:
        sandbox = self._sandbox
        try:
            tree = _Meter(sandbox, marked).visit(sandbox.parse(self.source.text))
            code = sandbox.compile(tree.set_environment(sandbox), filename=__name__)
        except jinja2.TemplateSyntaxError as error:
            raise Mistake(_sentence(error.message or ""), error.lineno, None, self.source) from None
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            raise Mistake(
                "this template is nested too deeply, or has too long a number", 1, None, self.source
            ) from None
        return sandbox.template_class.from_code(sandbox, code, sandbox.globals)

    def _run(self, compiled: jinja2.Template, values: Mapping[str, object], budget: int = _BUDGET) -> str:
        self._sandbox.left = budget + 3 * len(self.source.text)
        try:
            return compiled.render(values).rstrip()
        except Exception as error:  # A template can make any of Python's operators fail.
            lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if _is_template(frame.f_code)]
            message, hint = _sentence(str(error)), None
            if isinstance(error, _Unknown):
                known = ", ".join(sorted(values))
                hint = did_you_mean(error.name, values) or f"there are: {known}" if error.is_variable else None
            elif isinstance(error, RecursionError):
                message = "this calls itself without end"
            raise Mistake(message, lines[-1] if lines else 1, hint, self.source) from None


def _is_template(code: Any) -> bool:
    return bool(code.co_filename == __name__)


def _sentence(message: str) -> str:
    return (message[:1].lower() + message[1:]).removesuffix(".")[:300]


class _Unknown(jinja2.UndefinedError):
    def __init__(self, name: str, is_variable: bool) -> None:
        super().__init__(f"there is no column `{name}`" if is_variable else f"this value has no `{name}`")
        self.name, self.is_variable = name, is_variable


class _Undefined(jinja2.StrictUndefined):
    def __init__(self, hint: str | None = None, name: str | None = None, **others: Any) -> None:
        def error(message: str) -> jinja2.UndefinedError:
            return jinja2.UndefinedError(hint) if hint else _Unknown(str(name), "obj" not in others)

        super().__init__(hint, name=name, exc=error)  # type: ignore[arg-type]


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**", "%"])
    left = 0

    def __init__(self, filters: Mapping[str, Callable[..., object]]) -> None:
        super().__init__(autoescape=True, undefined=_Undefined, optimized=False, finalize=_printed)
        self.globals = {"range": self.globals["range"]}
        self.filters = {name: self.filters[name] for name in _FILTERS} | dict(filters)
        self.filters |= {"join": self._join, "replace": self._replace, "format": self._format, "round": _round}
        # One that takes the context is never run while compiling.
        self.filters["charged"] = jinja2.pass_context(lambda context, value: self._charged(value))

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, jinja2.Undefined):
            return obj
        if obj is None:
            return self.undefined(f"a cell is empty, so it has no `{attribute}`; ask first with `if`")
        if isinstance(obj, Record):
            with suppress(KeyError):
                return obj.entry(attribute)
        if isinstance(obj, LoopContext) or attribute in _METHODS or type(obj) is dict:
            return super().getattr(obj, attribute)
        return self.undefined(obj=obj, name=attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) is dict and argument in obj:
            return obj[argument]
        return self.getattr(obj, argument) if isinstance(argument, str) else super().getitem(obj, argument)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        is_allowed = isinstance(obj, LoopContext) or attr in _METHODS
        return is_allowed and super().is_safe_attribute(obj, attr, value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        are_numbers = isinstance(left, int | float) and isinstance(right, int | float)
        if operator == "%" and isinstance(left, str):
            return self._format(left, *(right if isinstance(right, tuple) else [right]))
        if operator == "**" and are_numbers:
            self._charge(abs(right) * int(left).bit_length())
        elif operator == "*" and not are_numbers:
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            self._charge(abs(times) * len(repeated) if isinstance(times, int) else 0)
        return super().call_binop(context, operator, left, right)

    def _charge(self, work: float) -> None:
        self.left -= int(work)
        if self.left < 0:
            raise jinja2.TemplateRuntimeError("this takes too much work for one card")

    def _charged(self, value: Any) -> Any:
        if isinstance(value, Iterator) and not isinstance(value, LoopContext):
            return list(map(self._charged, value))
        self._charge(
            _STEP + (len(value) if isinstance(value, str) else value.bit_length() if type(value) is int else 0)
        )
        if isinstance(value, list | tuple | range | dict):
            for item in value.items() if isinstance(value, dict) else value:
                self._charged(item)
        return value

    def _join(self, items: Any, between: str = "", attribute: str | None = None) -> object:
        items = [item if attribute is None else self.getitem(item, attribute) for item in items]
        self._charge(len(items) * len(between))
        return str(between).join(map(str, items))

    def _replace(self, text: Any, old: Any, new: Any) -> str:
        self._charge(str(text).count(str(old)) * len(str(new)))
        return str(text).replace(str(old), str(new))

    def _format(self, pattern: Any, *values: Any) -> str:
        if re.search(r"%[-+ #0-9.]*(\*|[0-9]{3}|\()", str(pattern)):
            raise jinja2.TemplateRuntimeError("a format's width is a number below 100")
        return str(pattern) % values


def _round(number: float, digits: int = 0) -> float:
    return round(number, max(-20, min(digits, 20))) if digits else round(number)


def _printed(value: object) -> object:
    """A value as it is written into the page. Only what a template wrote itself, in a macro or a `set`, is markup."""
    if isinstance(value, jinja2.Undefined) or not hasattr(value, "__html__"):
        return "" if value is None else str(value).replace("\n", LINE_BREAK)
    return value


class _Meter(NodeTransformer):
    """Has every value charged, and refuses what a card has no use for. `marked` text says which line it is from."""

    def __init__(self, sandbox: _Sandbox, marked: bool) -> None:
        self._sandbox, self._marked = sandbox, marked

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        def refuse(message: str) -> jinja2.TemplateSyntaxError:
            return jinja2.TemplateSyntaxError(message, node.lineno)

        if isinstance(node, _OTHER_FILES):
            raise refuse("a template cannot take in another; write a `macro` for what is needed twice")
        if isinstance(node, nodes.EvalContextModifier) or (isinstance(node, nodes.Filter) and node.name == "safe"):
            raise refuse("a cell's text is always text, so the markup must stand in the template")
        if isinstance(node, nodes.FilterBlock | nodes.AssignBlock) and node.filter:
            raise refuse("a filter goes on a value, as in `name | upper`, and not on a block")
        if isinstance(node, nodes.Filter) and node.name not in self._sandbox.filters:
            hint = did_you_mean(node.name, self._sandbox.filters)
            raise refuse(f"there is no filter `{node.name}`" + f"; {hint}" * bool(hint))
        if isinstance(node, nodes.TemplateData) and self._marked:
            lines = enumerate(node.data.split("\n"), node.lineno)
            node.data = "\n".join(f"\0{number}\0{line}" for number, line in lines)
        if isinstance(node, nodes.For):
            node.iter = nodes.Filter(node.iter, "list", [], [], None, None, lineno=node.lineno)
        self.generic_visit(node)
        if isinstance(node, nodes.CallBlock) and isinstance(charged := node.call, nodes.Filter):
            node.call = charged.node
        is_value = isinstance(node, nodes.Expr) and getattr(node, "ctx", "load") == "load"
        if not is_value or isinstance(node, nodes.Slice | nodes.NSRef):
            return node
        return nodes.Filter(node, "charged", [], [], None, None, lineno=node.lineno)
