"""The `no-change` lint: a variant that gives the same graph as its base."""

from collections.abc import Sequence
from operator import itemgetter

from rulewright.check.builds import BuildCache, GameSetup
from rulewright.check.warnings import warning
from rulewright.diagnostics import Problem
from rulewright.graph.export import graph_to_json
from rulewright.graph.game import Graph
from rulewright.graph.values import Json
from rulewright.syntax import tree

_IGNORED_KEYS = ("span", "doc", "title")


def no_change(builds: BuildCache, setups: Sequence[GameSetup]) -> Problem | None:
    """The warning, if the last file is a variant that changes nothing in any of the setups."""
    layer = builds.rules.layers[-1]
    if layer.header.role != "variant":
        return None
    bases = builds.of_base()
    if bases.counts != builds.counts:
        return None
    for setup in setups:
        base, variant = (each[setup].analysis.graph for each in (bases, builds))
        if base is None or variant is None or not _alike(base, variant):
            return None
    only_tests = layer.declarations and all(isinstance(each, tree.Scenario) for each in layer.declarations)
    hint = f'for scenarios alone, write `tests of "{layer.header.base}"`' if only_tests else None
    return warning("no-change", f'this variant changes nothing in "{layer.header.base}"', layer.header.span, hint)


def _alike(base: Graph, variant: Graph) -> bool:
    return _fingerprint(base) == _fingerprint(variant) and _same(_canonical_json(base), _canonical_json(variant))


def _fingerprint(graph: Graph) -> object:
    """What tells most variants from their bases at no cost."""
    return [each.value for each in graph.options], sum(len(each.nodes) for each in graph.routines), len(graph.fields)


def _canonical_json(graph: Graph) -> Json:
    """The graph as JSON, with its routines and tables sorted, since replacing a rule moves it in the list."""
    written = graph_to_json(graph)
    return written | {part: sorted(written[part], key=itemgetter("id")) for part in ("routines", "tables")}


def _same(one: Json, other: Json) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        # Members may be keys too, and may have any name.
        ignored = _IGNORED_KEYS if one.keys() & {"is", "id", "format"} or isinstance(one.get("span"), dict) else ()
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one if key not in ignored)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other)
