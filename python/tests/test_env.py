import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import CASES, figures, first_allowed, first_fit, make, obey, play, same
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import RescaleObservation

import joulegym


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_gymnasiums_checker_passes(name: str) -> None:
    check_env(make(name))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("choice", "keys"), [(True, ("observation", "action_mask")), (("obs", "mask"),) * 2])
def test_the_mask_can_be_in_the_observation(choice: Any, keys: tuple[str, str]) -> None:
    env, (matrix, info) = make("Admission", mask_in_observation=choice), make("Admission").reset(seed=1)
    check_env(env)
    assert same(env.reset(seed=1)[0], {keys[0]: matrix, keys[1]: info["action_mask"]})


@pytest.mark.parametrize(("name", "features"), [*((name, None) for name in CASES), ("Placement", "energy")])
def test_rescaling_keeps_the_features_apart(name: str, features: str | None) -> None:
    env = RescaleObservation(make(name, features=features), np.float32(0), np.float32(1))
    space: Any = env.unwrapped.observation_space
    raw, twin = make(name, features=features), env.reset(seed=1)[0]
    observation, info = raw.reset(seed=1)
    while "summary" not in info and info["step"] < 200:
        assert observation in space
        assert np.allclose(space.low + twin * (space.high - space.low), observation, atol=1e-4)
        action = first_allowed(observation, info)
        (observation, *_, info), twin = raw.step(action), env.step(action)[0]


def test_power_stops_an_empty_host_after_the_chosen_time(world: Any) -> None:
    # The host is empty from 100 s to 1,000 s. Action 2 keeps it on, at 100 W, for a minute; the pass, not at all.
    env = make("Power", **world([(0, 100, 4), (1000, 100, 4)], hosts=(1,)))
    last = int(env.action_space.n) - 1  # type: ignore[attr-defined]
    kept = play(env, lambda _, info: 2 if info["time_s"] == 100 and info["action_mask"][2] else last)[1]["summary"]
    passed = play(env, lambda *_: last)[1]["summary"]
    assert (kept["energy_kwh"] - passed["energy_kwh"]) * 3.6e6 == pytest.approx(100 * 60)


@pytest.mark.parametrize("keyword", ["scenario", "features", "teacher", "split", "windows", "max_vms", "eager"])
def test_a_list_is_refused_where_one_value_is_wanted(keyword: str) -> None:
    with pytest.raises(TypeError, match=f"{keyword} takes (one name|one whole number|True or False)"):
        make("Placement", **{keyword: ["a", "b"]})


def test_an_unknown_reset_option_is_refused() -> None:
    for env in (make(), joulegym.VectorEnv(2, **CASES["Placement"])):
        with pytest.raises(ValueError, match="unknown reset option 'widow'"):
            env.reset(options={"widow": 1})


@pytest.mark.parametrize("scenario", ["cloud", "grid200"])
def test_first_fit_in_python_gives_the_row_of_the_go_one(run: Any, scenario: str) -> None:
    env = make(scenario=scenario)
    for seed in (0, 7):
        rewards, info = play(env, first_fit, seed)
        assert figures(info["summary"]) == run(env, "first-fit", seed)
        assert sum(rewards) == pytest.approx(info["summary"]["reward"], rel=1e-12)
        assert (type(info["summary"]["lost_work_s"]), type(info["summary"]["migrations"])) == (float, int)


def test_first_fit_gives_the_reference_energy_on_huawei(huawei: Path) -> None:
    _, info = play(make(scenario="huawei", trace=huawei, overrides=None), first_fit)
    assert info["summary"]["energy_kwh"] == pytest.approx(1702.8207, abs=5e-5)


def test_observations_and_rewards_by_hand(world: Any) -> None:
    env = make(**world([(0, 3600, 3), (1800, 1800, 2)]))
    env.reset(seed=1)
    observation, reward, *_, info = env.step(2)
    assert reward == pytest.approx(-175 * 0.5 / 1000)  # 3 cores draw 175 W for half an hour
    assert (info["time_s"], info["step"]) == (1800, 1)
    assert env.action_masks().tolist() == info["action_mask"].tolist() == [True, True, False, True]
    column = dict(zip(env.feature_names, observation.T.tolist(), strict=True))
    assert (column["on"], column["cpu_free"], column["vm_cpu"]) == ([0, 0, 1, 0], [1, 1, 0.25, 1], [0.5] * 4)
    last, reward, terminated, truncated, _ = env.step(0)
    assert reward == pytest.approx(-(175 + 150) * 0.5 / 1000)
    assert (terminated, truncated) == (True, False)
    assert np.array_equal(last, observation)


