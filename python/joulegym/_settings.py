"""What users can set, and how the Go program is told."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from joulegym._bridge import StrPath

if TYPE_CHECKING:
    from pandas import DataFrame

Trace: TypeAlias = "StrPath | DataFrame"
COUNTS = {"seed", "seeds", "train_seeds", "windows", "workers"}  # the flags that take a whole number


@dataclass(frozen=True, kw_only=True)
class Role:
    """Which decisions Python takes, and how it sees them."""

    decision: str | Sequence[str] = "place"
    """place, migrate, route, admit or power; or a list of them, and then info["decision"] says which is open."""
    features: str | None = None
    """The name of a feature set, or several joined by +; by default each decision's first."""
    max_vms: int = 128
    """How many VMs a migrate or admit decision shows."""
    eager: bool | None = None
    """Route each job on arrival, not only those that cannot start; review after every change, not by the timer."""
    mask_in_observation: bool | tuple[str, str] = False
    """Give a dictionary of "observation" and "action_mask", or of the two keys that this names."""

    def __post_init__(self) -> None:
        if not all(isinstance(name, str) for name in self.decisions):
            raise TypeError(f"decision takes a name or a list of names, not {self.decision!r}")
        check_name("features", self.features, "; join several with +")
        check_count("max_vms", self.max_vms)
        if not isinstance(self.eager, bool | None):
            raise TypeError(f"eager takes True or False, not {self.eager!r}")
        keys = self.observation_keys
        if keys is not None and not (len(keys) == len({key for key in keys if isinstance(key, str)}) == 2):
            raise TypeError(f"mask_in_observation takes True, False or two keys, not {self.mask_in_observation!r}")

    @property
    def scheduling(self) -> bool:
        return isinstance(self.decision, list | tuple)

    @property
    def decisions(self) -> tuple[Any, ...]:
        return tuple(self.decision) if self.scheduling else (self.decision,)

    @property
    def observation_keys(self) -> tuple[Any, ...] | None:
        chosen = self.mask_in_observation
        if isinstance(chosen, bool):
            return ("observation", "action_mask") if chosen else None
        return tuple(chosen) if isinstance(chosen, list | tuple) else (chosen,)

    def request(self) -> dict[str, Any]:
        shown = {"features": self.features, "max_vms": int(self.max_vms), "eager": self.eager}
        return {"decisions": self.decisions, "scheduling": self.scheduling, **shown}


@dataclass(frozen=True, kw_only=True)
class World:
    """A scenario and its episodes. Each field means what the command's flag does."""

    scenario: StrPath = "grid200"
    trace: "Trace | Sequence[Trace] | None" = None
    """A path or a data frame. An environment also takes a list of them, and draws each episode from one."""
    overrides: Mapping[str, Any] | None = None
    """Values for dotted keys of the scenario, as with --set."""
    split: str | None = None
    """train, validation or test: the part of the trace that `joulegym train` would use as such."""
    windows: int | None = None
    episodes: StrPath | None = None
    program: StrPath | None = None
    """Another build of the command, such as one with your own policies."""

    def __post_init__(self) -> None:
        for name in ("scenario", "split", "episodes", "program"):
            check_name(name, getattr(self, name))
        if not self.traces and self.trace is not None:
            raise ValueError("trace is an empty list")
        for trace in self.traces:
            if not isinstance(trace, str | os.PathLike) and not hasattr(trace, "to_parquet"):
                raise TypeError(f"a trace is a path or a pandas data frame, not {type(trace).__name__}")
        if len(self.traces) > 1 and not isinstance(self, Settings):
            raise TypeError("only an environment takes several traces: give one")
        if not isinstance(self.overrides, Mapping | None):
            raise TypeError(f'overrides takes a dictionary such as {{"workload.to": "2h"}}, not {self.overrides!r}')

    @property
    def traces(self) -> list[Any]:
        if isinstance(self.trace, list | tuple):
            return list(self.trace)
        return [] if self.trace is None else [self.trace]

    def arguments(self) -> list[str]:
        """Return the command's flags and its argument. Any trace must be a path."""
        sets = [f"--set={key}={_yaml(value)}" for key, value in (self.overrides or {}).items()]
        traces = [f"--{'more-traces' if i else 'trace'}={os.fspath(trace)}" for i, trace in enumerate(self.traces)]
        given = flags(split=self.split, windows=self.windows, episodes=self.episodes)
        return [*sets, *traces, *given, "--", os.fspath(self.scenario)]

    @contextlib.contextmanager
    def written(self) -> Iterator[list[str]]:
        """Yield the arguments, with each data frame in a file that lasts until the end of the block."""
        with tempfile.TemporaryDirectory(prefix="joulegym-") as folder:
            traces = self.traces
            for i, trace in enumerate(traces):
                if hasattr(trace, "to_parquet"):
                    traces[i] = Path(folder, f"data-frame-{i}.parquet")
                    trace.to_parquet(traces[i])
            yield replace(self, trace=traces or None).arguments()


@dataclass(frozen=True, kw_only=True)
class Settings(Role, World):
    """The keyword arguments of every environment."""

    teacher: StrPath | None = None
    """A policy or a saved model, whose action for each observation is in info["teacher_action"]."""
    flat_info: bool = False
    """Keep info to arrays, under the same keys at every step: each cost by its name, and no summary."""

    def __post_init__(self) -> None:
        Role.__post_init__(self)
        World.__post_init__(self)
        check_name("teacher", self.teacher, "; join several with +")


def check_name(keyword: str, value: object, advice: str = "") -> None:
    if not isinstance(value, str | os.PathLike | None):
        raise TypeError(f"{keyword} takes one name, not {value!r}{advice}")


def check_count(keyword: str, value: object, advice: str = "") -> None:
    if not isinstance(value, int | np.integer | None):
        raise TypeError(f"{keyword} takes one whole number, not {value!r}{advice}")


def flags(**values: object) -> list[str]:
    """Return a flag for each value that is not None."""
    for name in values.keys() & COUNTS:
        check_count(name, values[name], "; for seeds 5 to 7, give seed=5 and seeds=3" if name == "seeds" else "")
    return [f"--{name.replace('_', '-')}={_text(value)}" for name, value in values.items() if value is not None]


def _text(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _yaml(value: object) -> str:
    """Return a string as it is, like the text after --set KEY=, and anything else as JSON, which is YAML."""
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if callable(value) or isinstance(value, Role):
        raise TypeError(f"{value!r} cannot be written to a file: name a policy as python:module:factory")
    return list(value) if isinstance(value, range) else _text(value)
