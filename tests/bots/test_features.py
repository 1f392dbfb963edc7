"""The features that a learner reads from a state."""

from collections import Counter

import pytest

import rulewright
from native.stepping import Stepper
from rulewright.runtime.features import FeatureTable
from rulewright.runtime.simulator import simulator

EVERY_TYPE = """
game "Every type" for 3 players
kind Gem: ruby, jade, opal
state chest: bag of Gem
state sizes: set of -5..5000
state queue: list of Player?
state best: Gem?
state huge: int?
each Gem has keeper: Player?
each Player has rival: Player?
each Player has liked: set of Gem
each Player has rolls: list of 1..6
each Player has points: int
rank p by p.points
phase main:
    repeat 4:
        for player in Player:
            ask player:
                action take(gem: Gem):
                    chest += gem
                    best = gem
                    gem.keeper = player
                    player.liked += gem
                action envy(other: Player):
                    player.rival = other
                    queue += other
                action roll(n: 1..6):
                    player.rolls += n
                    player.points -= n
                    sizes += n * 700
                    huge = n * 1000000
"""


class Reader(Stepper):
    def __init__(self, game, engine):
        super().__init__(simulator(game.graph, engine))
        self.features, self.state = FeatureTable.of(self.simulator.codebook).reader(self.kernels), self.after()

    def snapshot(self):
        self.state.snapshot(words := [0] * self.features.words)
        return words

    def amounts(self):
        return Counter({(row, owner): amount for row, owner, amount in self.features.found if amount})

    def read(self):
        self.features.read(self.snapshot())
        return self.amounts()


@pytest.fixture(scope="module")
def every_type(tmp_path_factory):
    (path := tmp_path_factory.mktemp("features") / "every.rules").write_text(EVERY_TYPE)
    return rulewright.load(path)


@pytest.mark.parametrize("name", [None, "amyitis", "hearts"])
def test_the_executors_agree_and_changes_add_up(every_type, name):
    game = rulewright.load(name) if name else every_type
    native, interpreted = Reader(game, "native"), Reader(game, "interpreter")
    first, start = native.snapshot(), native.read()
    for code in native.simulator.record(1).steps[:-1][:70]:
        for reader in (native, interpreted):
            reader.state.play(reader.kernels.step(code))
        whole = native.read()
        assert whole == interpreted.read()
        native.features.read_change(first, native.snapshot())
        change = native.amounts()
        assert all(start[key] + change[key] == pytest.approx(whole[key]) for key in {*start, *change, *whole})
    assert whole != start


def test_seats_share_their_rows(every_type):
    def gains(*moves):
        reader = Reader(every_type, "native")
        for move in moves:
            before, reader.state = reader.read(), reader.after([move], reader.state)
        return reader.read() - before

    first, second = gains("envy p2"), gains("roll 1", "envy p3")
    assert {row for row, owner in first if owner == 0} == {row for row, owner in second if owner == 1}
    assert gains("envy p3") != first
