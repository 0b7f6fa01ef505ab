import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import CASES, SHORT, Info, first_allowed, first_fit, make, play

import joulegym


def test_a_function_runs_beside_the_built_in_policies(tmp_path: Path) -> None:
    firsts = []

    def mine(observation: Any, info: Info) -> int:
        firsts.append(info["step"] == 0)
        return first_fit(observation, info)

    policies: Any = ["first-fit", mine, joulegym.Policy("lowest", first_allowed), "first-fit:prefer_on=false"]
    results = joulegym.compare("cloud", policies, seeds=3, overrides=SHORT, out=tmp_path)
    energy = results.runs.pivot(index="seed", columns="policy", values="energy_kwh")
    assert energy.index.tolist() == [1, 2, 3]
    assert energy["mine"].equals(energy["first-fit"])
    assert energy["lowest"].equals(energy["first-fit:prefer_on=false"])
    assert sum(firsts) == 3
    assert "mine" in (tmp_path / "report.html").read_text()
    logged = results.steps.groupby("run_id").energy_j.sum() / 3.6e6
    assert logged[results.runs.run_id].tolist() == pytest.approx(results.runs.energy_kwh.tolist())


@pytest.mark.parametrize("name", ["Consolidation", "Routing", "Admission", "Power", "Scheduling"])
def test_a_function_meets_what_it_would_in_the_environment(name: str, tmp_path: Path) -> None:
    env, case = make(name), CASES[name]
    policy = joulegym.Policy("mine", first_allowed, decision=env.settings.decision, max_vms=env.settings.max_vms)
    results = joulegym.compare(case["scenario"], [policy], seeds=1, overrides=case["overrides"], out=tmp_path)
    summary = play(env, first_allowed)[1]["summary"]
    assert (results.runs.reward[0], results.runs.decisions[0]) == (summary["reward"], summary["decisions"])


def test_masked_choices_are_reported(world: Any, tmp_path: Path) -> None:
    always = joulegym.Policy("zero", lambda observation, info: 0)
    jobs = world([(0, 9, 4), (1, 9, 4), (20, 9, 4)])
    with pytest.warns(UserWarning, match="zero chose 1 masked actions"):
        runs = joulegym.compare(policies=[always, "first-fit"], windows=2, out=tmp_path / "out", **jobs).runs
    assert runs.masked_actions.tolist() == [1, 0, 0, 0]


def test_an_exception_in_a_function_leaves_no_results(tmp_path: Path) -> None:
    with pytest.raises(ZeroDivisionError):
        joulegym.compare("cloud", [lambda observation, info: 1 // (9 - info["step"]) * 0], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_function_cannot_take_a_built_in_name(tmp_path: Path) -> None:
    with pytest.raises(joulegym.SimulatorError, match="cannot be called"):
        joulegym.compare("cloud", [joulegym.Policy("first-fit", first_allowed)], out=tmp_path)


def test_a_list_of_seeds_is_refused_with_advice() -> None:
    seeds: Any = [1, 2]
    with pytest.raises(TypeError, match=r"seeds takes one whole number.*give seed=5 and seeds=3"):
        joulegym.compare("cloud", "first-fit", seeds=seeds)


def test_lambdas_keep_apart(world: Any, tmp_path: Path) -> None:
    # The second job comes while the first runs: one lambda shares its host, and the other starts a second.
    policies = [lambda observation, info: 0, lambda observation, info: info["step"]]
    runs = joulegym.compare(policies=policies, out=tmp_path / "out", **world([(0, 9, 1), (1, 9, 1)])).runs
    assert runs.policy.tolist() == ["<lambda>", "<lambda>-2"]
    assert runs.energy_kwh[0] < runs.energy_kwh[1]


def test_one_function_needs_no_list_and_its_decisions_can_be_logged(world: Any, tmp_path: Path) -> None:
    results = joulegym.compare(policies=first_fit, decisions=True, out=tmp_path / "out", **world([(0, 9, 1)]))
    assert results.runs.policy.tolist() == ["first_fit"]
    assert results.decisions.feature_names[0].split(",") == list(make().feature_names)


def test_a_function_is_refused_more_hosts_than_it_has_actions(tmp_path: Path) -> None:
    settings: Any = {"overrides": CASES["Routing"]["overrides"], "seeds": 1, "out": tmp_path}
    with pytest.raises(joulegym.SimulatorError, match="one pool of all sites"):
        joulegym.compare("clusters-light", ["first_fit+central", first_fit], **settings)


def test_results_are_not_overwritten_unasked(tmp_path: Path) -> None:
    settings: Any = {"scenario": "cloud", "policies": ["first-fit"], "overrides": SHORT, "out": tmp_path}
    first = joulegym.compare(seeds=1, **settings)
    with pytest.raises(joulegym.SimulatorError, match="not empty"):
        joulegym.compare(seeds=2, **settings)
    assert len(joulegym.compare(seeds=2, overwrite=True, **settings).runs) == 2
    assert len(first.runs) == 1
    with pytest.raises(RuntimeError, match="overwritten"):
        _ = first.steps


def test_load(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="no finished results"):
        joulegym.load(tmp_path)
    joulegym.compare("cloud", ["first-fit"], seeds=1, overrides=SHORT, log="timeline", out=tmp_path)
    results = joulegym.load(str(tmp_path))
    assert results["runs"] is results.runs
    assert {"runs", "timeline"} <= set(results)
    assert all(isinstance(table, pd.DataFrame) for table in results.values())
    with pytest.raises(AttributeError, match="no table 'steps'"):
        _ = results.steps
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ValueError, match="results format 2"):
        joulegym.load(tmp_path)


def test_load_refuses_damaged_and_half_published_results(tmp_path: Path) -> None:
    joulegym.compare("cloud", ["first-fit"], seeds=1, overrides=SHORT, log="none", out=tmp_path)
    path = tmp_path / "runs.parquet"
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"carbon_kg", b"carbon_kf"))  # a name in the footer, which no page's checksum covers
    with pytest.raises(ValueError, match="damaged"):
        joulegym.load(tmp_path)
    path.write_bytes(whole)
    pq.write_table(pq.read_table(path).slice(0, 0), path)  # this keeps the old checksum in the metadata
    assert joulegym.load(tmp_path).runs.empty
    (tmp_path / ".joulegym-publishing").mkdir()
    with pytest.raises(RuntimeError, match="joulegym report"):
        joulegym.load(tmp_path)


def test_a_function_runs_once_through_the_windows_of_a_split(world: Any, tmp_path: Path) -> None:
    steps = []

    def mine(observation: Any, info: Info) -> int:
        steps.append(info["step"])
        return first_fit(observation, info)

    settings = world([(at, 15, 1) for at in range(0, 1000, 10)])
    runs = joulegym.compare(policies=[mine], split="validation", windows=2, out=tmp_path / "out", **settings).runs
    assert steps == list(range(20))
    assert runs.jobs_arrived.tolist() == [10, 10]
    assert runs.tested_on_training.isna().all()
