"""Makes the steps that lead to an error fewer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from rulewright.check.budget import Exhausted, MeteredMachine
from rulewright.check.findings import key
from rulewright.diagnostics import Problem
from rulewright.interpreter import EvalError, Position

Step = tuple[str, str]
"""Either "move" or "chance", and the text."""

_TRIED_AT_EACH_END = 3  # Of the list of other moves.
_SHORT = 40  # Steps, up to which other moves are tried as well.


class Shrinker:
    """`inspect` raises the faults that a position has although the engine reached it."""

    def __init__(
        self, machine: MeteredMachine, problem: Problem, steps: Sequence[Step], inspect: Callable[[Position], None]
    ) -> None:
        self.machine = machine
        self.problem = problem
        self.steps = list(steps)
        self._inspect = inspect

    def shrink(self) -> None:
        """Until nothing helps, or the budget is spent. `problem` then tells the values that `steps` lead to."""
        with suppress(Exhausted):
            while self.steps:
                before = len(self.steps)
                for size in _sizes(before):
                    self._cut(size)
                if len(self.steps) == before and not self._swap():
                    return

    def _cut(self, size: int) -> None:
        """Tries leaving out each stretch of this size."""
        position, at = self.machine.start(), 0
        while at < len(self.steps):
            if self._try(position, at, self.steps[at + size :]):
                continue
            stride = size if size > _SHORT // 4 else 1
            if at + stride >= len(self.steps):
                break
            for _, text in self.steps[at : at + stride]:
                position = self.machine.play(position, text)
            at += stride

    def _swap(self) -> bool:
        """Tries another move or outcome in each place, as a higher roll may get there sooner."""
        position = self.machine.start()
        for at, (kind, text) in enumerate(self.steps if len(self.steps) <= _SHORT else ()):
            others = [each for each in self.machine.steps(position) if each != text]
            for other in dict.fromkeys([*reversed(others[-_TRIED_AT_EACH_END:]), *others[:_TRIED_AT_EACH_END]]):
                if self._try(position, at, [(kind, other), *self.steps[at + 1 :]]):
                    return True
            if at + 1 < len(self.steps):
                position = self.machine.play(position, text)
        return False

    def _try(self, position: Position, at: int, rest: Sequence[Step]) -> bool:
        """Plays on from the position after `at` steps, and keeps the result if it fails alike, but sooner."""
        played = self.steps[:at]
        self.machine.budget.spent += len(self.steps)
        try:
            for kind, text in rest:
                while position.at_chance and text not in self.machine.steps(position) and len(played) < len(self.steps):
                    played.append(("chance", next(iter(self.machine.steps(position)))))
                    position = self.machine.play(position, played[-1][1])
                    if kind == "chance":
                        break
                else:
                    if text in self.machine.steps(position) and position.at_chance == (kind == "chance"):
                        played.append((kind, text))
                        position = self.machine.play(position, text)
                self._inspect(position)
        except EvalError as fault:
            if key(fault.problem) == key(self.problem) and len(played) < len(self.steps):
                self.problem, self.steps = fault.problem, played
                return True
        return False


def _sizes(steps: int) -> Iterator[int]:
    """Halves, quarters and so on, and then every small size: a round of turns has to go as one."""
    size = steps // 2
    while size > 8:
        yield size
        size //= 2
    yield from range(min(8, steps), 0, -1)
