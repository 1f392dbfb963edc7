"""A game's states on either executor, reached by steps as codes or as text."""

from math import prod

from rulewright.native.formats import from_plain
from rulewright.native.layout import spans_of
from rulewright.runtime.model import FAILED


class Stepper:
    def __init__(self, simulator):
        self.simulator, self.kernels, self.text = simulator, simulator.kernels(), simulator.codebook.text

    def moves(self, state):
        """The codes of the steps on offer."""
        return self.kernels.codes(state.moves())

    def code(self, state, text):
        (found,) = (code for code in self.moves(state) if self.text(code) == text)
        return found

    def after(self, steps=(), state=None):
        """A new state after some codes or texts, from another or from the start. It stops if the rules fail."""
        state = state.clone() if state else self.kernels.model.start()
        for step in steps:
            if state.asked != FAILED:
                state.play(self.kernels.step(self.code(state, step) if isinstance(step, str) else step))
        return state

    def codes(self, texts):
        """The codes of a game's first steps."""
        state, codes = self.after(), []
        for text in texts:
            codes.append(self.code(state, text))
            state.play(self.kernels.step(codes[-1]))
        return codes

    def fields(self, state):
        """Every field by its full name, hidden or not, as the graph holds values."""
        fields = self.simulator.graph.stored_fields
        if self.simulator.engine == "interpreter":
            layout = state.history.machine.evaluator.layout
            return {field.full_name: layout.get(state.history.position.state, field) for field in fields}
        data = self.kernels._heap.read(state.data, self.kernels.model.state_bytes)
        return {field.full_name: _read(self.simulator._executable.layout, data, field) for field in fields}


def _read(layout, data, field):
    place, spans, texts = layout.fields[field], spans_of(field.axes), layout.codebook.texts(field.type)
    offsets = (place.offset + index * place.format.size for index in range(prod(spans)))
    values = [from_plain(place.format.unpack(data, offset), field.type, texts) for offset in offsets]
    for depth, span in reversed(list(enumerate(spans))):
        values = [tuple(values[row * span : (row + 1) * span]) for row in range(prod(spans[:depth]))]
    return values[0]
