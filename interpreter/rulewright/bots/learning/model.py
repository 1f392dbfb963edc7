"""All that `learned` knows of a game, as plain data, and the kernels that are made from it."""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.learning.agents import Manner, NetworkEvaluator, PolicyAgent
from rulewright.bots.learning.layers import STATISTICS, Layer
from rulewright.bots.learning.network import NARROW, WIDE, Critic, Policy, Weights
from rulewright.bots.learning.rewards import MEASURES, Aim, Rewards
from rulewright.bots.sides import Sides, side_settings
from rulewright.graph.game import Graph
from rulewright.runtime.features import FeatureReader, Observer
from rulewright.runtime.model import LANES, Floats
from rulewright.runtime.simulator import Kernels

_READS_FEATURES = (True, False, True, True, False, False)
"""For each of a model's layers."""


class TrainedModel(NamedTuple):
    """A game's features, its networks' layers, the `Aim` of its rewards, and the decisions in a usual game."""

    features: FeatureReader
    policy: list[Layer]
    critic: list[Layer]
    aim: Aim
    length: float

    @staticmethod
    def blank(graph: Graph, features: FeatureReader) -> TrainedModel:
        rows, outputs, scales = features.state_rows, graph.players + -graph.players % LANES, Floats(2 * MEASURES)
        scales.numbers[1::2] = 1
        policy = [_layer(rows, WIDE), _layer(WIDE, 3 * NARROW), _layer(len(features.names), NARROW)]
        critic = [_layer(rows, WIDE), _layer(WIDE, NARROW), _layer(WIDE + NARROW, outputs)]
        return TrainedModel(features, policy, critic, Aim.of(graph, scales), 1.0)

    @property
    def layers(self) -> list[Layer]:
        return self.policy + self.critic

    def inheriting(self, base: TrainedModel) -> TrainedModel:
        """Takes over what was learned of another version of the game. A row of features is known by its name."""
        numbers = {name: row for row, name in enumerate(base.features.names)}
        named = [(row, numbers[name]) for row, name in enumerate(self.features.names) if name in numbers]
        for own, old, reads_features in zip(self.layers, base.layers, _READS_FEATURES, strict=True):
            rows, old_rows = (len(each.statistics) // STATISTICS - 1 for each in (own, old))
            pairs = named if reads_features else enumerate(range(rows))
            kept = [(row, old_row) for row, old_row in pairs if row < rows and old_row < old_rows]
            targets, sources = map(list, zip(*kept, (rows, old_rows), strict=True))  # The last is the bias.
            for target, source in zip(own, old, strict=True):
                new, given = target.numbers.reshape(rows + 1, -1), source.numbers.reshape(old_rows + 1, -1)
                width = min(new.shape[1], given.shape[1])
                new[targets, :width] = given[sources, :width]
        self.aim.scales.copy_from(base.aim.scales)
        return self._replace(length=base.length)

    def observer(self, kernels: Kernels) -> Observer:
        return kernels.new(Observer, kernels.model, self.features.tables(kernels))

    def rewards(self, kernels: Kernels, graph: Graph) -> Rewards:
        kernels.lend(self.aim.scales)
        return kernels.new(Rewards, kernels.model, kernels.new(Sides, *side_settings(graph)), self.aim)

    def agent(self, kernels: Kernels, graph: Graph) -> PolicyAgent:
        policy = kernels.new(Policy, kernels.model, lent(kernels, self.policy))
        return kernels.new(PolicyAgent, self.observer(kernels), policy, Manner.of(graph, self.length))

    def evaluator(self, kernels: Kernels, graph: Graph, agent: PolicyAgent) -> NetworkEvaluator:
        critic, rewards = kernels.new(Critic, kernels.model, lent(kernels, self.critic)), self.rewards(kernels, graph)
        return kernels.new(NetworkEvaluator, kernels.model, agent, self.observer(kernels), critic, rewards)


def lent(kernels: Kernels, layers: list[Layer]) -> Weights:
    """Some layers' weights, which kernels then use where they lie."""
    kernels.lend(*(weights := Weights(*(layer.weights for layer in layers))))
    return weights


def _layer(rows: int, width: int) -> Layer:
    return Layer(Floats((rows + 1) * width), Floats((rows + 1) * STATISTICS))
