"""Plays a game on both executors at once, and compares all that they show."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import numpy as np

import rulewright
from native.stepping import Stepper
from rulewright.graph.tensors import tensor_plan
from rulewright.interpreter import Machine
from rulewright.runtime import native_points
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.history import History
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.model import CHANCE, FAILED, OVER, GaveUp
from rulewright.runtime.native_points import NativePoint, native_game
from rulewright.runtime.simulator import Games


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except rulewright.PlayError as error:
        return error


def shown_at(point, players):
    """All that a point tells without its history, as text, so that order and types count."""
    views = [outcome(point.view, seat) for seat in (None, *range(1, players + 1))]
    told = [point.seat, point.over, point.depth, point.moves(), point.weights(), outcome(point.standings), views]
    return json.dumps(told, default=lambda each: repr((each, getattr(each, "moves", None))))


def follow_points(graph, seed, most_steps=10_000, every=1):
    """Plays a game as matches do, with chance by the seed or by hand. Gives how many steps native code took."""
    random, game, taken = Random(seed), native_game(Machine(graph)), 0
    if game is None:
        assert len(NativeSimulator(graph)._executable.initial) > native_points._MAX_STATE_BYTES
        return 0
    if not isinstance(theirs := outcome(History.start, Machine(graph)), History):
        assert game.origin is None
        return 0
    ours = game.origin
    for number in range(most_steps):
        if number % every == 0 or theirs.over:
            assert shown_at(ours, graph.players) == shown_at(theirs, graph.players), theirs.steps
        if theirs.over:
            break
        step, chance = random.choice(theirs.moves()), random.choice([None, seed, seed - 2**70])
        arguments = step, chance, theirs.depth + random.choice([2, 100])
        if isinstance(expected := outcome(theirs.after, *arguments), History):
            ours, theirs, taken = ours.after(*arguments), expected, taken + 1
            assert isinstance(ours, NativePoint), f"native code gave up after {theirs.steps}"
        else:
            error = outcome(ours.after, *arguments)
            assert (str(error), error.moves) == (str(expected), expected.moves)
    assert ours.history.steps == theirs.steps
    return taken


class Pair:
    """Native code must fail exactly where the interpreter does, and may give up nowhere else."""

    def __init__(self, graph, encodes=False):
        self.graph, self.encodes = graph, encodes
        self.native, self.reference = NativeSimulator(graph, encodes=encodes), InterpreterSimulator(graph)
        self.ours, self.theirs = Stepper(self.native), Stepper(self.reference)

    def after(self, steps=(), states=(None, None)):
        """The two states after some steps, or None if the rules fail on both."""
        theirs = self.theirs.after(steps, states[1])
        try:
            ours = self.ours.after(steps, states[0])
        except GaveUp:
            assert theirs.asked == FAILED, "native code gave up"
            return None
        assert ours.asked == theirs.asked, theirs.error
        return None if ours.asked == FAILED else (ours, theirs)

    def compare(self, ours, theirs):
        steps = theirs.history.steps
        assert self.ours.moves(ours) == self.theirs.moves(theirs), f"moves after {steps}"
        assert list(map(self.ours.text, self.ours.moves(ours))) == theirs.history.moves(), f"texts after {steps}"
        assert self.ours.fields(ours) == self.theirs.fields(theirs), f"fields after {steps}"
        questions = [("results",), ("measures",), *(("guide", number) for number in range(len(self.graph.guides)))]
        questions += [("weights",)] * (ours.asked == CHANCE) + [("teams",)] * bool(self.graph.team)
        for name, *arguments in questions:
            asked = theirs.clone()
            expected = getattr(asked, name)(*arguments)
            try:
                assert getattr(ours, name)(*arguments) == expected, f"{name} after {steps}"
            except GaveUp:
                assert asked.error, f"native code gave up in {name}"
        if self.encodes:
            self.compare_rows(ours, theirs)

    def compare_rows(self, ours, theirs):
        plan = tensor_plan(self.graph)
        for seat in range(self.graph.players):
            found, expected = np.full((2, plan.size + 1), 7, np.float32)
            if not theirs.clone().encode(seat, expected.ctypes.data):
                with suppress(GaveUp):
                    assert not ours.encode(seat, found.ctypes.data)
                return
            assert ours.encode(seat, found.ctypes.data) and found[-1] == 7
            wrong = [name for name, part in plan.parts.items() if (found[part.cells] != expected[part.cells]).any()]
            assert not wrong, f"the row of seat {seat} after {theirs.history.steps}"

    def play(self, seed, most_steps=10_000, retries=0):
        """A game chosen here, step by step. After an error it tries another step, up to so many times."""
        random, steps, states = Random(seed), [], self.after()
        while states and len(steps) < most_steps:
            before, theirs = states, states[1]
            self.compare(*states)
            if theirs.asked == OVER:
                break
            step = random.choices(theirs.moves(), theirs.weights() if theirs.asked == CHANCE else None)
            while not (states := self.after(step, before)) and retries:
                step, retries = [random.choice(theirs.moves())], retries - 1
            steps += step
        if states:  # Nothing from the stack may come into a state, or a seed would not repeat a search.
            with ThreadPoolExecutor(1) as thread:
                assert states[0].same_as(thread.submit(self.ours.after, steps).result())
        return steps

    def replay(self, seed, limit=10_000):
        """A game chosen by native code, which samples its moves, must be a game on the interpreter too."""
        record, games = self.native.record(seed, limit), self.native.games([seed], limit)
        expected = self.reference.finish(record.steps, seed, limit)
        assert record._replace(error=str(record.error)) == expected._replace(error=str(expected.error))
        assert np.array_equal(games.columns, Games.of(self.reference.codebook, [expected]).columns)
        return record
