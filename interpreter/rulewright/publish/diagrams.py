"""A flow chart in the languages of Graphviz and of Mermaid."""

import html
import re
import textwrap
from collections.abc import Iterator
from itertools import count

from rulewright.publish.chart import Box, Chart, Frame

_FILLS = {"terminal": "#d9d9d9", "phase": "#dce9f5", "decision": "#fdeec8", "test": "#ffffff", "junction": "#555555"}
_DOT_SHAPES = {"terminal": "oval", "phase": "box", "decision": "box", "test": "hexagon", "junction": "point"}
_MERMAID_SHAPES = {
    "terminal": "([{}])",
    "phase": "[{}]",
    "decision": "({})",
    "test": "{{{{{}}}}}",
    "junction": "(({}))",
}
_DOT_TAGS = {"": "{}", "b": "<b>{}</b>", "i": '<font point-size="11"><i>{}</i></font>'}
_WIDTH = 30
_MAX_LINES = 3


def _wrapped(text: str, width: int = _WIDTH, most: int = _MAX_LINES) -> list[str]:
    return textwrap.wrap(text, width, max_lines=most, placeholder=" \N{HORIZONTAL ELLIPSIS}")


def _label(node: Box) -> list[tuple[str, str]]:
    """Lines, each with the tag to put round it."""
    return [
        *((line, "i") for note in node.notes for line in _wrapped(note, 54, 2)),
        *((line, "" if node.shape == "test" else "b") for line in _wrapped(node.title, 44)),
        *((line, "") for line in _wrapped(" \N{MIDDLE DOT} ".join(node.actions), 40, 20)),
    ]


def _names(chart: Chart) -> dict[Box, str]:
    return {node: f"n{at}" for at, node in enumerate(chart.top.nodes())}


def to_dot(chart: Chart) -> str:
    names, frames = _names(chart), count()

    def label(lines: list[tuple[str, str]]) -> str:
        # Graphviz reads escapes such as \N even here.
        texts = ((html.escape(line, quote=False).replace("\\", "\\\\"), tag) for line, tag in lines)
        return "<" + "<br/>".join(_DOT_TAGS[tag].format(text) for text, tag in texts) + ">" if lines else '""'

    def body(frame: Frame) -> Iterator[str]:
        for part in frame.parts:
            if isinstance(part, Frame):
                yield f"subgraph cluster{next(frames)} {{"
                style = "rounded,dashed" if part.is_optional else "rounded"
                caption = label([(line, "i") for line in _wrapped(part.caption, 44)])
                yield f'  label={caption} style="{style}" color="#999999" labeljust=l fontsize=12'
                yield from (f"  {line}" for line in body(part))
                yield "}"
            else:
                style = "filled" + ",rounded" * (part.shape == "decision") + ",dashed" * part.is_optional
                size = {"junction": " width=0.1 height=0.1", "test": " margin=0 fontsize=12"}.get(part.shape, "")
                looks = f'shape={_DOT_SHAPES[part.shape]} style="{style}" fillcolor="{_FILLS[part.shape]}"{size}'
                yield f"{names[part]} [label={label(_label(part))} {looks}]"

    lines = [
        f"label={label([(line, 'b') for line in _wrapped(chart.top.caption, 80)])} labelloc=t fontsize=18",
        "fontname=Helvetica ranksep=0.16 nodesep=0.25",
        'node [fontname=Helvetica fontsize=13 height=0.3 margin="0.12,0.05" color="#555555"]',
        'edge [fontname=Helvetica fontsize=12 arrowsize=0.7 color="#555555"]',
        *body(chart.top),
    ]
    for source, target, text, goes_back in chart.edges:
        looks = [f"label={label([(f' {line} ', '') for line in _wrapped(text, 24)])}"] * bool(text)
        # Written from the top and drawn reversed, so that the layout keeps the order of play.
        looks += ['dir=back color="#2b6cb0"'] * goes_back
        ends = (target, source) if goes_back else (source, target)
        lines.append(f"{names[ends[0]]} -> {names[ends[1]]}" + f" [{' '.join(looks)}]" * bool(looks))
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def to_mermaid(chart: Chart) -> str:
    names, frames = _names(chart), count()

    def label(lines: list[tuple[str, str]]) -> str:
        texts = ((re.sub(r"[!-'*+:-@\[-`{-~]", lambda sign: f"#{ord(sign[0])};", line), tag) for line, tag in lines)
        return '"' + ("<br>".join(f"<{tag}>{text}</{tag}>" if tag else text for text, tag in texts) or " ") + '"'

    def body(frame: Frame) -> Iterator[str]:
        for part in frame.parts:
            if isinstance(part, Frame):
                name = f"f{next(frames)}"
                yield f"subgraph {name} [{label([(line, 'i') for line in _wrapped(part.caption, 44, 1)])}]"
                yield from (f"  {line}" for line in body(part))
                yield "end"
                yield f"style {name} fill:none,stroke:#999999{',stroke-dasharray:5 3' * part.is_optional}"
            else:
                yield f"{names[part]}{_MERMAID_SHAPES[part.shape].format(label(_label(part)))}:::{part.shape}"

    lines = list(body(chart.top))
    for source, target, text, goes_back in chart.edges:
        caption = f"|{label([(line, '') for line in _wrapped(text, 24)])}|" if text else ""
        lines.append(f"{names[source]} {'-.->' if goes_back else '-->'}{caption} {names[target]}")
    lines += [f"classDef {shape} fill:{fill},stroke:#555555,color:#000000" for shape, fill in _FILLS.items()]
    lines += [f"style {name} stroke-dasharray:5 3" for node, name in names.items() if node.is_optional]
    spacing = '%%{init: {"flowchart": {"nodeSpacing": 20, "rankSpacing": 20, "padding": 6, "wrappingWidth": 400}}}%%'
    return f"{spacing}\nflowchart TD\n" + "".join(f"  {line}\n" for line in lines)
