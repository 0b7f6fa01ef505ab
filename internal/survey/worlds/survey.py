"""The survey's Python cases. Each prints how much it did. With no arguments, this only starts."""

import json
import sys

import gymnasium
import pandas  # noqa: F401 (starting is not counted, so it must be the same for all)

import joulegym

STEPS = 5000


def step(decision: str, scenario: str, state: str = "") -> int:
    """Take as many steps at either size, since an observation has a row for each host, site or VM."""
    with gymnasium.make(f"joulegym/{decision}-v0", scenario=scenario) as env:
        _, info = env.reset(seed=1)
        for _ in range(STEPS):
            if state:
                env.unwrapped.state()  # type: ignore[attr-defined]
            _, _, terminated, truncated, info = env.step(int(info["action_mask"].argmax()))
            if terminated or truncated:
                _, info = env.reset()
    return STEPS


def vector(copies: str) -> int:
    envs = gymnasium.make_vec("joulegym/Placement-v0", int(copies), scenario="cloud")
    _, info = envs.reset(seed=1)
    for _ in range(STEPS):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
    envs.close()
    return STEPS * int(copies)


def load(folder: str) -> int:
    return len(joulegym.load(folder).steps)


if len(sys.argv) > 1:
    print(json.dumps({"steps": globals()[sys.argv[1]](*sys.argv[2:])}))
