"""Copies of an environment in one Go process: what the single, vector and multi-agent environments share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from joulegym._bridge import Bridge, Mailbox, SharedArrays, warn_of_notes
from joulegym._picture import draw_hosts
from joulegym._readers import INFO_KEYS
from joulegym._settings import Settings, check_count
from joulegym._state import State, StateReader

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 30}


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


class Copies:
    """The process is started anew whenever there is none: after a fork, a pickle, a crash or close()."""

    bridge: Bridge

    def __init__(
        self, settings: Settings, count: int, render_mode: str | None, site_returns: bool = False, single: bool = False
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"render_mode {render_mode!r} is not offered: use 'rgb_array'")
        check_count("num_envs", count)
        teacher = settings.teacher and os.fspath(settings.teacher)
        self._settings, self._folder = settings, Path.cwd()
        self._setup = {**settings.request(), "copies": int(count), "teacher": teacher, "site_returns": site_returns}
        self._setup["single"] = single  # a Reader follows the page on show, and a VectorReader does not
        self.info_keys: tuple[str, ...] = INFO_KEYS
        if teacher:
            self.info_keys += ("teacher_action", "teacher_exact") if settings.scheduling else ("teacher_action",)
        warn_of_notes(self._connect().said())

    def _connect(self) -> Bridge:
        settings = self._settings
        with settings.written() as arguments:
            bridge = Bridge(["serve-envs", *arguments], settings.program, self._folder)
            self.shared = SharedArrays(bridge.call(self._setup)["arrays"])
        bridge.call()
        self.bridge, self.mailbox, self._states = bridge, Mailbox(bridge, self.shared), StateReader(bridge)
        return bridge

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "bridge": None, "mailbox": None, "_states": None}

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
            window = generator.integers(self.shared.windows) if self.shared.windows > 1 else 0
        elif not isinstance(window, int | np.integer) or window not in range(self.shared.windows):
            raise ValueError(
                f"window {window!r} is not from 0 to {self.shared.windows - 1}: see windows= and episodes="
            )
        return Start(copy, int(seed), int(window))

    def reset(self, starts: Sequence[Start]) -> None:
        bridge = self.bridge if self.connected else self._connect()
        bridge.call({"reset": [{"copy": copy, "seed": seed, "window": window} for copy, seed, window in starts]})

    def state(self, copy: int, tables: tuple[str, ...]) -> State:
        return self._states.read(tables, self.mailbox, copy)

    def picture(self, copy: int) -> NDArray[np.uint8]:
        return draw_hosts(self.bridge.call({"hosts": copy})["hosts"])

    def close(self) -> None:
        if self.bridge:
            self.bridge.close()
