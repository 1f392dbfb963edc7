"""Which games to play. A game is decided by the plan's seed and the game's own number, counted from 1."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from rulewright.bots import arena
from rulewright.bots.agent import generator
from rulewright.bots.learning import training
from rulewright.bots.learning.model import TrainedModel
from rulewright.bots.registry import BotSpec
from rulewright.bots.trials import TrialDesign
from rulewright.diagnostics import PlayError
from rulewright.lab import RunError
from rulewright.lab.subjects import Catalogue, catalogue_of
from rulewright.lab.tournament import Standings
from rulewright.runtime.history import History
from rulewright.runtime.simulator import STEP_LIMIT, Engine, GameRecord, Simulator, Topic, simulator
from rulewright.session.game import Game
from rulewright.session.match import Match
from rulewright.session.recipe import Recipe

MAX_GAMES = 10**15
_REPLAYED_GAMES, _REPLAYED_STEPS = 10, 2_000
_BLOCKS = 64


@frozen(eq=False)
class Version:
    """A game, a variant or a setting of one, ready to be played. `notify` is told of compiling and training for it.

    Another process makes it again from its recipe, and is sent what the bot `learned` knows of it.
    """

    label: str
    game: Game
    simulator: Simulator
    notify: Callable[[str], None] | None = None

    @staticmethod
    def of(label: str, game: Game, engine: Engine, notify: Callable[[str], None] | None = None) -> Version:
        return Version(label, game, simulator(game.graph, engine, notify), notify)

    @property
    def catalogue(self) -> Catalogue:
        return catalogue_of(self.simulator.codebook)

    def match(self, record: GameRecord, seed: int) -> Match:
        """A game as a match. If a step made the rules fail, the match stops before it."""
        try:
            return Match.from_steps(self.game, map(self.simulator.codebook.text, record.steps), seed)
        except PlayError as error:
            if not error.moves:
                message = f"the game cannot be saved, as the rules fail before its first step:\n{error}"
                raise RunError(message) from None
            return Match.from_steps(self.game, error.moves[:-1], seed)

    def __reduce__(self) -> tuple[Callable[..., Version], tuple[object, ...]]:
        return _remade, (self.label, self.game.recipe, self.simulator.engine, training.models.get(self.game.graph))


def _remade(label: str, recipe: Recipe, engine: Engine, trained: TrainedModel | PlayError | None) -> Version:
    version = Version.of(label, Game(recipe), engine)
    if trained:
        training.models[version.game.graph] = trained
    if version.simulator.engine != engine:
        # The engines draw differently from a seed, so the games would not be the same ones.
        raise RunError("a worker cannot run native code; mend its llvmlite, or use --engine interpreter")
    return version


@frozen
class TrialScoring:
    """The `subjects` of some trials, what counts as a win in them, and each seat's `usual` share of wins.

    That is taken off, to lessen the noise. With `whole_wins`, each of a winning side has a whole win. Where a game's
    own wins tell nothing, a win is a score above `par`.
    """

    subjects: tuple[Topic, ...]
    usual: tuple[float, ...]
    whole_wins: bool
    par: float | None


@frozen(eq=False)
class Plan:
    """The games to play of one version.

    `bots` are seated as in the first game. The first `sample` games are replayed, to see what happened in them.
    A game is unfinished after `limit` decisions, or `STEP_LIMIT` chance steps at the least.
    With `columns`, each game also gives a row of CSV. `standings` tell how `auto` chose the bots. A plan that is
    `paired` with others on the same seeds is also tallied in blocks of consecutive games, which stand for the games in
    their comparison. With a `design`, its games have randomised trials, which are tallied by `scoring`.
    Each bot makes its first `opening` choices at random.
    """

    version: Version
    bots: tuple[BotSpec, ...]
    seed: int
    games: int
    sample: int
    limit: int
    columns: tuple[str, ...] = ()
    standings: Standings | None = None
    paired: bool = False
    design: TrialDesign | None = None
    scoring: TrialScoring | None = None
    opening: int = 0

    def __attrs_post_init__(self) -> None:
        for bot in self.bots:  # Now, and not in each worker.
            bot.prepare(self.version.game.graph, self.version.notify)

    @property
    def all_random(self) -> bool:
        return arena.all_random(self.bots) and self.design is None

    @property
    def bot_names(self) -> list[str]:
        """Each bot once."""
        return list(dict.fromkeys(map(str, self.bots)))

    def blocks(self, numbers: range) -> Iterator[tuple[int, range]]:
        """Some games, parted where a block ends, with the number of each part's block."""
        size = -(-self.games // _BLOCKS) if self.paired else self.games
        for block in range((numbers.start - 1) // size, (numbers.stop - 2) // size + 1):
            yield block, range(max(numbers.start, block * size + 1), min(numbers.stop, (block + 1) * size + 1))

    def lineup(self, number: int) -> tuple[BotSpec, ...]:
        """The bots of a game, by seat. From one game to the next, every bot moves one seat on."""
        cut = (1 - number) % len(self.bots)
        return self.bots[cut:] + self.bots[:cut]

    def seeds(self, numbers: range) -> NDArray[np.uint64]:
        # Hashed, so that runs with neighbouring seeds share no games.
        origin = np.uint64(generator("run", self.seed).getrandbits(64))
        seeds = np.arange(numbers.start, numbers.stop, dtype=np.uint64)
        seeds += origin
        return seeds

    def record(self, number: int) -> GameRecord:
        seed = int(self.seeds(range(number, number + 1))[0])
        if self.all_random:
            return self.version.simulator.record(seed, self.limit, STEP_LIMIT)
        return arena.play(self.version.simulator, self.lineup(number), seed, self.limit, self.design, self.opening)

    def match(self, number: int) -> Match:
        return self.version.match(self.record(number), self.seed)

    def first_games(self, most: int) -> Iterator[Sequence[History]]:
        """The points of its first few games, on the interpreter. Longer games give fewer."""
        left = _REPLAYED_STEPS
        for number in range(1, 1 + min(most, _REPLAYED_GAMES)):
            yield (points := self.match(number).history.since())
            if (left := left - len(points)) <= 0:
                return
