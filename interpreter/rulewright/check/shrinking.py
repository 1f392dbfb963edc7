"""Makes the steps that lead to an error fewer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from rulewright.check.findings import key
from rulewright.diagnostics import PlayError, Problem
from rulewright.interpreter import EvalError, Position
from rulewright.runtime import History
from rulewright.runtime.work import MeteredMachine, OutOfWork
from rulewright.session.scenarios import Step, next_step

_TRIED_AT_EACH_END = 3  # Of the list of other moves.
_SHORT = 40  # Steps, up to which other moves are tried as well.


class Shrinker:
    """Shortens a failing game. `inspect` raises the errors that a position has although play reached it."""

    def __init__(
        self, machine: MeteredMachine, problem: Problem, steps: Sequence[Step], inspect: Callable[[Position], None]
    ) -> None:
        self.machine = machine
        self.problem = problem
        self.steps = list(steps)
        self._inspect = inspect

    def shrink(self) -> None:
        """Shrinks until nothing helps, or the budget is spent. `problem` then tells the values that `steps` lead to."""
        with suppress(OutOfWork):
            while self.steps:
                before = len(self.steps)
                for size in _sizes(before):
                    self._cut(size)
                if len(self.steps) == before and not self._swap():
                    return

    def _cut(self, size: int) -> None:
        """Tries leaving out each stretch of this size."""
        history = History.start(self.machine)
        while (at := history.depth) < len(self.steps):
            if self._try(history, self.steps[at + size :]):
                continue
            stride = size if size > _SHORT // 4 else 1
            if at + stride >= len(self.steps):
                break
            history = history.replay(step.text for step in self.steps[at : at + stride])

    def _swap(self) -> bool:
        """Tries another move or outcome in each place, as a higher roll may get there sooner."""
        history = History.start(self.machine)
        for at, (word, text) in enumerate(self.steps if len(self.steps) <= _SHORT else ()):
            others = [each for each in history.moves() if each != text]
            for other in dict.fromkeys([*reversed(others[-_TRIED_AT_EACH_END:]), *others[:_TRIED_AT_EACH_END]]):
                if self._try(history, [Step(word, other), *self.steps[at + 1 :]]):
                    return True
            if at + 1 < len(self.steps):
                history = history.play(text)
        return False

    def _try(self, history: History, rest: Sequence[Step]) -> bool:
        """Plays on, skipping what is no longer legal, and keeps the result if it fails alike but sooner."""
        played, offered = self.steps[: history.depth], self.machine.steps
        self.machine.budget.spent += len(self.steps)
        try:
            for step in rest:
                while (
                    history.position.at_chance
                    and step.text not in offered(history.position)
                    and len(played) < len(self.steps)
                ):
                    played.append(Step("chance", next(iter(offered(history.position)))))
                    history = history.play(played[-1].text, branching=True)
                    if step.word == "chance":
                        break
                else:
                    if step.text in offered(history.position) and step == next_step(history, step.text):
                        played.append(step)
                        history = history.play(step.text, branching=True)
                self._inspect(history.position)
        except (EvalError, PlayError) as error:
            if key(error.problem) == key(self.problem) and len(played) < len(self.steps):
                self.problem, self.steps = error.problem, played
                return True
        return False


def _sizes(steps: int) -> Iterator[int]:
    """Halves, quarters and so on, and then every small size: a round of turns has to go as one."""
    size = steps // 2
    while size > 8:
        yield size
        size //= 2
    yield from range(min(8, steps), 0, -1)
