"""The vector environment behind Stable-Baselines3's own vector interface."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from joulegym._readers import Observation
from joulegym._vector import VectorEnv, of_copy


class SB3VecEnv(VecEnv):
    """`num_envs` copies of an environment, for any of SB3's learners. The keyword arguments are those of `Settings`."""

    def __init__(self, num_envs: int, **settings: Any) -> None:
        self.env = VectorEnv(num_envs, AutoresetMode.SAME_STEP, **settings)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Observation:
        if any(options != self._options[0] for options in self._options):
            raise ValueError("all copies must be given the same options")
        observations, info = self.env.reset(seed=self._seeds, options=self._options[0])
        self.reset_infos = [of_copy(info, i) for i in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        dones, last, last_observations = terminated | truncated, info.pop("final_info", {}), info.pop("final_obs", [])
        infos = [of_copy(info, i) for i in range(self.num_envs)]
        for i in np.flatnonzero(dones).tolist():
            self.reset_infos[i], infos[i] = infos[i], of_copy(last, i)
            infos[i]["terminal_observation"] = last_observations[i]
            infos[i]["TimeLimit.truncated"] = bool(truncated[i] and not terminated[i])
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> tuple[Any, ...]:
        return self.env.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError("the copies live in the Go process, and have no attributes to set")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        each = self.env.call(method_name, *args, **kwargs)
        return [each[i] for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
