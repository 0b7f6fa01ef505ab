import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import CASES, ROOT, make, same

pytest.importorskip("sb3_contrib", reason='needs pip install ".[examples]"')

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

import joulegym
from joulegym.sb3 import SB3VecEnv


@pytest.mark.filterwarnings("error", "ignore:.*unconventional shape")  # a row a candidate; SB3's networks flatten it
@pytest.mark.parametrize("name", CASES)
def test_the_checker_passes(name: str) -> None:
    check_env(make(name))


def test_the_adapter_equals_sb3s_own_vector_of_single_environments() -> None:
    ours, theirs = SB3VecEnv(2, **CASES["Placement"], windows=4), DummyVecEnv([lambda: make(windows=4)] * 2)
    ours.seed(5)
    theirs.seed(5)
    assert same(ours.reset(), theirs.reset())
    ended = 0
    while ended < 5:
        masks = get_action_masks(ours)
        assert same(masks, get_action_masks(theirs))
        got, want = ours.step(masks.argmax(1)), theirs.step(masks.argmax(1))
        assert same(got[:3], want[:3])
        for i in np.flatnonzero(got[2]).tolist():
            ended += 1
            assert got[3][i]["TimeLimit.truncated"] is True
            assert got[3][i]["summary"] == want[3][i]["summary"]
            assert same(got[3][i]["terminal_observation"], want[3][i]["terminal_observation"])


def test_a_learner_that_ignores_masks_runs() -> None:
    envs = SB3VecEnv(2, scenario="enacloud")
    PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(128)
    assert envs.step(np.zeros(2, int))[3][0]["invalid_actions"] > 0


def test_maskable_ppo_trains_without_a_masked_action() -> None:
    envs, masked, counts = SB3VecEnv(2, **CASES["Scheduling"], mask_in_observation=True), [], list[int]()

    def note(variables: dict[str, Any], _: object) -> bool:
        masked.append(not variables["action_masks"].all())
        counts.extend(info["invalid_actions"] for info in variables["infos"])
        return True

    MaskablePPO("MultiInputPolicy", envs, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(512, note)
    assert any(masked)
    assert not any(counts)


def test_the_example_learns_to_beat_first_fit(tmp_path: Path) -> None:
    example = runpy.run_path(str(ROOT / "python/examples/maskable_ppo.py"))
    policy = example["as_policy"](example["train"](80_000))
    runs = joulegym.compare("cloud", ["first-fit", policy], seeds=3, log="none", out=tmp_path).runs
    # Each of six training seeds saved 6 to 7% of the energy. The reward also counts what waiting costs.
    reward = runs.groupby("policy").reward.mean()
    assert reward["maskable-ppo"] > 0.98 * reward["first-fit"]  # both are negative
    assert runs.masked_actions.sum() == runs.jobs_rejected.sum() == 0
