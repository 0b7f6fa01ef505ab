import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import pytest

import joulegym

ROOT = Path(__file__).parents[2]
Info = dict[str, Any]
Act = Callable[[Any, Info], int]

# Hosts of 4 cores that draw 100 W and 25 W more for each busy core, and go off as soon as they are empty.
HOSTS = "{count: %d, cores: 4, memory: 8GiB, power: [100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]}"
SHORT = {"workload.to": "2h"}
CASES: dict[str, dict[str, Any]] = {
    "Placement": {"scenario": "cloud", "overrides": SHORT},
    "Consolidation": {"scenario": "enacloud", "overrides": {**SHORT, "measure.warmup": 0}, "max_vms": 32},
    "Routing": {"scenario": "clusters-heavy", "overrides": {"workload.to": "8s", "measure.warmup": 0}},
    "Admission": {"scenario": "cloud", "overrides": SHORT, "max_vms": 8},
    "Power": {"scenario": "cloud", "overrides": SHORT},
    "Scheduling": {"scenario": "enacloud", "overrides": {**SHORT, "measure.warmup": 0}},
}


def make(name: str = "Placement", **settings: Any) -> joulegym.Env:
    env = gymnasium.make(f"joulegym/{name}-v0", **{**CASES[name], **settings})
    assert isinstance(env, joulegym.Env)  # no wrapper hides its methods
    return env


def first_fit(observation: Any, info: Info) -> int:
    fits = info["action_mask"] == 1
    powered = fits & (observation[:, 0] == 1)
    return int((powered if powered.any() else fits).argmax())


def first_allowed(observation: Any, info: Info) -> int:
    return int(info["action_mask"].argmax())


def obey(observation: Any, info: Info) -> int:
    assert info["action_mask"][info["teacher_action"]]
    return int(info["teacher_action"])


def play(env: joulegym.Env, act: Act, seed: int | None = 1, **options: Any) -> tuple[list[float], Info]:
    """Return an episode's rewards and its last info."""
    observation, info = env.reset(seed=seed, options=options)
    return finish(env, act, observation, info)


def finish(env: joulegym.Env, act: Act, observation: Any, info: Info) -> tuple[list[float], Info]:
    rewards = []
    while "summary" not in info:
        observation, reward, terminated, truncated, info = env.step(act(observation, info))
        assert ("summary" in info) == (terminated or truncated)
        rewards.append(reward)
    return rewards, info


def figures(row: Info) -> Info:
    """Return a run's row without what names its policy."""
    return {key: value for key, value in row.items() if key not in ("run_id", "policy", "train_seed")}


def same(a: Any, b: Any) -> bool:
    """Compare nested arrays and dictionaries exactly. As text, NaN equals NaN and 1 differs from 1.0."""
    return len({json.dumps(x, default=lambda array: array.tolist(), sort_keys=True) for x in (a, b)}) == 1


@pytest.fixture
def run(tmp_path: Path) -> Callable[..., Info]:
    """Return the figures of `joulegym run` for an environment's settings."""

    def command(env: joulegym.Env, policy: str, seed: int = 1) -> Info:
        flags = [f"--policy={policy}", f"--seed={seed}", f"--out={tmp_path / 'run'}", "--overwrite", "--log=none"]
        printed = subprocess.check_output([joulegym.program(), "run", "--json", *flags, *env.settings.arguments()])
        return figures(json.loads(printed))

    return command


@pytest.fixture
def world(tmp_path: Path) -> Callable[..., dict[str, Any]]:
    """Return the settings of a made-up scenario, from jobs as (arrival s, duration s, cores) and sites' sizes."""

    def write(jobs: list[tuple[int, int, int]], hosts: tuple[int, ...] = (4,), more: str = "") -> dict[str, Any]:
        rows = [f"{i},{at},{lasts},{cores},1" for i, (at, lasts, cores) in enumerate(jobs)]
        (tmp_path / "jobs.csv").write_text("\n".join(["id,arrival_s,duration_s,cores,memory_gib", *rows, ""]))
        sites = ", ".join(f"{{name: s{i}, hosts: [{HOSTS % count}]}}" for i, count in enumerate(hosts))
        text = f"version: 1\nsites: [{sites}]\nworkload: {{trace: jobs.csv}}\nagents: {{idle_shutdown: {{after: 0}}}}\n"
        (tmp_path / "world.yaml").write_text(text + more)
        return {"scenario": tmp_path / "world.yaml", "overrides": None}

    return write


@pytest.fixture
def huawei() -> Path:
    if "JOULEGYM_DATA" not in os.environ:
        pytest.skip("needs the Huawei trace: set JOULEGYM_DATA to the folder of real data")
    return Path(os.environ["JOULEGYM_DATA"], "huawei", "Huawei-East-1-lt.csv")
