from typing import Any

import pytest
from conftest import CASES

pytest.importorskip("torchrl", reason='needs pip install ".[test]"')

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymWrapper, default_info_dict_reader
from torchrl.modules import MaskedCategorical, ProbabilisticActor

import joulegym


def test_torchrl_trains_without_a_masked_action() -> None:
    settings: Any = CASES["Placement"] | {"windows": 2, "mask_in_observation": True, "flat_info": True}
    settings["overrides"] = settings["overrides"] | {"sites.0.hosts.0.count": 2}  # so that some are full
    env = GymWrapper(joulegym.Env(**settings), categorical_action_encoding=True)
    env.set_info_dict_reader(default_info_dict_reader())
    network = torch.nn.Linear(8, 1)
    scores = TensorDictModule(
        lambda rows, mask: (network(rows).squeeze(-1), mask.bool()), ["observation", "action_mask"], ["logits", "mask"]
    )
    actor = ProbabilisticActor(
        scores, in_keys=["logits", "mask"], distribution_class=MaskedCategorical, default_interaction_type="random"
    )
    optimizer, before = torch.optim.SGD(network.parameters(), 1.0), network.weight.clone()
    env.set_seed(1)
    for _ in range(2):
        with torch.no_grad():
            steps = env.rollout(120, actor, break_when_any_done=False)
        assert steps["next", "done"].any()
        assert not steps["action_mask"].all()
        assert steps["action_mask"].gather(-1, steps["action"].unsqueeze(-1)).all()
        optimizer.zero_grad()
        (-actor.get_dist(steps).log_prob(steps["action"]) * steps["next", "reward"].squeeze(-1)).mean().backward()
        optimizer.step()
    assert not torch.equal(before, network.weight)
