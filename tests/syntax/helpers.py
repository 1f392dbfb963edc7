"""Shared by the syntax tests."""

from pathlib import Path
from textwrap import dedent

import attrs

from rulewright.resources import GAMES
from rulewright.syntax import normalise, parse, tree

EXAMPLES = Path(__file__).parent.parent / "examples"
CORNERS = Path(__file__).parent / "corners.txt"
SOUND_FILES = [CORNERS, *sorted(EXAMPLES.glob("*.rules")), *sorted(GAMES.rglob("*.rules"))]


def source(text):
    return normalise(text, "test.rules")


def parsed(text):
    file, problems = parse(source(dedent(text)))
    assert not problems, "\n".join(map(str, problems))
    return file


def problems_in(text):
    return parse(source(text))[1]


def meaning(file):
    """What a file says, without how its cells are spelled."""
    return _plain((file.header, file.declarations))


def _plain(value):
    if isinstance(value, tree.Cell):
        return _plain(value.value)
    if isinstance(value, tree.Node):
        return (type(value).__name__, *(_plain(part) for part in parts(value)))
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def parts(node):
    return [getattr(node, field.name) for field in attrs.fields(type(node)) if field.name not in ("span", "quote")]


def walk(value):
    if isinstance(value, tree.File):
        yield from walk((value.header, value.declarations))
    elif isinstance(value, tree.Node):
        yield value
        yield from walk(tuple(parts(value)))
    elif isinstance(value, tuple):
        for item in value:
            yield from walk(item)