def test_a_masked_action_becomes_the_next_allowed_and_is_counted(world: Any) -> None:
    env = make(**world([(0, 100, 4), (1, 100, 4), (2, 100, 4), (3, 100, 4)]))
    env.reset(seed=1)
    infos = [env.step(2)[4] for _ in range(3)]
    assert [info["action_mask"].tolist() for info in infos] == [[1, 1, 0, 1], [1, 1, 0, 0], [0, 1, 0, 0]]
    assert [info["invalid_actions"] for info in infos] == [0, 1, 2]
    assert env.reset()[1]["invalid_actions"] == 0


@pytest.mark.parametrize("action", [-1, 24, 1.5, "1", None, [1, 2]])
def test_an_action_outside_the_space_is_refused_and_changes_nothing(action: Any) -> None:
    env = make()
    env.reset(seed=1)
    with pytest.raises(ValueError, match=r"from 0 to 23|size 1"):
        env.step(action)
    assert env.step(np.array(0))[4]["step"] == 1


def test_an_episode_without_decisions_is_one_step(world: Any) -> None:
    env = make("Consolidation", **world([(0, 36, 4)], more="migration: {review: 1h}"))
    rewards, info = play(env, first_allowed)
    assert rewards == pytest.approx([-200 * 36 / 3.6e6])
    assert info["summary"]["decisions"] == 0


def test_smaller_sites_are_padded_with_masked_rows(world: Any) -> None:
    observation, info = make(**world([(0, 10, 1)], hosts=(2, 3))).reset(seed=1)
    assert (info["site"], info["action_mask"].tolist()) == (0, [1, 1, 0])
    assert observation[1].any()
    assert not observation[2].any()


def test_consolidation_shows_the_least_loaded_hosts_first_and_the_pass_last(world: Any) -> None:
    # First-fit puts 4 cores on host 0, 2 on host 1 and 3 on host 2.
    settings = world([(0, 900, 4), (1, 900, 2), (2, 900, 3)], more="migration: {mode: instant}")
    env = make("Consolidation", **{**settings, "max_vms": 2})
    observation, info = env.reset(seed=1)
    assert observation[:, env.feature_names.index("vm_cpu")].tolist() == [0.5, 0.75, 0]
    assert env.step(1)[4]["time_s"] == info["time_s"] == 300  # the review goes on
    assert env.step(2)[4]["time_s"] == 600
    env.step(2)
    assert env.step(2)[4]["summary"]["migrations"] == 1


@pytest.mark.parametrize(("eager", "decisions"), [(True, 2), (False, 1)])
def test_eager_routing_also_asks_about_jobs_that_could_start(world: Any, eager: bool, decisions: int) -> None:
    env = make("Routing", **world([(0, 100, 4), (1, 100, 4)], hosts=(1, 1)), eager=eager)
    info = play(env, lambda observation, info: int(info["time_s"]))[1]  # the first stays, and the second goes to s1
    assert (info["summary"]["decisions"], info["summary"]["wait_total_s"]) == (decisions, 0)


def test_an_unseeded_reset_goes_on_from_the_generator() -> None:
    env = make()
    first, again = ([play(env, first_fit, seed)[1]["summary"]["seed"] for seed in (5, None, None)] for _ in range(2))
    assert first == again
    assert first[0] == 5
    assert len(set(first)) == 3


def test_windows_episodes_and_splits(world: Any, tmp_path: Path) -> None:
    settings = world([(at, 5, 1) for at in range(0, 1000, 10)]) | {"overrides": {"workload.to": "1000s"}}

    def span(env: joulegym.Env, *keys: str, **options: Any) -> tuple[Any, ...]:
        summary = play(env, first_fit, None, **options)[1]["summary"]
        return tuple(summary[key] for key in keys)

    env = make(**settings, windows=4)
    env.reset(seed=1)
    assert span(env, "from_s", "to_s", window=1) == (250, 500)
    assert {span(env, "window") for _ in range(30)} == {(0,), (1,), (2,), (3,)}
    with pytest.raises(ValueError, match="window 4 is not from 0 to 3"):
        env.reset(options={"window": 4})
    (tmp_path / "episodes.csv").write_text("first_job,jobs\n20,7\n")
    assert span(make(**settings, episodes=tmp_path / "episodes.csv"), "first_job", "jobs_arrived") == (20, 7)
    parts = [span(make(**settings, split=name), "jobs_arrived") for name in ("train", "validation", "test")]
    assert parts == [(60,), (20,), (20,)]


@pytest.mark.parametrize(
    ("name", "teacher", "settings"),
    [
        ("Placement", "least-power", {}),
        ("Placement", "random", {}),
        ("Routing", "broker", {"overrides": {**CASES["Routing"]["overrides"], "policies.default": "first-fit"}}),
    ],
)
def test_obeying_a_teacher_gives_its_run(run: Any, name: str, teacher: str, settings: Any) -> None:
    env = make(name, teacher=teacher, **settings)
    assert figures(play(env, obey)[1]["summary"]) == run(env, teacher)


