"""Plays a game on both executors at once, and compares all that they show."""

from random import Random

import rulewright
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.simulator import CHANCE, OVER, Status


class SerialExecutor(NativeSimulator):
    """Native code that may hand over to the interpreter only to have an error worded."""

    def _interpreted(self, state):
        self.handed_over = True
        return super()._interpreted(state)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except rulewright.PlayError as error:
        return error


class Pair:
    def __init__(self, graph):
        self.native, self.reference = SerialExecutor(graph), InterpreterSimulator(graph)

    def both(self, name, ours=(), theirs=()):
        """The two results of a method, or None if both raise the same error."""
        self.native.handed_over = False
        found = outcome(getattr(self.native, name), *ours)
        expected = outcome(getattr(self.reference, name), *theirs)
        if isinstance(expected, Exception) or isinstance(found, Exception):
            assert str(found) == str(expected)
            return None
        assert not self.native.handed_over, f"native code gave up in {name}"
        return found, expected

    def compare(self, ours, theirs):
        assert ours.asked == theirs.asked
        for name in ("moves", "weights", "fields", "result", "guide", "measures"):
            if results := self.both(name, [ours], [theirs]):
                found, expected = (list(each) if name in ("moves", "weights") else each for each in results)
                assert found == expected, (
                    f"{name} after {list(map(self.native.codebook.text, self.native.steps(ours)))}"
                )

    def play(self, seed, most_steps=10_000, retries=0):
        """A game chosen here, step by step. After an error it tries another step, up to so many times."""
        random, steps = Random(seed), []
        states = self.both("start")
        while states and len(steps) < most_steps:
            ours, theirs = states
            assert type(ours) is not type(theirs), "native code gave up"
            self.compare(ours, theirs)
            if ours.asked == OVER:
                break
            weights = self.reference.weights(theirs) if ours.asked == CHANCE else None
            step = random.choices(self.reference.moves(theirs), weights)
            while not (states := self.both("after", [ours, step], [theirs, step])) and retries:
                step, retries = [random.choice(self.reference.moves(theirs))], retries - 1
            steps += step
        return steps

    def replay(self, seed, limit=10_000):
        """A game chosen by native code, which samples its moves, must be a game on the interpreter too."""
        record, games = self.native.record(seed, limit), self.native.games([seed], limit)
        assert games.status[0] == record.status
        expected, row = self.reference.finish(record.steps, seed, limit)
        assert (record.status, list(record.steps), str(record.error)) == (
            expected.status,
            expected.steps,
            str(expected.error),
        )
        assert games.decisions[0] == row[1]
        if record.status == Status.FINISHED:
            measures = [games.NONE if value != value else value for value in games.measures[0]]
            assert [*games.places[0], *games.won[0], *games.scores[0], *measures] == row[2:]
        return record
