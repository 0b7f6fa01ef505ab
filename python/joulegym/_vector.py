"""The vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from joulegym._copies import METADATA, Copies, check_options
from joulegym._readers import Info, Observation, VectorReader
from joulegym._settings import Settings
from joulegym._state import State

Flags = NDArray[np.bool_]


class VectorEnv(gymnasium.vector.VectorEnv[Observation, Any, NDArray[Any]]):
    """Copies of `Env` in one Go process, which all step in one call.

    It gives what Gymnasium's SyncVectorEnv of as many `Env`s would, in each of its autoreset modes.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = Settings(**settings)
        self.num_envs, self.render_mode, self.autoreset_mode = num_envs, render_mode, AutoresetMode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self._copies = Copies(self.settings, num_envs, render_mode)
        self.single_observation_space, self.single_action_space = self._copies.new_spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.feature_names = self._copies.shared.features
        self.site_names = self._copies.shared.sites
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._everyone = np.ones(num_envs, bool)
        self._ended: list[int] = []
        self._begun = False

    _reader: VectorReader

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_reader"}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Reset copy i with seed + i, or with seed[i]. options["reset_mask"] limits which copies are reset."""
        check_options(options, "window", "reset_mask")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        elif seed is None:
            seed = [None] * self.num_envs
        chosen = np.asarray((options or {}).get("reset_mask", self._everyone), bool)
        if len(seed) != self.num_envs or chosen.shape != (self.num_envs,):
            raise ValueError(f"a list of seeds, and a reset_mask, needs one entry for each of {self.num_envs} copies")
        if not chosen.all():
            self._check_begun()
        self._restart({i: seed[i] for i in np.flatnonzero(chosen).tolist()}, options)
        self._begun, self._reader = True, VectorReader(self._copies.shared, self.settings, self._copies.info_keys)
        return self._reader.observe(), _only(self._reader.info(), chosen)

    def step(self, actions: Any) -> tuple[Observation, NDArray[np.float64], Flags, Flags, Info]:
        """Step every copy. info["summary"] has a column for each figure, and info["_summary"] says whose ended."""
        self._check_begun()
        reader = self._reader
        reader.write(np.asarray(actions))
        if self._ended and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f'copies {self._ended} have ended: reset them with options={{"reset_mask": ...}}')
        news = self._copies.mailbox.post()
        rewards, terminated, truncated = reader.reward.copy(), reader.terminated.copy(), reader.truncated.copy()
        if self._ended:  # in the step before; they sat this one out
            self._restart(dict.fromkeys(self._ended))
        endings = self._take_endings(news["ended"], terminated | truncated) if news else None
        info = reader.info()
        return reader.observe(), rewards, terminated, truncated, (info | endings if endings else info)

    def action_masks(self) -> Flags:
        """Return which actions each copy allows now."""
        self._check_begun()
        return self._reader.mask.astype(bool)

    def state(self, *tables: str) -> tuple[State, ...]:
        """Return what `Env.state` would for each copy."""
        self._check_begun()
        return tuple(self._copies.state(i, tables) for i in range(self.num_envs))

    def render(self) -> tuple[Any, ...]:
        """Return a picture of each copy's hosts, as an RGB array."""
        self._check_begun()
        return tuple(self._copies.picture(i) for i in range(self.num_envs))

    def call(self, name: str, *args: Any) -> tuple[Any, ...]:
        """Return each copy's "action_masks", "state" or "render", as code written for SyncVectorEnv asks for them."""
        if name not in ("action_masks", "state", "render"):
            raise AttributeError(f"the copies offer action_masks, state and render, not {name}")
        return tuple(getattr(self, name)(*args))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_copies"):  # Gymnasium 1.1 also closes one that could not be made
            self._copies.close()

    def _check_begun(self) -> None:
        if not (self._begun and self._copies.connected):
            raise ResetNeeded("no episodes are under way in this process: call reset() first")

    def _restart(self, seeds: dict[int, int | None], options: dict[str, Any] | None = None) -> None:
        starts = []
        for i, seed in seeds.items():
            if seed is not None:
                self._generators[i] = seeding.np_random(int(seed))[0]
            starts.append(self._copies.choose(i, seed, self._generators[i], options))
        self._copies.reset(starts)
        self._ended = [i for i in self._ended if i not in seeds]

    def _take_endings(self, rows: list[Info], ended: Flags) -> Info:
        """Return what info says of the episodes that have ended, which have these rows of results."""
        info, self._ended = Info(), np.flatnonzero(ended).tolist()
        if not self.settings.flat_info:
            rows = [self._copies.shared.summary(row) for row in rows]
            summary = {key: _column([row[key] for row in rows], ended) for key in rows[0]}
            info = _flagged({"summary": _flagged(summary, ended)}, ended)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            last = np.full(self.num_envs, None)
            for i in self._ended:
                last[i] = self._reader.observe(i)
            info = _flagged({"final_obs": last, "final_info": info | _only(self._reader.info(), ended)}, ended)
            self._restart(dict.fromkeys(self._ended))
        return info


def _column(values: list[Any], chosen: Flags) -> NDArray[Any]:
    """Return the values of the chosen copies in an array for all. As in Gymnasium, the first one gives its type."""
    kind = type(values[0])
    if kind is float or (kind in (int, bool) and None not in values):
        column = np.zeros(len(chosen), kind)
    else:
        column = np.full(len(chosen), None)
    column[chosen] = values
    return column


def _flagged(columns: Info, chosen: Flags) -> Info:
    return columns | {"_" + key: chosen.copy() for key in columns}


def of_copy(info: Info, i: int) -> Info:
    """Return one copy's part of a vector environment's info."""
    return {key: of_copy(v, i) if isinstance(v, dict) else v[i] for key, v in info.items() if key[0] != "_"}


def _only(info: Info, chosen: Flags) -> Info:
    """Blank the copies that were not chosen, and so clear their flags."""
    for column in info.values():
        if isinstance(column, dict):
            _only(column, chosen)
        else:
            column[~chosen] = None if column.dtype == object else 0
    return info
