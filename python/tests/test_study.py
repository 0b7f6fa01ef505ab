"""Python policies in comparisons and sweeps, and the other commands from Python."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from conftest import SHORT, Info, first_allowed, first_fit, make, play

import joulegym

JOBS = [(at, 15, 1) for at in range(0, 1000, 10)]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def test_best_fit_from_the_state_gives_its_energy_on_several_workers() -> None:
    policies, grid = ["best-fit", "python:mine:best_fit"], {"agents.idle_shutdown.after": ["60s", "300s"]}
    definition = {"scenario": "cloud", "policies": policies, "seeds": 2, "grid": grid}
    runs = joulegym.sweep(definition, overrides={"workload.to": "6h"}, workers=2).runs
    energy = runs.pivot(index=["seed", *grid], columns="policy", values="energy_kwh")
    assert energy["best-fit"].nunique() == 4
    assert energy["best-fit"].equals(energy["python:mine:best_fit"])
    assert runs.masked_actions.sum() == 0
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_a_sweep_varies_options_and_runs_again_when_the_module_changes(world: Any) -> None:
    scenario = world([(0, 9, 1)])["scenario"]
    module = Path(shutil.copy(Path(__file__).with_name("mine.py"), "beside.py"))
    text = f"version: 1\nscenario: {scenario}\npolicies: [python:beside:fixed]\ngrid: {{policy.python.host: [1, 2]}}"
    Path("s.yaml").write_text(text)
    assert sorted(joulegym.sweep("s.yaml", log="all").jobs.host) == [1, 2]
    module.write_text(module.read_text().replace("info: host", "info: host + 1"))
    assert sorted(joulegym.sweep("s.yaml", log="all").jobs.host) == [2, 3]


def test_a_factory_that_takes_a_training_seed_is_a_learner(world: Any) -> None:
    settings = world([(at, 15, 1) for at in range(0, 200, 10)])
    with pytest.warns(UserWarning, match="left unseen"):
        runs = joulegym.compare(policies="python:mine:trained", train_seeds=2, **settings).runs
    assert runs.train_seed.tolist() == [1, 2]
    assert runs.energy_kwh[0] < runs.energy_kwh[1]  # the first keeps to one host
    assert runs.tested_on_training.tolist() == [False, False]


@pytest.mark.filterwarnings("ignore:mine ran on jobs")
def test_functions_say_what_they_were_trained_on(world: Any) -> None:
    def seen(trained_on: Any, **settings: Any) -> list[Any]:
        policies = [joulegym.Policy("mine", first_fit, train_seed=seed, trained_on=trained_on) for seed in (7, 8)]
        runs = joulegym.compare(policies=policies, log="none", **settings).runs
        assert (set(runs.policy), set(runs.train_seed)) == ({"mine"}, {7, 8})
        return [None if pd.isna(answer) else answer for answer in runs[runs.train_seed == 7].tested_on_training]

    assert seen("train", windows=5, **world(JOBS)) == [True, True, True, False, False]
    assert seen([range(2, 4)], scenario="cloud", overrides=SHORT, seeds=4) == [False, True, True, False]
    assert seen(range(9), **world(JOBS)) == [None]  # seeds say nothing of a trace
    with pytest.raises(ValueError, match="trained_on takes"):
        joulegym.Policy("mine", first_fit, trained_on="training")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("python:mine", "write python:module:factory"),
        ("python:yours:make", "No module named 'yours'"),
        ("python:mine:fixed:hots=1", "unexpected keyword argument 'hots'"),
        ("python:mine:broken", "(?s)mine.py.*ZeroDivisionError"),
    ],
)
def test_mistakes_are_named(world: Any, spec: str, message: str) -> None:
    with pytest.raises(joulegym.SimulatorError, match=message):
        joulegym.compare(policies=spec, **world([(0, 9, 1)]))


def test_a_sweep_outlives_a_python_that_dies(world: Any) -> None:
    definition = {
        "scenario": world([(0, 9, 1)])["scenario"],
        "policies": ["python:mine:broken:die=true", "python:mine:fixed"],
    }
    with pytest.raises(joulegym.SimulatorError, match=r"1 of 2 runs failed.*Python process has ended"):
        joulegym.sweep(definition, workers=1, out="out")
    assert joulegym.load("out").runs.error.isna().tolist() == [False, True]


def test_data_frames_are_traces(world: Any) -> None:
    settings = world(JOBS)
    frame = pd.read_csv("jobs.csv")
    energy = play(make(**settings), first_fit)[1]["summary"]["energy_kwh"]
    assert joulegym.compare(policies="first-fit", trace=frame, **settings).runs.energy_kwh[0] == energy
    env = make(**settings, trace=[frame[frame.id % 2 == 0], "jobs.csv", frame[:7]])
    env.reset(seed=1)
    assert {play(env, first_fit, None)[1]["summary"]["jobs_arrived"] for _ in range(20)} == {50, 100, 7}
    with pytest.raises(TypeError, match="only an environment takes several"):
        joulegym.compare(trace=[frame, frame])


def test_a_trained_model_is_swept_on_a_split(world: Any) -> None:
    settings = world(JOBS)
    model = joulegym.train(algo="lifetime-aware", seed=3, **settings)
    with pytest.warns(UserWarning, match="trained or validated"):
        joulegym.compare(policies=model, split="validation", **settings)
    runs = joulegym.sweep({"scenario": settings["scenario"], "policies": [model]}, split="test").runs
    assert runs[["train_seed", "jobs_arrived", "tested_on_training"]].to_numpy().tolist() == [[3, 20, False]]


def test_one_report_covers_several_folders() -> None:
    def compare(out: str, policy: Any, **overrides: Any) -> None:
        joulegym.compare("cloud", ["best-fit", policy], seeds=2, overrides=SHORT | overrides, log="none", out=out)

    def report(*arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([joulegym.program(), "report", *arguments], capture_output=True, text=True)

    for seed in (1, 2):
        compare(f"seed{seed}", joulegym.Policy("mine", first_allowed, train_seed=seed))
    assert report("seed1", "seed2", "--out=both").returncode == 0
    runs = joulegym.load("both").runs
    assert runs.policy.value_counts().to_dict() == {"best-fit": 2, "mine": 4}
    assert runs.run_id.is_unique
    assert "mine" in Path("both/report.html").read_text()
    compare("other", "first-fit", objective="wait")
    assert "differ in objective" in report("seed1", "other").stderr
    assert "one of the folders" in report("seed1", "seed2", "--out=seed2", "--overwrite").stderr


def test_the_learners_features_know_the_training_jobs_and_no_others(world: Any) -> None:
    def stays(lasts_s: int, later_s: int = 9, **keywords: Any) -> float:
        """Return the first job's chance to stay two hours, up to a factor. The first 60 jobs are for training."""
        settings = world([(at, lasts_s if at < 60_000 else later_s, 1) for at in range(0, 100_000, 1000)], (8,))
        env, seen = make(**settings, features="opening", **keywords), []
        column = env.feature_names.index("opens_by_stay_2h")

        def note(observation: Any, info: Info) -> int:
            seen.append(observation[-1, column])
            return first_allowed(observation, info)

        joulegym.compare(policies=joulegym.Policy("mine", note, features="opening"), **settings, **keywords)
        assert env.reset(seed=1)[0][-1, column] == seen[0]
        return float(seen[0])

    assert stays(10_000, split="test") > 5 * stays(10, split="test")
    assert stays(10, split="train") == stays(10, 10_000, split="train") == stays(10, split="test")
    with pytest.warns(UserWarning, match="lack the learners' fitted predictor"):
        assert stays(10_000) == stays(10)  # the whole trace is a test, whose future the predictor would show


def test_a_function_that_learned_from_any_fill_has_seen_its_list(tmp_path: Path) -> None:
    (tmp_path / "openb_node_list_gpu_node.csv").write_text("cores,gpus,model\n64,2,T4\n")
    (tmp_path / "pods.csv").write_text("cpu,gpus\n1,1\n")
    policies = [
        joulegym.Policy(name, first_allowed, trained_on=seeds) for name, seeds in (("a", [1000]), ("b", list[int]()))
    ]
    with pytest.warns(UserWarning, match="a ran on jobs that it was trained"):
        results = joulegym.compare("openb", policies, trace=tmp_path / "pods.csv", seeds=1, out=tmp_path / "out")
    assert results.runs.tested_on_training.tolist() == [True, False]
