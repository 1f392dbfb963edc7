"""Looking values up in tables, and reasoning from one table to another.

Analysis works a guard such as `cell.north is not none` out in advance, as a table of its own. That it shows
`cell.north` to be a cell must then be found again here.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from attrs import frozen

from rulewright.graph.expressions import Table
from rulewright.native.formats import Plain, scalar_of
from rulewright.native.ir.code import Code
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.constants import Constants
from rulewright.native.lower.fields import position
from rulewright.native.values.collection import Datum

_MAX_ENTRIES = 4096


@frozen(eq=False)
class _Lookup:
    table: Table
    constants: Constants
    keys: Sequence[Num]
    result: Num

    def entry(self, keys: Mapping[str, int]) -> Plain:
        """The value for some keys, given by their names."""
        index = 0
        for axis, key in zip(map(scalar_of, self.table.axes), self.keys, strict=True):
            index = index * axis.span + min(max(keys[key.name], axis.low), axis.high) - axis.low
        return self.constants.values[index]


def look_up(code: Code, constants: Constants, table: Table, keys: Sequence[Num]) -> Datum:
    value = constants.get(code, position(code, table.axes, keys))
    if isinstance(value, Num) and value.constant is None:
        code.known.setdefault(("lookup", value.name), _Lookup(table, constants, keys, value))
    return value


def can_be(number: Num, value: int) -> bool:
    """False if the number comes from a table, and no keys that agree with earlier lookups give that value."""
    lookup = number.code.known.get(("lookup", number.name))
    if not isinstance(lookup, _Lookup) or not number.low <= value <= number.high:
        return True
    ranges = {key.name: range(key.low, key.high + 1) for key in lookup.keys}
    if prod(map(len, ranges.values())) > _MAX_ENTRIES:
        return True
    earlier = [each for each in number.code.known.values() if isinstance(each, _Lookup)]
    related = [(each, *each.result.bounds) for each in earlier if all(key.name in ranges for key in each.keys)]
    choices = (dict(zip(ranges, choice, strict=True)) for choice in product(*ranges.values()))
    return any(
        lookup.entry(keys) == value and all(low <= each.entry(keys) <= high for each, low, high in related)
        for keys in choices
    )
