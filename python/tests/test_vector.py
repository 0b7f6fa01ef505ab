from typing import Any

import gymnasium
import numpy as np
import pytest
from conftest import CASES, same
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

import joulegym


def make_vec(copies: int, name: str = "Placement", **settings: Any) -> joulegym.VectorEnv:
    envs = gymnasium.make_vec(f"joulegym/{name}-v0", copies, **{**CASES[name], **settings})
    assert isinstance(envs, joulegym.VectorEnv)
    return envs


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["Placement", "Consolidation", "Scheduling"])
def test_it_equals_single_environments_across_episodes(name: str, mode: AutoresetMode) -> None:
    settings = {**CASES[name], "windows": 6, "teacher": "best-fit" if name == "Placement" else None}
    settings["flat_info"] = name == "Consolidation"
    settings["mask_in_observation"] = name == "Scheduling"
    native = make_vec(3, name, autoreset_mode=mode, **settings)
    singles = gymnasium.make_vec(f"joulegym/{name}-v0", 3, "sync", {"autoreset_mode": mode}, **settings)
    assert native.metadata["autoreset_mode"] is mode
    got, want = native.reset(seed=3), singles.reset(seed=3)
    native.action_space.seed(0)
    ended = 0
    while ended < 7:
        assert same(got, want)
        assert np.array_equal(native.action_masks(), singles.call("action_masks"))  # type: ignore[attr-defined]
        actions = native.action_space.sample()
        step, want_step = native.step(actions), singles.step(actions)
        assert same(step[1:4], want_step[1:4])
        got, want, done = (step[0], step[4]), (want_step[0], want_step[4]), step[2] | step[3]
        ended += done.sum()
        if mode is AutoresetMode.DISABLED and done.any():
            with pytest.raises(ResetNeeded):
                native.step(actions)
            got, want = native.reset(options={"reset_mask": done}), singles.reset(options={"reset_mask": done})


def test_many_copies_on_several_cores_equal_few() -> None:
    many, few = make_vec(200, scenario="grid200"), make_vec(2, scenario="grid200")
    (_, of_many), (_, of_few) = many.reset(seed=1), few.reset(seed=[1, 200])
    for _ in range(50):
        got, *_, of_many = many.step(of_many["action_mask"].argmax(1))
        want, *_, of_few = few.step(of_few["action_mask"].argmax(1))
        assert np.array_equal(got[[0, -1]], want)


def test_nothing_returned_changes_later() -> None:
    envs = make_vec(2)
    envs.reset(seed=1)
    *outcome, info = envs.step([0, 0])
    returned: list[Any] = [*outcome, *info.pop("costs").values(), *info.values(), envs.action_masks()]
    kept = [array.copy() for array in returned]
    for _ in range(500):
        envs.step([0, 0])
    assert all(map(np.array_equal, returned, kept))


@pytest.mark.parametrize("actions", [[0], [0, 24], [-1, 0], [0.0, 1.0], 0])
def test_bad_actions_move_no_copy(actions: Any) -> None:
    envs = make_vec(2)
    envs.reset(seed=1)
    with pytest.raises(ValueError, match=r"from 0 to 23|whole numbers"):
        envs.step(actions)
    assert envs.step([0, 0])[4]["step"].tolist() == [1, 1]


@pytest.mark.parametrize(("copies", "hosts"), [(0, 1), (10**6, 1), (60_000, 2000)])
def test_sizes_past_the_limits_are_refused(copies: int, hosts: int) -> None:
    with pytest.raises(joulegym.SimulatorError, match="limit"):
        make_vec(copies, overrides={"sites.0.hosts.0.count": hosts})


def test_masks_can_be_asked_for_by_name() -> None:
    modes = ("vector_entry_point", "sync")
    ours, theirs = (gymnasium.make_vec("joulegym/Placement-v0", 2, mode, **CASES["Placement"]) for mode in modes)
    masks = []
    for envs in (ours, theirs):
        envs.reset(seed=1)
        masks.append(envs.call("action_masks"))  # type: ignore[attr-defined]
    assert same(*masks)
