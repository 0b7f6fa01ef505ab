"""What users can set, and how the Go program is told."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from joulegym._bridge import StrPath


@dataclass(frozen=True, kw_only=True)
class Role:
    """Which decision Python takes, and how it sees it."""

    decision: str = "place"
    """place, migrate, route or admit."""
    features: str | None = None
    """The name of a feature set; by default the decision's first."""
    max_vms: int = 128
    """How many VMs a migrate or admit decision shows."""
    eager: bool | None = None
    """Route each job on arrival, not only those that cannot start; review after every change, not by the timer."""

    def request(self) -> dict[str, Any]:
        return {"decision": self.decision, "features": self.features, "max_vms": int(self.max_vms), "eager": self.eager}


@dataclass(frozen=True, kw_only=True)
class World:
    """A scenario and its episodes. Each field means what the command's flag does."""

    scenario: StrPath = "grid200"
    trace: StrPath | None = None
    overrides: Mapping[str, Any] | None = None
    """Values for dotted keys of the scenario, as with --set."""
    split: str | None = None
    """train, validation or test: the part of the trace that `joulegym train` would use as such."""
    windows: int | None = None
    episodes: StrPath | None = None
    program: StrPath | None = None
    """Another build of the command, such as one with your own policies."""

    def arguments(self) -> list[str]:
        sets = [f"--set={key}={_yaml(value)}" for key, value in (self.overrides or {}).items()]
        given = flags(trace=self.trace, split=self.split, windows=self.windows, episodes=self.episodes)
        return [*sets, *given, "--", os.fspath(self.scenario)]


@dataclass(frozen=True, kw_only=True)
class Settings(Role, World):
    """The keyword arguments of every environment."""

    teacher: StrPath | None = None
    """A policy or a saved model, whose action for each observation is in info["teacher_action"]."""


def flags(**values: object) -> list[str]:
    """Return a flag for each value that is not None."""
    return [f"--{name.replace('_', '-')}={_text(value)}" for name, value in values.items() if value is not None]


def _text(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _yaml(value: object) -> str:
    """Return a string as it is, like the text after --set KEY=, and anything else as JSON, which is YAML."""
    if isinstance(value, str):
        return value
    return json.dumps(value, default=lambda v: v.tolist() if isinstance(v, np.generic | np.ndarray) else _text(v))
