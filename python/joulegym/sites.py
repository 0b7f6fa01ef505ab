"""The PettingZoo environment, in which each site is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from joulegym._copies import METADATA
from joulegym._env import Env
from joulegym._readers import Info, Observation
from joulegym._state import State


def _zeros_like(observation: Observation) -> Observation:
    if isinstance(observation, dict):
        return {key: np.zeros_like(part) for key, part in observation.items()}
    return np.zeros_like(observation)


class _AllSites(Env):
    _site_returns = True

    def site_returns(self) -> NDArray[np.float64]:
        returns: NDArray[np.float64] = self._copies.shared.arrays["site_return"][0].copy()
        return returns


class SitesEnv(AECEnv):  # type: ignore[misc]
    """The site that has a decision to take has the turn, and each is paid its own share of the objective.

    The keyword arguments are those of `Settings`, but the sites route on `clusters-light` unless told otherwise.
    """

    metadata = {**METADATA, "name": "joulegym_sites_v0", "is_parallelizable": False}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__()
        self._env = _AllSites(render_mode, **{"scenario": "clusters-light", "decision": "route", **settings})
        self.render_mode, self.feature_names = render_mode, self._env.feature_names
        self.possible_agents = list(self._env.site_names)
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            self.observation_spaces[agent], self.action_spaces[agent] = self._env._copies.new_spaces()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        # PettingZoo's checker passes {"options": 1}, and requires that to be ignored.
        options = {key: value for key, value in (options or {}).items() if key != "options"}
        observation, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, Info] = {agent: {} for agent in self.agents}
        self._seen = {agent: _zeros_like(observation) for agent in self.agents}
        self._paid = np.zeros(len(self.agents))
        self._give_turn(observation, info)

    def observe(self, agent: str) -> Observation:
        """Return what an agent saw at its latest turn, or zeros before its first."""
        return self._seen[agent]

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        observation, _, terminated, truncated, info = self._env.step(action)
        returns = self._env.site_returns()
        self.rewards, self._paid = dict(zip(self.agents, (returns - self._paid).tolist(), strict=True)), returns
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._give_turn(observation, info)
        if terminated or truncated:
            self.terminations = dict.fromkeys(self.agents, terminated)
            self.truncations = dict.fromkeys(self.agents, truncated)
        if "summary" in info:
            self.infos = {agent: {**own, "summary": info["summary"]} for agent, own in self.infos.items()}

    def _give_turn(self, observation: Observation, info: Info) -> None:
        agent: str = self.possible_agents[info["site"]]
        self.agent_selection, self._seen[agent], self.infos[agent] = agent, observation, info

    def site_state(self, *tables: str) -> State:
        """Return `Env.state` for the site that has the turn. PettingZoo keeps the name state for a global array."""
        return self._env.state(*tables)

    def render(self) -> Any:
        """Return a picture of all sites' hosts, as an RGB array."""
        return self._env.render()

    def close(self) -> None:
        self._env.close()
