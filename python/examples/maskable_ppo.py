"""Trains MaskablePPO to place VMs on `cloud`, and compares it with the heuristics on seeds that it never saw.

python python/examples/maskable_ppo.py [--steps N] [--out DIR]
"""

import argparse
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnvWrapper, VecMonitor, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import nn

import joulegym
from joulegym.sb3 import SB3VecEnv

STEPS = 300_000


class HostScorer(nn.Module):  # type: ignore[misc]
    """One small network scores every host, so what it learns of one holds for all. A flat one must learn each apart."""

    def __init__(self, hosts: int, features: int, width: int = 32) -> None:
        super().__init__()
        self.shape, self.latent_dim_pi, self.latent_dim_vf = (-1, hosts, features), hosts, width
        self.score = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, 1))
        self.value = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())

    def forward(self, flat: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(flat), self.forward_critic(flat)

    def forward_actor(self, flat: torch.Tensor) -> torch.Tensor:
        return self.score(flat.view(self.shape)).squeeze(-1)

    def forward_critic(self, flat: torch.Tensor) -> torch.Tensor:
        return self.value(flat.view(self.shape).mean(1))


class ScoringPolicy(MaskableActorCriticPolicy):
    """The hosts' scores are the actions' logits."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = HostScorer(*self.observation_space.shape or ())

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()


class ChargeAtOnce(VecEnvWrapper):
    """Charges each choice the power that it adds. In the grid's energy alone, chance arrivals drown its effect."""

    def __init__(self, envs: VecMonitor, column: int) -> None:
        super().__init__(envs)
        self.column = column

    def reset(self) -> VecEnvObs:
        seen = self.venv.reset()
        self.seen: Any = seen
        return seen

    def step_async(self, actions: Any) -> None:
        self.added = self.seen[np.arange(self.num_envs), actions, self.column]
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        self.seen, rewards, dones, infos = self.venv.step_wait()
        return self.seen, rewards - self.added, dones, infos


def train(steps: int = STEPS, seed: int = 0, verbose: int = 0) -> MaskablePPO:
    torch.set_num_threads(1)  # the network is too small to share out
    copies = 64
    envs = SB3VecEnv(copies, scenario="cloud")
    charged = ChargeAtOnce(VecMonitor(envs), envs.env.feature_names.index("added_watts"))
    model = MaskablePPO(
        ScoringPolicy,
        VecNormalize(charged, norm_obs=False, gamma=0.9),
        n_steps=128,
        batch_size=1024,
        n_epochs=2,
        learning_rate=3e-3,
        gamma=0.9,
        gae_lambda=0.8,
        seed=1_000_000 + seed * copies,  # copy i begins with the episode of this seed + i, so keep clear of the test's
        device="cpu",
        verbose=verbose,
    )
    model.learn(steps)
    envs.close()
    return model


def as_policy(model: MaskablePPO) -> joulegym.Policy:
    def act(observation: Any, info: dict[str, Any]) -> int:
        with torch.inference_mode():  # what model.predict(deterministic=True) gives, in a tenth of the time
            scores = model.policy.mlp_extractor.forward_actor(torch.from_numpy(observation))[0].numpy()
        return int(np.where(info["action_mask"], scores, -np.inf).argmax())

    return joulegym.Policy("maskable-ppo", act)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="the results folder; by default a new one in runs/")
    args = parser.parse_args()
    model = train(args.steps, args.seed, verbose=1)
    results = joulegym.compare("cloud", ["first-fit", "best-fit", "least-power", as_policy(model)], out=args.out)
    print(results.runs.groupby("policy", sort=False)[["energy_kwh", "wait_total_s"]].mean())
    print("report:", results.folder / "report.html")


if __name__ == "__main__":
    main()
