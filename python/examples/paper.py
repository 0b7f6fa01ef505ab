"""A small paper on `cloud`: an observation, a reward and a network of our own, tuned, trained and tested.

python python/examples/paper.py [--short] [--out DIR]

The network learns what one host will waste in the near future. A job goes where that rises least.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

import joulegym

SCENARIO = "cloud"
# The test is seeds 1 to 10, which nothing else may look at.
VALIDATION_SEEDS, TRAINING_SEEDS = range(1000, 1005), range(10_000, 1_000_000)
LEAST_WATTS_PER_CORE = 3.34  # of these hosts, at their most efficient load
AHEAD = 4  # steps of real costs in each target

Array = NDArray[Any]


def observe(state: dict[str, dict[str, Array]]) -> Array:
    """Our observation: a row for each host as it is, and one as it would be with the job."""
    hosts, vms, job = state["hosts"], state["vms"], state["job"]
    cores, size = hosts["cpu_cores"], job["cpu_cores"]
    young = np.bincount(vms["host"], vms["cpu_cores"] * np.exp(-vms["age_s"] / 3600), len(cores))
    busy, watts, count, one = hosts["cpu_used_cores"], hosts["power_w"], hosts["vms"], np.ones(len(cores))
    now = waste(watts, busy), hosts["on"], count > 0, busy / cores, young / cores, np.sqrt(count) / 4
    busy, young = busy + size, young + size
    then = waste(watts + hosts["added_w"], busy), one, one, busy / cores, young / cores, np.sqrt(count + 1) / 4
    return np.array([now, then], np.float32).transpose(0, 2, 1)


def waste(watts: Any, busy_cores: Any) -> Any:
    """Return the draw beyond what the busy cores need at best, in units of 100 W."""
    return (watts - LEAST_WATTS_PER_CORE * busy_cores) / 100


class Value(nn.Module):  # type: ignore[misc]
    """Our network: a host's mean waste in the near future is its present waste, and a correction that is learned."""

    def __init__(self) -> None:
        super().__init__()
        self.correction = nn.Sequential(nn.Linear(6, 32), nn.Tanh(), nn.Linear(32, 1))
        nn.init.zeros_(self.correction[-1].weight)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return rows[..., :1] + self.correction(rows)


def cost(costs: dict[str, float]) -> float:
    """Our reward is minus this: the energy, with a second of waiting counted as 100 J."""
    return costs["energy_j"] + 100 * costs["wait_s"]


def choose(network: Value, rows: Array, mask: Array) -> int:
    with torch.inference_mode():
        now, then = network(torch.from_numpy(rows)).numpy()[..., 0]
    return int(np.where(mask, then - now, np.inf).argmin())


def play(env: Any, network: Value, seed: int) -> list[Array]:
    """Return, for each step of an episode: the hosts just after it, their busy cores, its cost and its length."""
    random, steps = np.random.default_rng(seed), []
    _, info = env.reset(seed=seed)
    while "summary" not in info:
        state, mask, began = env.state("hosts", "vms", "job"), info["action_mask"], info["time_s"]
        rows = observe(state)
        host = random.choice(np.flatnonzero(mask)) if random.random() < 0.002 else choose(network, rows, mask)
        *_, info = env.step(host)
        rows[0, host] = rows[1, host]
        busy = state["hosts"]["cpu_used_cores"].sum() + state["job"]["cpu_cores"][0]
        steps.append((rows[0], busy, cost(info["costs"]), info["time_s"] - began))
    return [np.array(column) for column in zip(*steps, strict=True)]


def train(horizon_s: float, seed: int, episodes: int, overrides: dict[str, Any]) -> joulegym.Policy:
    """Fit the sum of the hosts' values to the mean waste over about a horizon, by temporal differences."""
    torch.manual_seed(seed)
    network, played = Value(), []
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.03, episodes)
    with gymnasium.make("joulegym/Placement-v0", scenario=SCENARIO, overrides=overrides) as env:
        for episode in range(episodes):
            played.append(play(env, network, TRAINING_SEEDS[1000 * seed + episode]))
            rows, busy, costs, seconds = (
                torch.from_numpy(np.concatenate(x)).float() for x in zip(*played, strict=True)
            )
            wasted, discount = waste(costs, busy * seconds) / horizon_s, torch.exp(-seconds / horizon_s)
            steps_left = torch.cat([torch.arange(len(steps[0])).flip(0) for steps in played])
            starts = torch.where(steps_left >= AHEAD)[0]
            for _ in range(60):
                at = starts[torch.randint(len(starts), (512,))]
                span = at[:, None] + torch.arange(AHEAD)
                weight = discount[span].cumprod(1)
                with torch.no_grad():
                    target = (wasted[span] * weight).sum(1) + weight[:, -1] * network(rows[at + AHEAD]).sum((1, 2))
                optimizer.zero_grad()
                (network(rows[at]).sum((1, 2)) - target).square().mean().backward()
                optimizer.step()
            schedule.step()

    def act(observation: Any, info: dict[str, Any]) -> int:
        return choose(network, observe(info["state"]("hosts", "vms", "job")), info["action_mask"])

    return joulegym.Policy("ours", act, train_seed=seed, trained_on=[TRAINING_SEEDS, VALIDATION_SEEDS])


def study(out: Path, short: bool = False) -> joulegym.Results:
    torch.set_num_threads(1)  # the network is too small to share out
    episodes, overrides = (2, {"workload.to": "2h"}) if short else (12, {})
    common: dict[str, Any] = {"overrides": overrides, "log": "none"}

    candidates, energy = {}, {}
    for horizon_s in (300, 600):
        candidates[horizon_s] = train(horizon_s, 1, episodes, overrides)
        tuning = replace(candidates[horizon_s], trained_on=TRAINING_SEEDS)  # nothing has been chosen yet
        seeds: dict[str, Any] = {"seed": VALIDATION_SEEDS[0], "seeds": len(VALIDATION_SEEDS)}
        runs = joulegym.compare(SCENARIO, tuning, out=out / f"validation-{horizon_s}", **seeds, **common).runs
        energy[horizon_s] = runs.energy_kwh.mean()
        print(f"a horizon of {horizon_s} s uses {energy[horizon_s]:.2f} kWh on the validation seeds", flush=True)
    best = min(energy, key=energy.__getitem__)

    ours = [candidates[best], *(train(best, seed, episodes, overrides) for seed in (2, 3))]
    rivals = ["least-power", "first-fit", "best-fit", "lifetime-aware", f"cmaes:iterations={1 if short else 10}"]
    return joulegym.compare(SCENARIO, [*rivals, *ours], train_seeds=3, out=out / "test", **common)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="only show that it runs")
    parser.add_argument("--out", type=Path, default=Path("runs/paper"))
    args = parser.parse_args()
    print((study(args.out, args.short).folder / "report" / "table.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
