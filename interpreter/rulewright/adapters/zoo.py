"""The PettingZoo environment."""

from __future__ import annotations

import json
import random
from typing import Any, ClassVar, SupportsIndex

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from rulewright.adapters.episode import Episode
from rulewright.adapters.setup import Setup
from rulewright.diagnostics import wrong_call
from rulewright.runtime.history import checked_seed


def environment(setup: Setup, render_mode: str | None) -> AECEnv:
    return _Ordered(Environment(setup, render_mode))


class _Forwarded:
    """An attribute that a wrapper reads from its environment, unless it is given its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, wrapper: _Ordered, owner: type) -> Any:
        return getattr(wrapper.env, self._name)


class _Ordered(OrderEnforcingWrapper):  # type: ignore[misc]
    """PettingZoo's check of the order of calls. Its own way to an attribute would take longer than a move does."""

    agents, agent_selection, rewards, _cumulative_rewards = (_Forwarded() for _ in range(4))
    terminations, truncations, infos = (_Forwarded() for _ in range(3))

    def __str__(self) -> str:
        return str(self.env)


class Environment(AECEnv):  # type: ignore[misc]
    _cumulative_rewards: dict[str, float]
    agent_selection: str
    metadata: ClassVar = {"name": "rulewright", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, setup: Setup, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise wrong_call(f'render_mode is "ansi" or None, not {render_mode!r}')
        self.render_mode = render_mode
        self.possible_agents = list(setup.game.graph.seats.members)
        self.action_names = setup.moves.texts
        self.observation_parts = {name: part.cells for name, part in setup.encoder.parts.items()}
        self.action_spaces = {agent: spaces.Discrete(setup.moves.size) for agent in self.possible_agents}
        self.observation_spaces = {agent: _observation_space(setup) for agent in self.possible_agents}
        self._setup = setup
        self._seeds = random.Random()

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Starts a game. A seed gives the draws of `game.start(seed)`, and those of later unseeded resets."""
        if seed is None:
            self._seed = self._seeds.getrandbits(64)
        else:
            self._seed = checked_seed(seed)
            self._seeds.seed(self._seed)
        self.agents = self.possible_agents.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._enter(Episode.start(self._setup, self._seed), {})

    def step(self, action: SupportsIndex) -> None:
        """Plays an action. Whatever this raises, the environment stays as it was."""
        if self._episode.ended:
            self._was_dead_step(action)
        else:
            owed = self._cumulative_rewards | {self.agent_selection: 0.0}
            self._enter(self._episode.after_action(action, self._seed), owed)

    def observe(self, agent: str) -> dict[str, Any]:
        if agent not in self.possible_agents:
            raise wrong_call(f"there is no agent {agent!r}", f"the agents are {', '.join(self.possible_agents)}")
        seat, mask = self.possible_agents.index(agent) + 1, np.zeros(self._setup.moves.size, np.int8)
        if seat == self._episode.asked:
            mask.put(self._actions, 1)
        return {"observation": self._episode.row(seat, np.array), "action_mask": mask}

    def render(self) -> str | None:
        """The view of the asked player, or at the end that of an onlooker."""
        if self.render_mode is None:
            return None
        return json.dumps(self._episode.point.view(self._episode.asked), indent=2, ensure_ascii=False)

    def close(self) -> None:
        """There is nothing to release."""

    def _enter(self, episode: Episode, owed: dict[str, float]) -> None:
        """Goes on to an episode. What each agent is `owed` is all that it has been paid since it last acted."""
        actions, rewards = episode.actions(), episode.rewards()  # Either may raise, so both come before any change.
        self._episode: Episode = episode
        self._actions = actions
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards = {agent: owed.get(agent, 0.0) + paid for agent, paid in self.rewards.items()}
        self.terminations = dict.fromkeys(self.agents, episode.point.over)
        self.truncations = dict.fromkeys(self.agents, episode.ended and not episode.point.over)
        self.agent_selection = self.agents[(episode.asked or 1) - 1]


def _observation_space(setup: Setup) -> spaces.Dict:
    view = spaces.Box(*setup.encoder.bounds(), dtype=np.float32)
    return spaces.Dict({"observation": view, "action_mask": spaces.Box(0, 1, (setup.moves.size,), np.int8)})
