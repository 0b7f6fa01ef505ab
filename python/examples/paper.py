"""A small paper on `cloud`: an observation, a reward and a network of our own, tuned, trained and tested.

python python/examples/paper.py [--short] [--out DIR]

The network scores each host for the job, and an evolution strategy finds its weights.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.func import functional_call

import joulegym

SCENARIO = "cloud"
# The test is seeds 1 to 10, which nothing else may look at.
VALIDATION_SEEDS, TRAINING_SEEDS = range(1000, 1010), range(10_000, 1_000_000)
EFFICIENT_LOAD = 0.7  # above it, these hosts draw much more for each core
POPULATION, ELITE = 32, 8

Array = NDArray[Any]
State = dict[str, dict[str, Array]]
Weights = dict[str, torch.Tensor]


def observe(states: Sequence[State]) -> torch.Tensor:
    """Our observation: for each state, a row for each host that says what the job would do there."""
    cores, used, added_w, vms = (
        np.array([state["hosts"][name] for state in states])
        for name in ("cpu_cores", "cpu_used_cores", "added_w", "vms")
    )
    size = np.array([[sum(state["job"]["cpu_cores"].tolist()) or 1] for state in states])  # no job follows the last
    load, number = (used + size) / cores, np.broadcast_to(np.arange(cores.shape[1]), cores.shape)
    inefficient = ((load - EFFICIENT_LOAD) * cores / size).clip(0, 1)  # the share of the job above that load
    # Each is scaled to be about 1. A host with few VMs will soon be empty, if it is given no more.
    columns = added_w / size / 3.3, 2 * load, inefficient, 4 / (4 + vms), vms == 0, 2 * number / (4 + number)
    return torch.from_numpy(np.stack(columns, -1, dtype=np.float32))


def cost(costs: dict[str, Array]) -> Any:
    """Our reward is minus this: the energy, with a second of waiting counted as 100 J."""
    return costs["energy_j"] + 100 * costs["wait_s"]


class Scorer(nn.Module):  # type: ignore[misc]
    """Our network, which all hosts share. The job goes to the host with the lowest score. At first all score 0."""

    def __init__(self, columns: int = 6, width: int = 4) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(columns, width), nn.Linear(columns + width, 1, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.out(torch.cat([rows, self.hidden(rows).tanh()], -1))[..., 0]


def choose(scores: torch.Tensor, mask: Array) -> Any:
    return np.where(mask, scores.numpy(), np.inf).argmin(-1)


def play(envs: Any, network: Scorer, population: Weights, seed: int) -> Array:
    """Return what an episode costs each member of a population. All meet the same jobs, so that only skill differs."""
    score = torch.vmap(lambda weights, rows: functional_call(network, weights, rows))
    _, info = envs.reset(seed=[seed] * POPULATION)
    total, running = np.zeros(POPULATION), np.ones(POPULATION, bool)
    while running.any():
        scores = score(population, observe(envs.state("hosts", "job")))
        *_, terminated, truncated, info = envs.step(choose(scores, info["action_mask"]))
        total += running * cost(info["costs"])
        running &= ~(terminated | truncated)
    return total


def train(spread: float, seed: int, generations: int, overrides: dict[str, Any]) -> joulegym.Policy:
    """In each generation, try pairs of opposite changes to the weights, and move to the mean of the best."""
    torch.manual_seed(seed)
    network = Scorer().requires_grad_(False)
    envs = gymnasium.make_vec("joulegym/Placement-v0", POPULATION, scenario=SCENARIO, overrides=overrides)
    for generation in range(generations):
        population = Weights()
        for name, weights in network.named_parameters():
            change = spread * (1 - generation / generations / 2) * torch.randn(POPULATION // 2, *weights.shape)
            population[name] = weights + torch.cat([change, -change])
        best = play(envs, network, population, TRAINING_SEEDS[1000 * seed + generation]).argsort()[:ELITE]
        network.load_state_dict({name: weights[best].mean(0) for name, weights in population.items()})
    envs.close()

    def act(observation: Any, info: dict[str, Any]) -> Any:
        return choose(network(observe([info["state"]("hosts", "job")])[0]), info["action_mask"])

    return joulegym.Policy("ours", act, train_seed=seed, trained_on=[TRAINING_SEEDS, VALIDATION_SEEDS])


def study(out: Path, short: bool = False) -> joulegym.Results:
    torch.set_num_threads(1)  # the network is too small to share out
    generations, overrides = (3, {"workload.to": "2h"}) if short else (16, {})
    common: dict[str, Any] = {"overrides": overrides, "log": "none"}

    candidates, energy = {}, {}
    for spread in (0.3, 0.6):
        candidates[spread] = train(spread, 1, generations, overrides)
        tuning = replace(candidates[spread], trained_on=TRAINING_SEEDS)  # nothing has been chosen yet
        seeds: dict[str, Any] = {"seed": VALIDATION_SEEDS[0], "seeds": len(VALIDATION_SEEDS)}
        runs = joulegym.compare(SCENARIO, tuning, out=out / f"validation-{spread}", **seeds, **common).runs
        energy[spread] = runs.energy_kwh.mean()
        print(f"a spread of {spread} uses {energy[spread]:.2f} kWh on the validation seeds", flush=True)
    best = min(energy, key=energy.__getitem__)

    ours = [candidates[best], *(train(best, seed, generations, overrides) for seed in (2, 3))]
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
