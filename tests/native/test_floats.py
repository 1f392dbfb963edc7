"""Arrays of 32-bit floats give the same bits in plain Python and on every processor, with vector instructions."""

from __future__ import annotations

import re

import numpy as np
import pytest
from attrs import evolve
from llvmlite import binding

from rulewright.native import jit
from rulewright.native.kernels import GaveUp, scratch
from rulewright.native.kernels.floats import Floats
from rulewright.native.kernels.heap import Heap
from rulewright.native.kernels.translate import translate


class Layer:
    """A layer of rectifiers and a sum, trained by Adam."""

    weights: Floats
    _means: Floats
    _width: int

    def __init__(self, weights: Floats, width: int) -> None:
        self.weights, self._width = Floats(len(weights)), width
        self.weights.copy_from(weights)
        self._means = Floats(len(weights))

    def train(self, inputs: Floats, outputs: Floats, target: float) -> float:
        width = self._width
        with scratch():
            hidden, slopes = Floats(width), Floats(len(self.weights))
            for row, amount in enumerate(inputs):
                hidden.add_scaled(self.weights[row * width : (row + 1) * width], amount)
            hidden.keep_where_positive(hidden)
            error = target - hidden.dot(outputs)
            for row in range(len(inputs)):
                slope = slopes[row * width :][:width]
                slope.fill(error * inputs[row])
                slope.keep_where_positive(hidden)
            outputs.add_scaled(hidden, error / 1000)
            self._means.scale(0.9)
            self._means.add_scaled(slopes, 0.1)
        self.weights.add_scaled(self._means, 0.001)
        inputs[-1] += error / 1000
        return error

    def dot(self, one: Floats, other: Floats) -> float:
        return one.dot(other)

    def shift(self, numbers: Floats, target: int, source: int, count: int) -> None:
        numbers[target : target + count].add_scaled(numbers[source : source + count], 2.0)

    def gather(self, sums: Floats, matrix: Floats, pairs: Floats) -> None:
        sums.add_rows(matrix, pairs)

    def scatter(self, row: Floats, matrix: Floats, pairs: Floats) -> None:
        row.add_to_rows(matrix, pairs)

    def hold(self, numbers: Floats) -> None:
        with scratch():
            self.weights = numbers
        self.weights.scale(2.0)

    def item(self, at: int) -> float:
        return self.weights[at]


HOST = jit.host()
GENERIC = evolve(HOST, processor="x86-64" if HOST.triple.startswith("x86_64") else "generic", features="")


@pytest.fixture(scope="module", params=[HOST, GENERIC], ids=["host", "generic"])
def heap(request):
    return Heap([Layer], request.param)


def floats(numbers):
    array = Floats(len(numbers))
    array.numbers[:] = numbers
    return array


@pytest.mark.parametrize("width", [0, 1, 15, 16, 17, 64, 83])
def test_training_gives_the_same_bits(heap, width):
    def trained(new):
        generator = np.random.default_rng(width)
        layer, outputs = new(Layer, floats(generator.normal(size=5 * width)), width), floats(generator.random(width))
        inputs = floats(generator.normal(size=5))
        errors = [layer.train(inputs, outputs, 1.5) for _ in range(30)]
        return errors, [each.numbers.tobytes() for each in (layer.weights, inputs, outputs)]

    errors, arrays = trained(heap.new)
    assert (errors, arrays) == trained(lambda cls, *arguments: cls(*arguments))
    assert width < 15 or abs(errors[-1]) < abs(errors[0])


def test_a_dot_is_rounded_alike_at_every_size_of_number(heap):
    generator, layer = np.random.default_rng(0), heap.new(Layer, Floats(0), 0)
    for length in range(200):
        one, other = (generator.normal(size=length) * 10.0 ** generator.integers(-24, 20) for _ in range(2))
        assert layer.dot(floats(one), floats(other)).hex() == floats(one).dot(floats(other)).hex()
    assert floats(range(100)).dot(floats([2] * 100)) == 9900


@pytest.mark.parametrize("width", [16, 32, 48, 64, 112, 144])
def test_rows_are_added_alike(heap, width):
    def added(layer):
        generator = np.random.default_rng(width)
        sums, matrix = floats(generator.normal(size=width)), floats(generator.normal(size=7 * width))
        pairs = floats([each for row in (6, 0, 3, 3) for each in (row, generator.normal())])
        expected = sums.numbers + pairs.numbers[1::2] @ matrix.numbers.reshape(7, width)[[6, 0, 3, 3]]
        layer.gather(sums, matrix, pairs)
        assert sums.numbers == pytest.approx(expected, abs=1e-5)
        layer.scatter(sums, matrix, pairs)
        for wrong in (7, -1):
            with pytest.raises(IndexError):
                layer.gather(Floats(width), matrix, floats([wrong, 1]))
        with pytest.raises(ValueError):
            layer.gather(Floats(width - 1), matrix, pairs)
        return sums.numbers.tobytes(), matrix.numbers.tobytes()

    assert added(heap.new(Layer, Floats(0), 0)) == added(Layer(Floats(0), 0))


def test_an_array_that_is_lent_is_used_where_it_lies(heap):
    numbers, layer = floats([1, 2]), heap.new(Layer, Floats(0), 0)
    heap.lend(numbers)
    layer.hold(numbers)
    numbers[0] = 7
    assert (layer.item(0), numbers[1], list(layer.weights)) == (7, 4, [7, 4])


def test_errors_are_the_same(heap):
    for layer in (heap.new(Layer, Floats(3), 1), Layer(Floats(3), 1)):
        with pytest.raises(ValueError):
            layer.dot(Floats(2), Floats(3))
        for wrong in ((3,), (-4,)):
            with pytest.raises(IndexError):
                layer.item(*wrong)
        for wrong in ((0, 2, 2), (-1, 0, 1), (1, 1, -1)):
            with pytest.raises(IndexError):
                layer.shift(Floats(3), *wrong)


def test_views_that_overlap_are_read_before_they_are_written(heap):
    layer, native, plain = heap.new(Layer, Floats(0), 0), floats(range(50)), floats(range(50))
    for shift in ((0, 1, 40), (3, 3, 40), (20, 0, 20)):
        layer.shift(native, *shift)
        Layer.shift(None, plain, *shift)
    assert native.numbers.tobytes() == plain.numbers.tobytes()
    with pytest.raises(GaveUp):
        layer.shift(native, 1, 0, 40)
    with pytest.raises(TypeError, match="two views"):
        layer.dot(native[:30], native[20:])


@pytest.mark.parametrize(
    ("triple", "processor", "vector", "fused"),
    [
        ("x86_64-unknown-linux-gnu", "x86-64", r"\bmulps\b", "fmadd"),
        ("x86_64-unknown-linux-gnu", "znver4", r"\bvmulps\b.*%zmm", "fmadd"),
        ("aarch64-unknown-linux-gnu", "neoverse-n1", r"\bfmul\s+v\d+\.4s", "fmla|fmadd"),
    ],
)
def test_the_code_has_vector_instructions_and_fuses_none(triple, processor, vector, fused):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine(processor, opt=2)
    assembly = machine.emit_assembly(binding.parse_assembly(translate([Layer])))
    assert re.search(vector, assembly) and not re.search(fused, assembly)
