"""A game's features by their names, on either executor."""

from native.stepping import Stepper
from rulewright.graph.traits import hides_steps
from rulewright.runtime.feature_table import FeatureTable
from rulewright.runtime.features import FeatureReader, Observer, Tape
from rulewright.runtime.model import Floats
from rulewright.runtime.simulator import simulator


class Eyes(Stepper):
    """Each seat's observer and memory, as the referee keeps them."""

    def __init__(self, game, engine="native"):
        super().__init__(simulator(game.graph, engine))
        assert self.simulator.engine == engine
        kernels, reader = self.kernels, FeatureReader(FeatureTable(self.simulator.codebook))
        self.names, self.observer = reader.names, kernels.new(Observer, kernels.model, reader.tables(kernels))
        self.numbers = Floats(self.observer.room)
        kernels.lend(self.numbers)
        self.tape, self.seats = kernels.new(Tape, self.numbers), range(game.players * hides_steps(game.graph))
        self.restart()

    def restart(self, *texts):
        self.state, self.memories = self.after(), list(map(self.observer.new_memory, self.seats))
        for code in self.codes(texts):
            self.play(code)
        return self

    def play(self, code):
        step, mover = self.kernels.step(code), self.state.asked
        (self.state.play_watched if self.memories else self.state.play)(step)
        for memory in self.memories:
            memory.notice(step, mover, self.state)

    def _written(self):
        pairs, self.tape.length = self.numbers.numbers[: self.tape.length].reshape(-1, 2).tolist(), 0
        return {self.names[int(row)]: amount for row, amount in pairs}

    def read(self, most_moves=8):
        """The features of the state, and of each move by its text."""
        self.observer.memory = self.memories[self.state.asked] if self.memories else None
        assert self.observer.look(self.state, False)
        self.observer.write_state(self.tape)
        state, moves = self._written(), {}
        for move in self.observer.moves[:: 1 + len(self.observer.moves) // most_moves]:
            self.observer.write_move(move, self.tape)
            moves[self.text(*self.kernels.codes([move]))] = self._written()
        return state, moves
