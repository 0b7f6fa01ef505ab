"""Policies that are written in Python, and how the Go program is answered for them."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from joulegym._bridge import Channel, SharedArrays, StrPath
from joulegym._readers import INFO_KEYS, Info, Observation, Reader
from joulegym._settings import Role
from joulegym._state import State, StateReader

Act = Callable[[Observation, Info], Any]
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Policy(Role):
    """A function with a name, which takes the decisions that the keyword arguments say (by default, place).

    It gets the observation and info that the environment would give, and returns the action. info["state"] is the
    environment's method state. Each episode begins at info["step"] == 0.
    """

    name: str
    act: Act
    _: KW_ONLY
    train_seed: int | None = None
    """Policies of one name that differ in this are one policy, trained several times."""
    trained_on: str | range | Sequence[str | int | range] | None = None
    """All that it has learned from or was tuned on: splits of the trace, or seeds of generated jobs."""
    files: Sequence[StrPath] = ()
    """Those that it depends on, such as its weights. A sweep makes its runs again when one changes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.name, str) or not callable(self.act):
            raise TypeError(f"a Policy takes a name and a function, not {self.name!r} and {self.act!r}")
        self.describe()

    def describe(self) -> dict[str, Any]:
        files = [self.files] if isinstance(self.files, str | os.PathLike) else self.files
        return self.request() | {
            "train_seed": None if self.train_seed is None else int(self.train_seed),
            "trained_on": None if self.trained_on is None else _jobs(self.trained_on),
            "files": [os.path.realpath(file, strict=True) for file in files],
        }


def _jobs(trained_on: str | range | Iterable[Any]) -> dict[str, list[Any]]:
    jobs: dict[str, list[Any]] = {"splits": [], "seeds": []}
    for part in [trained_on] if isinstance(trained_on, str | range) else trained_on:
        if isinstance(part, range):
            jobs["seeds"] += [[part.start, part.stop]] if part.step == 1 else [[seed, seed + 1] for seed in part]
        elif hasattr(part, "__index__"):
            jobs["seeds"].append([int(part), int(part) + 1])
        elif part in SPLITS:
            jobs["splits"].append(part)
        else:
            raise ValueError(f"trained_on takes seeds, ranges of seeds and the splits {SPLITS}, not {part!r}")
    return jobs


class Server:
    """Answers the Go program's messages. Make returns the policy that a message names, and its description."""

    _policy: Policy
    _reader: Reader

    def __init__(self, channel: Channel, make: Callable[[dict[str, Any]], tuple[Policy, dict[str, Any]]]) -> None:
        self._make, self._states = make, StateReader(channel)

    def answer(self, message: dict[str, Any] | None) -> dict[str, Any] | None:
        """The empty message asks the policy that was made last for an action."""
        if message is None:
            reader = self._reader
            info = reader.info()
            info["state"] = self._state
            reader.write(self._policy.act(reader.observe(), info))
        elif "make" in message:
            self._policy, description = self._make(message["make"])
            return {"policy": description}
        else:
            self._reader = Reader(SharedArrays(message["arrays"]), self._policy, INFO_KEYS)
        return None

    def _state(self, *tables: str) -> State:
        return self._states.read(tables)
