"""Writing and reading the records of steps, whose bytes are their codes."""

from collections.abc import Sequence

from rulewright.native.codes import Site
from rulewright.native.control import Control
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import Layout
from rulewright.native.values.building import store
from rulewright.native.values.collection import Datum
from rulewright.native.values.stored import load


class Records:
    """The workspace's records: the chosen step, the steps on offer, and the log."""

    def __init__(self, code: FunctionBuilder, layout: Layout) -> None:
        self.code = code
        self.layout = layout
        self.size = layout.codebook.size
        self.chosen = Address(code, code.work.base, layout.chosen, "records")

    def on_offer(self, index: Num) -> Address:
        return Address(self.code, self.code.work.base, self.layout.offers, "records").at(index, self.size)

    def offered(self) -> Num:
        return self.code.control(Control.OFFERED).number().known(0, self.layout.max_offers)

    def offer(self, site: Site, values: Sequence[Datum], weight: Num | None = None) -> None:
        index = self.offered()
        self.code.need(index < self.layout.max_offers)
        self._write(self.on_offer(index), site, values)
        if weight is not None:
            self.code.work.at(self.layout.weights).at(index, NUMBER.size).set_number(weight)
        self.code.control(Control.OFFERED).set_number(index + 1)

    def log(self, site: Site, values: Sequence[Datum]) -> None:
        """Logs a step, if steps are being recorded. The log has room for every step of one call."""
        code = self.code
        with code.when(code.control(Control.RECORDING).number(), rarely=True):
            index = code.control(Control.LOGGED).number()
            self._write(Address(code, code.work.base, self.layout.log, "records").at(index, self.size), site, values)
            code.control(Control.LOGGED).set_number(index + 1)

    def _write(self, record: Address, site: Site, values: Sequence[Datum]) -> None:
        record.clear(self.size)
        record.set_number(site.number, self.layout.codebook.site_format)
        for parameter, value in zip(site.parameters, values, strict=True):
            store(record.at(parameter.offset), parameter.format, value)

    def site_number(self, record: Address) -> Num:
        return record.number(self.layout.codebook.site_format)

    def values(self, record: Address, site: Site) -> list[Datum]:
        return [load(record.at(parameter.offset), parameter.format) for parameter in site.parameters]
