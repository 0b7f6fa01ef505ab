"""Copies of an environment in one Go process: what the single, vector and multi-agent environments share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from joulegym._bridge import Bridge, SharedArrays
from joulegym._picture import draw_hosts
from joulegym._settings import Settings

Observation = NDArray[np.float32]
Info = dict[str, Any]

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}
INFO_KEYS = ("time_s", "step", "site", "invalid_actions")


class Start(NamedTuple):
    """Which episode a copy begins."""

    copy: int
    seed: int
    window: int


class Copies:
    """The process is started anew whenever there is none: after a fork, a pickle, a crash or close()."""

    def __init__(self, settings: Settings, count: int, render_mode: str | None, site_returns: bool = False) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"render_mode {render_mode!r} is not offered: use 'rgb_array'")
        teacher = settings.teacher and os.fspath(settings.teacher)
        self._settings, self._folder = settings, Path.cwd()
        self._setup = {**settings.request(), "copies": int(count), "teacher": teacher, "site_returns": site_returns}
        self.info_keys = (*INFO_KEYS, "teacher_action") if teacher else INFO_KEYS
        self.bridge: Bridge | None = None
        self._connect().pass_on_notes()

    def _connect(self) -> Bridge:
        settings = self._settings
        bridge = Bridge(["serve-envs", *settings.arguments()], settings.program, self._folder)
        self.shared = SharedArrays(bridge.call(self._setup)["sheet"])
        bridge.call()
        self.bridge = bridge
        return bridge

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "bridge": None}

    @property
    def connected(self) -> bool:
        return self.bridge is not None and self.bridge.alive

    def new_spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Return new spaces for one copy. Features are scaled to about [0, 1], but none is cut off."""
        most, shape = np.finfo(np.float32).max, self.shared.arrays["observation"].shape[1:]
        return spaces.Box(-most, most, shape, np.float32), spaces.Discrete(self.shared.actions)

    def choose(
        self, copy: int, seed: int | None, generator: np.random.Generator, options: Mapping[str, Any] | None
    ) -> Start:
        """Return the episode of a reset. Drawn seeds lie above any that people type, and so test on."""
        if seed is None:
            seed = int(generator.integers(1 << 32, 1 << 53))
        elif not 0 <= seed < 1 << 63:
            raise ValueError(f"seed {seed} is not from 0 to 2**63 - 1")
        window = (options or {}).get("window")
        if window is None:
            window = generator.integers(self.shared.windows)
        elif window not in range(self.shared.windows):
            raise ValueError(
                f"window {window!r} is not from 0 to {self.shared.windows - 1}: see windows= and episodes="
            )
        return Start(copy, int(seed), int(window))

    def reset(self, starts: Sequence[Start]) -> None:
        bridge = self.bridge if self.bridge and self.connected else self._connect()
        bridge.call({"reset": [start._asdict() for start in starts]})

    def call(self, request: Any = None) -> Any:
        """Send a request that needs an episode. None is a step, whose answer lists the episodes that ended."""
        bridge = self.bridge
        if bridge is None or not bridge.alive:
            raise ResetNeeded("this process has no episode under way: call reset() first")
        return bridge.call(request)

    def picture(self, copy: int) -> NDArray[np.uint8]:
        return draw_hosts(self.call({"hosts": copy})["hosts"])

    def close(self) -> None:
        if self.bridge:
            self.bridge.close()


class Reader:
    """Reads the decision of the first copy. Memory views give Python numbers quicker than arrays do."""

    def __init__(self, shared: SharedArrays, keys: Sequence[str]) -> None:
        arrays = shared.arrays
        self.actions = shared.actions
        self.observation, self.mask = arrays["observation"][0], arrays["action_mask"][0]
        views: dict[str, Any] = {key: array.data for key, array in arrays.items()}
        self.action, self.reward = views["action"], views["reward"]
        self.terminated, self.truncated = views["terminated"], views["truncated"]
        self._numbers = [(key, views[key]) for key in keys]

    def info(self) -> Info:
        info: Info = {"action_mask": self.mask.copy()}
        for key, numbers in self._numbers:
            info[key] = numbers[0]
        return info

    def write(self, action: Any) -> int:
        """Put an action in the shared arrays, if it is in the action space, and return it."""
        number = action
        if type(action) is not int and (array := np.asarray(action)).size == 1:
            number = array.item()
        if not isinstance(number, int) or not 0 <= number < self.actions:
            raise ValueError(f"action {action!r} is not a whole number from 0 to {self.actions - 1}")
        self.action[0] = number
        return number
