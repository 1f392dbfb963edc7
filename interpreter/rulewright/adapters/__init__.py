"""Any game as a vector environment, a PettingZoo environment or an OpenSpiel game. These three are the interface."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rulewright.adapters.setup import MAX_NUMBER, MAX_PICK, MAX_STEPS, Reward, Settings, Setup
from rulewright.diagnostics import Error
from rulewright.session.game import Game

if TYPE_CHECKING:
    import pettingzoo
    import pyspiel

    from rulewright.adapters.vector import VectorEnv

__all__ = ["openspiel_game", "pettingzoo_env", "vector_env"]


def vector_env(
    game: Game,
    n: int,
    *,
    bots: Mapping[str, str] | None = None,
    threads: int = 1,
    reward: Reward | None = None,
    max_steps: int = MAX_STEPS,
    max_number: int = MAX_NUMBER,
    max_pick: int = MAX_PICK,
) -> VectorEnv:
    """`n` games that take a step together, each of which starts again when it ends. It needs only NumPy.

    `bots` seats built-in bots, as in `{"p2": "greedy"}`. The results are the same for any number of `threads`. The
    arguments that `pettingzoo_env` shares mean the same.
    """
    from rulewright.adapters.vector import VectorEnv

    return VectorEnv(Setup(game, Settings(reward, max_steps, max_number, max_pick)), n, bots, threads)


def pettingzoo_env(
    game: Game,
    *,
    reward: Reward | None = None,
    max_steps: int = MAX_STEPS,
    max_number: int = MAX_NUMBER,
    max_pick: int = MAX_PICK,
    render_mode: str | None = None,
) -> pettingzoo.AECEnv:
    """An AEC environment whose agents are "p1", "p2" ..., each observing only its own view.

    `reward` is "win" or "score", paid at the end, or "score_change". A game is cut short after `max_steps` moves and
    chance outcomes. Where the rules set no bound, actions cover numbers up to `max_number` and picks of up to
    `max_pick` items.
    """
    _require("pettingzoo")
    from rulewright.adapters.zoo import environment

    return environment(Setup(game, Settings(reward, max_steps, max_number, max_pick)), render_mode)


def openspiel_game(
    game: Game,
    *,
    reward: Reward | None = None,
    max_steps: int = MAX_STEPS,
    max_number: int = MAX_NUMBER,
    max_pick: int = MAX_PICK,
    score_range: tuple[int, int] | None = None,
    score_sum: int | None = None,
) -> pyspiel.Game:
    """An OpenSpiel game with explicit chance. The arguments that `pettingzoo_env` shares mean the same.

    With `reward="score"`, `score_range` and `score_sum` tell OpenSpiel what holds at the end of every game.
    """
    _require("pyspiel")
    from rulewright.adapters.spiel import SpielGame

    return SpielGame(Setup(game, Settings(reward, max_steps, max_number, max_pick, score_range, score_sum)))


class _MissingExtra(Error, ImportError):
    pass


def _require(module: str) -> None:
    if find_spec(module) is None:
        advice = 'in a checkout of rulewright, run: pip install ".[rl]"'
        raise _MissingExtra(f"this needs {module}, which the `rl` extra brings where it has a wheel; {advice}")
