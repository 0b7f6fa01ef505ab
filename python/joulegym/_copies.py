"""Copies of an environment in one Go process: what the single, vector and multi-agent environments share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from joulegym._bridge import Bridge, SharedArrays, warn_of_notes
from joulegym._picture import draw_hosts
from joulegym._settings import Role, Settings
from joulegym._state import StateReader

Observation = Any  # a matrix or, with mask_in_observation, a dictionary of that and the mask
Info = dict[str, Any]

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}
INFO_KEYS = ("time_s", "step", "site", "invalid_actions")


class Start(NamedTuple):
    """Which episode a copy begins."""

    copy: int
    seed: int
    window: int


def check_options(options: Mapping[str, Any] | None, *known: str) -> None:
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options takes a dictionary, not {options!r}")
    for key in options or ():
        if key not in known:
            raise ValueError(f"unknown reset option {key!r}: the options are {', '.join(known)}")


def observe(keys: Sequence[str] | None, matrix: NDArray[Any], mask: NDArray[Any]) -> Observation:
    """Return a copy of the matrix or, under two keys, of that and the mask."""
    return {keys[0]: matrix.copy(), keys[1]: mask.copy()} if keys else matrix.copy()


class Copies:
    """The process is started anew whenever there is none: after a fork, a pickle, a crash or close()."""

    def __init__(self, settings: Settings, count: int, render_mode: str | None, site_returns: bool = False) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"render_mode {render_mode!r} is not offered: use 'rgb_array'")
        teacher = settings.teacher and os.fspath(settings.teacher)
        self._settings, self._folder = settings, Path.cwd()
        self._setup = {**settings.request(), "copies": int(count), "teacher": teacher, "site_returns": site_returns}
        self.info_keys: tuple[str, ...] = INFO_KEYS
        if teacher:
            self.info_keys += ("teacher_action", "teacher_exact") if settings.scheduling else ("teacher_action",)
        self.bridge: Bridge | None = None
        warn_of_notes(self._connect().said())

    def _connect(self) -> Bridge:
        settings = self._settings
        with settings.written() as arguments:
            bridge = Bridge(["serve-envs", *arguments], settings.program, self._folder)
            self.shared = SharedArrays(bridge.call(self._setup)["arrays"])
        bridge.call()
        self.bridge, self.states = bridge, StateReader()
        return bridge

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "bridge": None, "states": None}

    @property
    def connected(self) -> bool:
        return self.bridge is not None and self.bridge.alive

    def new_spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Return new spaces for one copy."""
        shared, keys = self.shared, self._settings.observation_keys
        low, high = (np.tile(side, (shared.actions, 1)) for side in (shared.low, shared.high))
        space: spaces.Space[Any] = spaces.Box(low, high, dtype=np.float32)
        if keys:
            space = spaces.Dict({keys[0]: space, keys[1]: spaces.MultiBinary(shared.actions)})
        return space, spaces.Discrete(shared.actions)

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
        elif not isinstance(window, int | np.integer) or window not in range(self.shared.windows):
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

    def __init__(self, shared: SharedArrays, role: Role, keys: Sequence[str], flat: bool = False) -> None:
        arrays = shared.arrays
        self.actions = shared.actions
        self.observation, self.mask = arrays["observation"][0], arrays["action_mask"][0]
        views: dict[str, Any] = {key: array.data for key, array in arrays.items()}
        self.action, self.reward = views["action"], views["reward"]
        self.terminated, self.truncated = views["terminated"], views["truncated"]
        self._numbers = [(key, views[key]) for key in keys]
        self._costs, self._cost_names = arrays["costs"][0].data, shared.costs
        self._kind, self._decisions = views["decision"], role.decisions if role.scheduling else None
        self._keys, self._flat = role.observation_keys, flat

    def observe(self) -> Observation:
        return observe(self._keys, self.observation, self.mask)

    def info(self) -> Info:
        costs = dict(zip(self._cost_names, self._costs))  # noqa: B905 (the keyword would slow every step)
        info: Info = {"action_mask": self.mask.copy(), "costs": costs}
        for key, numbers in self._numbers:
            info[key] = numbers[0]
        if self._decisions:
            info["decision"] = self._kind[0] if self._flat else self._decisions[self._kind[0]]
        if self._flat:
            return {key: np.asarray(value) for key, value in (info.pop("costs") | info).items()}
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