def test_obeying_a_saved_model_gives_its_run(run: Any, tmp_path: Path) -> None:
    flags = ["--algo=lifetime-aware", "--set=workload.to=2h", f"--out={tmp_path / 'trained'}"]
    subprocess.run([joulegym.program(), "train", "cloud", *flags], check=True)
    env = make(teacher=tmp_path / "trained" / "model.json")
    assert figures(play(env, obey)[1]["summary"]) == run(env, str(env.settings.teacher))


def test_a_teachers_plan_comes_one_vm_at_a_time() -> None:
    env = make("Consolidation", teacher="pabfd", max_vms=128)
    assert play(env, obey)[1]["summary"]["migrations"] > 0


def test_a_returned_observation_never_changes() -> None:
    env = make()
    observation, info = env.reset(seed=1)
    returned = [observation, info["action_mask"], env.action_masks()]
    kept = [array.copy() for array in returned]
    play(env, first_fit, 2)
    env.close()
    assert all(map(np.array_equal, returned, kept))


def test_the_mask_heeds_gpu_models_in_every_order_of_a_fills_hosts(tmp_path: Path) -> None:
    # Pods of one size take turns to allow any model, only T4 and only G2. No host runs out of room.
    (tmp_path / "openb_node_list_gpu_node.csv").write_text("count,cores,gpus,model\n2,64,8,T4\n2,64,8,G2\n")
    pods = tmp_path / "pods.csv"
    pods.write_text("cpu,gpus,gpu_model\n" + "1,1,\n1,1,T4\n1,1,G2\n" * 2)
    env = make(scenario="openb", trace=pods, overrides={"workload.fill.to": "off"})
    for seed in range(12):
        _, info = env.reset(seed=seed)
        allowed = []
        while "summary" not in info:
            allowed.append(info["action_mask"].sum())
            info = env.step(info["action_mask"].argmax())[4]
        assert sorted(allowed) == [2, 2, 2, 2, 4, 4]


def test_the_picture_shows_each_hosts_load(world: Any) -> None:
    env = make(**world([(0, 10, 1), (1, 10, 2), (2, 10, 1)]), render_mode="rgb_array")
    env.reset(seed=1)
    blue = []
    for host in (0, 1):
        env.step(host)
        blue.append((env.render() == (0, 100, 170)).all(axis=2).sum())
    assert blue[1] / blue[0] == pytest.approx(3, rel=0.05)  # one core, then three


def test_steps_need_an_episode() -> None:
    env = make()
    with pytest.raises(ResetNeeded):
        env.step(0)
    play(env, first_fit)
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenario": "clowd"}, '^unknown scenario "clowd"; did you mean "cloud"'),
        ({"scenario": "huawei", "overrides": None}, "needs a trace"),
        ({"overrides": {"workload.too": "1d"}}, "workload.too"),
        ({"features": "host"}, 'did you mean "hosts"'),
        ({"decision": "migrate", "overrides": {"migration": "off"}}, "migration is off"),
        ({"teacher": "broker"}, "takes the route decision, not place"),
        ({"teacher": "cmaes"}, "must first be trained"),
        ({"max_vms": 0}, "max_vms is 0"),
        ({"split": "train"}, "split needs a trace"),
    ],
)
def test_mistakes_are_named(settings: Any, message: str) -> None:
    with pytest.raises(joulegym.SimulatorError, match=message):
        make(**settings)


def test_the_commands_notes_are_warnings(world: Any) -> None:
    with pytest.warns(UserWarning, match="1 repaired"):
        make(**world([(0, 0, 1), (1, 10, 1)]))


def test_a_window_of_time_starts_warm(world: Any) -> None:
    env = make(**world([(0, 150, 1), (100, 10, 1), (199, 10, 1)]), windows=2)
    for _ in range(2):  # the second time from the kept state
        summary = play(env, first_fit, None, window=1)[1]["summary"]
        assert (summary["jobs_inherited"], summary["jobs_arrived"], summary["duration_s"]) == (1, 2, 100)


def test_consolidation_needs_no_migration_section(world: Any) -> None:
    env = make("Consolidation", **world([(0, 900, 4), (1, 900, 2), (2, 900, 3)]))
    assert env.reset(seed=1)[1]["time_s"] == 300  # the first review, by default


def test_the_learners_features_remember_the_episode() -> None:
    env = make(scenario="cloud", features="draw+room")
    names = env.feature_names
    for _ in range(2):
        observation = env.reset(seed=1)[0]
        assert observation[:, names.index("load_staying_2h")].max() == 0
        observation = env.step(0)[0]
        # Only what the features heard of the first VM tells them that load will stay on its host.
        assert np.flatnonzero(observation[:, names.index("load_staying_2h")]).tolist() == [0]
        assert observation[0, names.index("cpu_left")] < observation[1, names.index("cpu_left")]
