"""Slides: running along a ray in one go, for a loop that only gathers cells until something is in the way.

    for c in ray(start, north):
        if c.owner: break
        run += c

A ray's cells rise or fall in their numbering. So the cells before the first obstacle are the ray's bits below the
lowest obstacle, or above the highest, and the obstacles are a mask:

    ray                      0b0111_1100
    obstacles = ray & owned  0b0101_0000
    run                      0b0000_1100    ray & ~obstacles & (obstacles - 1)

If the loop does more on its way out than `break`, the pass for the obstacle itself is left to run as usual.
"""

from itertools import pairwise

from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Lookup, Variable
from rulewright.graph.types import BOOL, CollectionType, MemberType, Shape
from rulewright.native.formats import MAX_BITS, scalar_of
from rulewright.native.lower.fields import position
from rulewright.native.lower.optimisations.narrowing import conjuncts, narrow, negated
from rulewright.native.lower.optimisations.vectorize import gatherer
from rulewright.native.lower.tables import ConstantTable
from rulewright.native.lower.variables import Locals
from rulewright.native.values.building import as_bits, as_list
from rulewright.native.values.collection import Collection, as_collection, as_number
from rulewright.native.values.dense import Bits, Interval


class _Slide:
    """A loop's body, read as tests that leave the loop, and then sets that gather its variable."""

    def __init__(self, nodes: tuple[flow.Node, ...], loop: set[int], advance: flow.Advance) -> None:
        self.tests: list[Expression] = []
        self.exits: set[int] = set()
        self.gathering: list[Variable] = []
        node = nodes[advance.body]
        while isinstance(node, flow.Branch) and (node.then in loop) != (node.otherwise in loop):
            stays = node.then in loop
            self.tests += conjuncts(node.condition if stays else negated(node.condition))
            self.exits.add(node.otherwise if stays else node.then)
            node = nodes[node.then if stays else node.otherwise]
        while isinstance(node, flow.Assign) and (gathered := gatherer(node, advance.variable)):
            self.gathering.append(gathered)
            node = nodes[node.next]
        self.is_whole_body = node is advance


def slide(variables: Locals, start: flow.Iterate, source: Collection) -> Collection:
    """Makes all the passes of a slide before the one that leaves it, and gives the items that remain."""
    scope, cfg, code = variables.scope, variables.cfg, variables.code
    advance, lookup = cfg.nodes[start.next], start.source
    if not (isinstance(advance, flow.Advance) and isinstance(lookup, Lookup) and source.shape is Shape.LIST):
        return source
    cell, body = advance.variable, _Slide(cfg.nodes, cfg.loops.get(start.next, set()), advance)
    if not (body.is_whole_body and isinstance(cell.type, MemberType) and scalar_of(cell.type).span <= MAX_BITS):
        return source
    if any(each.slot in scope.program.free_slots(test) for each in body.gathering for test in body.tests):
        return source
    rays = scope.program.table(lookup.table).values
    rising = [all(a < b for a, b in pairwise(ray)) for ray in rays]
    if not all(rises or all(a > b for a, b in pairwise(ray)) for rises, ray in zip(rising, rays, strict=True)):
        return source

    index, universe = position(code, lookup.table.axes, scope.numbers(lookup.keys)), scalar_of(cell.type)
    as_sets = ConstantTable([sorted(ray) for ray in rays], CollectionType(Shape.SET, cell.type))
    ray = as_bits(as_collection(as_sets.get(code, index)), universe)
    passing = narrow(scope, cell, ray, body.tests)
    if passing.remaining:
        return source
    gaps = ray.word & ~as_bits(passing.items, universe).word
    rises = as_number(ConstantTable(rising, BOOL).get(code, index))
    run = ray & Bits(gaps.above_highest().unless(rises, gaps.below_lowest()), universe)
    for gathered in body.gathering:
        variables.define(gathered, as_bits(as_collection(scope.variable(gathered)), universe) | run)
    if body.exits <= {advance.done}:
        code.burn(run.count() + gaps.any())
        return Interval(code.num(1), code.num(0))
    code.burn(run.count())
    return as_list(source).part(run.count(), source.count())
