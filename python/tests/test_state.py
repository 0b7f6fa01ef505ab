"""state(), info["costs"] and weighted objectives."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import CASES, SHORT, Info, figures, first_allowed, first_fit, make, play, same

import joulegym


def test_the_state_by_hand(world: Any) -> None:
    settings = world([(0, 100, 3), (10, 20, 4), (40, 50, 2), (40, 50, 1)], hosts=(3,))
    env = make(**settings | {"overrides": {"agents.idle_shutdown.after": "60s"}})
    env.reset(seed=1)
    env.step(2)
    env.step(0)
    state = env.state()  # at 40 s: the first job runs on host 2, and host 0 has been empty for 10 s

    def columns(table: str, *names: str) -> list[Any]:
        return [state[table][name].tolist() for name in names]

    assert columns("hosts", "cpu_free_cores", "memory_free_gib") == [[4, 4, 1], [8, 8, 7]]
    assert columns("hosts", "power_w", "added_w", "idle_s") == [[100, 0, 175], [50, 150, 25], [10, 0, 0]]
    assert columns("hosts", "on", "fits") == [[True, False, True], [True, True, False]]
    assert [joulegym.PowerState(code).name for code in state["hosts"]["power_state"]] == ["ON", "OFF", "ON"]
    assert columns("vms", "job_id", "host", "cpu_cores", "age_s") == [[0], [2], [3], [40]]
    assert columns("queue", "job_id", "cpu_cores", "slack_s") == [[2, 3], [2, 1], [np.inf, np.inf]]
    assert columns("job", "job_id", "wait_s", "host") == [[2], [0], [-1]]
    assert columns("sites", "power_w", "cpu_free_cores", "cpu_queued_cores", "jobs_waiting") == [[275], [9], [3], [2]]
    assert same(env.state("job"), {"job": state["job"]})
    with pytest.raises(ValueError, match="no table 'host'"):
        env.state("host")
    with pytest.raises(TypeError, match="each table by itself"):
        env.state(["hosts"])  # type: ignore[arg-type]


def test_empty_hosts_keep_their_own_numbers_and_idle_times(world: Any) -> None:
    settings = world([(0, 10, 4), (1, 20, 4), (30, 9, 1)], hosts=(4,))
    env = make(**settings | {"overrides": {"agents.idle_shutdown.after": "60s"}})
    env.reset(seed=1)
    first = env.state()["hosts"]
    for host in (0, 1):
        env.step(host)
        hosts = env.state()["hosts"]
    assert (hosts["host_id"].tolist(), hosts["idle_s"].tolist()) == ([0, 1, 2, 3], [20, 9, 0, 0])
    assert hosts["added_w"].tolist() == [25, 25, 125, 125]
    assert first["added_w"].tolist() == [200] * 4  # no later state has changed it


def signal(path: Path, values: list[int]) -> str:
    header = {"carbon": "time,carbon (g/kWh)\n", "price": "time,price (EUR/kWh)\n"}[path.stem]
    path.write_text(header + "".join(f"2024-01-01 {hour:02}:00,{value}\n" for hour, value in enumerate(values)))
    return str(path)


def states_until(env: joulegym.Env, end_s: float) -> list[Any]:
    (observation, info), states = env.reset(seed=1), []
    while info["time_s"] <= end_s:
        states.append(env.state())
        observation, *_, info = env.step(first_fit(observation, info))
    return states


@pytest.mark.parametrize("granted", [False, True])
def test_changing_the_future_changes_no_state(world: Any, tmp_path: Path, granted: bool) -> None:
    seen = []
    for later in (1, 2):  # both are the same until 7,300 s
        jobs = [
            (0, 8000 * later, 2),
            (10, 50, 1),
            (7300, 100 * later, 1),
            (7300, 900 * later, 4),
            (7400 * later, 9, later),
        ]
        carbon = signal(tmp_path / "carbon.csv", [100, 200, 300, *[400 * later] * 9])
        env = make(**world(jobs) | {"overrides": {"carbon": carbon, "true_lifetimes": granted}})
        seen.append(states_until(env, 7300))
    assert len(seen[0]) == 4
    assert same(*seen) != granted
    last = seen[0][-1]
    assert [*last["sites"]["carbon_g_per_kwh"], *last["sites"]["carbon_past_g_per_kwh"][0, :3]] == [300, 200, 100, 0]
    assert same(last["job"]["lifetime_s"], [900.0 if granted else np.nan])


@pytest.mark.parametrize("name", CASES)
def test_asking_changes_nothing_and_costs_add_up_to_the_row(name: str, tmp_path: Path) -> None:
    signals = {key: signal(tmp_path / f"{key}.csv", [k, 3 * k, k, k]) for key, k in (("carbon", 100), ("price", 1))}
    settings = {"overrides": CASES[name]["overrides"] | signals, "windows": 2}  # the second starts warm
    env, total = make(name, **settings), Counter[str]()
    observation, info = env.reset(seed=1, options={"window": 1})
    assert not any(info["costs"].values())
    while "summary" not in info:
        assert len(env.state()["hosts"]["on"]) > 0
        observation, *_, info = env.step(first_allowed(observation, info))
        total.update(info["costs"])
    row = info["summary"]
    assert figures(row) == figures(play(make(name, **settings), first_allowed, window=1)[1]["summary"])
    names = {"wait_s": "wait_total_s", "money": "cost", "rejections": "jobs_rejected"}
    assert total.pop("energy_j") == pytest.approx(row["energy_kwh"] * 3.6e6)
    assert (total.pop("overload_s") > 0) == (row["overload_fraction"] > 0)
    assert dict(total) == pytest.approx({key: row[names.get(key, key)] for key in total})


def test_costs_by_hand(world: Any) -> None:
    # One host runs two jobs of 4 cores at 200 W, one after the other. A third is too large for it.
    env = make(**world([(0, 100, 4), (30, 50, 4), (40, 9, 5)], hosts=(1,)))
    env.reset(seed=1)
    costs = [{key: value for key, value in env.step(0)[4]["costs"].items() if value} for _ in range(2)]
    assert costs == [{"energy_j": 200 * 100, "wait_s": 70, "rejections": 1}, {"energy_j": 200 * 50}]


def test_a_weighted_objective_by_hand(world: Any) -> None:
    settings = world([(0, 100, 4), (30, 50, 4)], hosts=(1,), more="objective: {energy: 2, wait: 0.001}")
    rewards, info = play(make(**settings), first_fit)
    # The energy objective counts 150 s of work and, as a penalty, 70 s of waiting, all at 200 W.
    assert sum(rewards) == pytest.approx(-2 * 200 * (150 + 70) / 3.6e6 - 0.001 * 70)
    assert info["summary"]["objective"] == "2 energy + 0.001 wait"


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"energy": -1}, "at least 0"),
        ({"energy": 0}, "one is above 0"),
        ({"energy": 1, "weit": 1}, 'did you mean "wait"'),
        ({"energy": 1, "carbon": 1}, "carbon intensity"),
        (["energy", "wait"], "give a name, or weights"),
    ],
)
def test_mistaken_weights_are_named(weights: Any, message: str) -> None:
    with pytest.raises(joulegym.SimulatorError, match=message):
        make(overrides={"objective": weights})


def test_vector_environments_and_compare_give_the_same_states_and_costs(tmp_path: Path) -> None:
    env, envs, seen = make(), joulegym.VectorEnv(2, **CASES["Placement"]), []

    def note(observation: Any, info: Info) -> int:
        seen.append((info["state"](), info["costs"]))
        return 0 if info["action_mask"][0] else first_allowed(observation, info)

    joulegym.compare("cloud", [note], seed=2, seeds=1, overrides=SHORT, out=tmp_path)
    (_, info), _ = env.reset(seed=2), envs.reset(seed=1)
    for state, costs in seen[:60]:  # by which time the state has outgrown its first memory
        assert same((env.state(), info["costs"]), (state, costs))
        assert same(envs.call("state")[1], state)
        info, _ = env.step(0)[4], envs.step([0, 0])


def test_a_state_is_the_same_however_and_whenever_it_is_asked_for() -> None:
    # In a tight loop the Go process writes the state ahead of the request. For copies it never does.
    random, env, envs = np.random.default_rng(1), make(), joulegym.VectorEnv(2, **CASES["Placement"])
    requests = [[(), ("hosts",), ("job", "vms"), None][i] for i in random.integers(4, size=20).repeat(3)]

    def states(step: Any, state: Any) -> list[Any]:
        return [(step(), tables is not None and state(*tables))[1] for tables in requests]

    env.reset(seed=1)
    envs.reset(seed=1)
    single = states(lambda: env.step(0), env.state)
    assert same(single, states(lambda: envs.step([0, 0]), lambda *tables: envs.state(*tables)[0]))


def test_a_vms_action_is_the_one_that_moves_it(world: Any) -> None:
    settings = world([(0, 900, 4), (1, 900, 2), (2, 900, 3)], more="migration: {mode: instant}")
    env = make("Consolidation", **settings, max_vms=2)
    env.reset(seed=1)
    assert env.state()["vms"]["action"].tolist() == [-1, 0, 1]  # the least loaded hosts come first


def test_gpus_by_hand(tmp_path: Path, world: Any) -> None:
    (tmp_path / "nodes.csv").write_text("cores,gpus,model\n32,2,T4\n32,0,\n32,4,A100\n")
    rows = ["0,99,1,0.4,", "1,99,1,1,", "2,99,1,0.7,a100", "2,99,1,2,"]
    (tmp_path / "gpu.csv").write_text("\n".join(["arrival,duration,cores,gpus,gpu_model", *rows, ""]))
    (tmp_path / "gpu.yaml").write_text(
        "version: 1\nsites: [{hosts: [{file: nodes.csv}]}]\nworkload: {trace: gpu.csv}\n"
    )
    env = make(scenario=str(tmp_path / "gpu.yaml"))
    env.reset(seed=1)
    assert env.state()["hosts"]["added_w"].tolist() == [105 + 60, 105, 105 + 350]  # a socket, and a GPU
    env.step(0)
    env.step(0)
    state = env.state()

    def columns(table: str, *names: str) -> list[Any]:
        return [state[table][name].tolist() for name in names]

    assert columns("hosts", "gpus", "gpus_free", "gpus_largest") == [[2, 0, 4], [0.6, 0, 4], [0.6, 0, 4]]
    assert columns("hosts", "gpus_untouched", "gpu_model") == [[0, 0, 4], ["T4", "", "A100"]]
    assert columns("hosts", "gpu_allowed", "fits", "cpu_free_cores") == [[False, False, True]] * 2 + [[30, 32, 32]]
    assert state["hosts"]["gpu_free_milli"][:, :3].tolist() == [[600, 0, 0], [0, 0, 0], [1000, 1000, 1000]]
    assert sorted(zip(*columns("vms", "job_id", "gpus", "gpu_devices"), strict=True)) == [(0, 0.4, 1), (1, 1, 2)]
    assert columns("queue", "gpus", "gpu_any_model") == [[0.7, 2], [False, True]]
    assert columns("job", "gpus") == [[0.7]]
    assert columns("sites", "gpus", "gpus_free", "gpus_queued") == [[6], [4.6], [2.7]]

    plain = make(**world([(0, 100, 3)]))
    plain.reset(seed=1)
    assert not [name for table in plain.state().values() for name in table if "gpu" in name]
