"""Observations and info out of the shared arrays, and actions into them. This code runs at every step."""

from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from joulegym._bridge import SharedArrays
from joulegym._settings import Role, Settings

Observation = Any  # a matrix or, with mask_in_observation, a dictionary of that and the mask
Info = dict[str, Any]

INFO_KEYS = ("time_s", "step", "site", "invalid_actions")


def _observe(keys: Sequence[str] | None, matrix: NDArray[Any], mask: NDArray[Any]) -> Observation:
    """Return a copy of the matrix or, under two keys, of that and the mask."""
    return {keys[0]: matrix.copy(), keys[1]: mask.copy()} if keys else matrix.copy()


class Reader:
    """Reads the decision of the first copy. Memory views give Python numbers quicker than arrays do."""

    def __init__(self, shared: SharedArrays, role: Role, keys: Sequence[str], flat: bool = False) -> None:
        arrays = shared.arrays
        self.actions = shared.actions
        self._pages, self.mask = list(arrays["observation"]), arrays["action_mask"][0]
        views: dict[str, Any] = {key: array.data for key, array in arrays.items()}
        self.action, self.reward, self._page = views["action"], views["reward"], views["page"]
        self.terminated, self.truncated = views["terminated"], views["truncated"]
        self._time, self._step, self._site, self._invalid = (views[key] for key in INFO_KEYS)
        self._advice = [(key, views[key]) for key in keys if key not in INFO_KEYS]
        self._costs, self._cost_names = arrays["costs"][0].data, shared.costs
        self._kind, self._decisions = views["decision"], role.decisions if role.scheduling else None
        self._keys, self._flat = role.observation_keys, flat

    def observe(self) -> Observation:
        matrix = self._pages[self._page[0]]
        return _observe(self._keys, matrix, self.mask) if self._keys else matrix.copy()

    def info(self) -> Info:
        info: Info = {
            "action_mask": self.mask.copy(),
            "costs": dict(zip(self._cost_names, self._costs)),  # noqa: B905 (the keyword would slow every step)
            "time_s": self._time[0],
            "step": self._step[0],
            "site": self._site[0],
            "invalid_actions": self._invalid[0],
        }
        for key, numbers in self._advice:
            info[key] = numbers[0]
        if self._decisions:
            info["decision"] = self._kind[0] if self._flat else self._decisions[self._kind[0]]
        if self._flat:
            return {key: np.asarray(value) for key, value in (info.pop("costs") | info).items()}
        return info

    def write(self, action: Any) -> int:
        """Put an action in the shared arrays, if it is in the action space, and return it."""
        try:
            number: Any = index(action)
        except TypeError:
            array = np.asarray(action)
            number = array.item() if array.size == 1 else None
        if not isinstance(number, int) or not 0 <= number < self.actions:
            raise ValueError(f"action {action!r} is not a whole number from 0 to {self.actions - 1}")
        self.action[0] = number
        return number


class VectorReader:
    """Reads the decisions of all copies. As in Gymnasium, a flag says which copies have each column of info."""

    def __init__(self, shared: SharedArrays, settings: Settings, keys: Sequence[str]) -> None:
        arrays = shared.arrays
        self._observation, self.mask = arrays["observation"], arrays["action_mask"]
        self.reward, self.terminated, self.truncated = arrays["reward"], arrays["terminated"], arrays["truncated"]
        self._action, self._unsigned, self._actions = arrays["action"], arrays["action"].view(np.uint64), shared.actions
        self._costs, self._cost_names = arrays["costs"].T, shared.costs
        self._keys, self._flat = settings.observation_keys, settings.flat_info
        self._decisions = np.array(settings.decisions, object) if settings.scheduling and not self._flat else None
        keys = ["action_mask", *keys, "decision"] if settings.scheduling else ["action_mask", *keys]
        self._columns = [(key, "_" + key, arrays[key]) for key in keys]
        self._cost_flags, self._everyone = ["_" + name for name in shared.costs], np.ones(len(self.mask), bool)

    def observe(self, copy: int | None = None) -> Observation:
        if copy is None:
            return _observe(self._keys, self._observation, self.mask)
        return _observe(self._keys, self._observation[copy], self.mask[copy])

    def info(self) -> Info:
        everyone = self._everyone.copy()
        costs = dict.fromkeys(self._cost_flags, everyone)
        costs.update(zip(self._cost_names, self._costs.copy()))  # noqa: B905 (the keyword would slow every step)
        info: Info = costs if self._flat else {"costs": costs, "_costs": everyone}
        for key, flag, column in self._columns:
            info[key], info[flag] = column.copy(), everyone
        if self._decisions is not None:
            info["decision"] = self._decisions[info["decision"]]
        return info

    def write(self, actions: NDArray[Any]) -> None:
        """Put actions in the shared arrays, if they are in the action space."""
        if actions.shape != self._action.shape or actions.dtype.kind not in "iu":
            raise ValueError(f"expected {len(self.mask)} whole numbers, not {actions.dtype} of shape {actions.shape}")
        self._action[...] = actions
        if self._unsigned.item(self._unsigned.argmax()) >= self._actions:  # unsigned, negative ones are large too
            raise ValueError(f"actions {actions} are not all from 0 to {self._actions - 1}")
