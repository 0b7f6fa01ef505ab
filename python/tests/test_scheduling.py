"""Scheduling-v0: one agent with several kinds of decision."""

from typing import Any

import numpy as np
import pytest
from conftest import CASES, SHORT, Info, figures, make, obey, play

import joulegym


def test_an_agent_chooses_a_vm_and_then_its_host(world: Any) -> None:
    env = make("Scheduling", **world([(0, 400, 1), (1, 400, 2)], more="migration: {mode: instant}"), max_vms=2)
    observation, info = env.reset(seed=1)
    asked, own = [], {kind: [name.startswith(kind) for name in env.feature_names] for kind in ("place", "migrate")}
    for action in (0, 1, 1, 3):  # place both, then move the VM of host 1 to host 3
        asked.append((info["decision"], info["action_mask"].tolist()))
        assert observation[:, own[info["decision"]]].any()
        assert not observation[:, np.logical_not(own[info["decision"]])].any()
        observation, *_, info = env.step(action)
    assert asked == [("place", [1] * 4), ("place", [1] * 4), ("migrate", [1, 1, 1, 0]), ("place", [1, 0, 1, 1])]
    assert (env.state()["vms"]["host"].tolist(), info["costs"]["migrations"]) == ([0, 3], 1)


@pytest.mark.parametrize(
    ("teacher", "decision", "settings"),
    [
        ("pabfd", ["place", "migrate"], {}),
        ("pabfd", ["place", "migrate"], {"max_vms": 4}),
        ("pabfd", ["migrate", "place"], CASES["Placement"]),
        ("consolidate", ["place", "migrate"], CASES["Placement"]),
        ("enacloud", ["place", "migrate"], {}),
        ("best-fit+timeout:after=45s", ["place", "power"], CASES["Placement"]),
        ("spare", ["place", "power"], {"scenario": "grid200", "overrides": SHORT}),
        ("fal", ["route", "admit", "place"], CASES["Routing"]),
        ("metascheduler", ["route", "place"], {"scenario": "meta-apps", "overrides": SHORT}),
    ],
)
def test_a_pupil_repeats_its_teachers_run(run: Any, teacher: str, decision: list[str], settings: Any) -> None:
    env = make("Scheduling", teacher=teacher, decision=decision, **settings)
    pupils, own = figures(play(env, obey)[1]["summary"]), run(env, teacher)
    assert pupils | {"decisions": 0} == pytest.approx(own | {"decisions": 0})
    assert own["migrations"] > 0 or "migrate" not in decision


def test_exact_advice_needs_no_teacher_to_carry_it_out() -> None:
    actions, exact = [], []

    def note(observation: Any, info: Info) -> int:
        actions.append(info["teacher_action"])
        exact.append(info["teacher_exact"])
        return obey(observation, info)

    settings = CASES["Placement"] | {"max_vms": 512}
    taught = play(make("Scheduling", teacher="pabfd", **settings), note)[1]["summary"]
    assert all(exact)
    assert play(make("Scheduling", **settings), lambda _, info: actions[info["step"]])[1]["summary"] == taught
    play(make("Scheduling", teacher="pabfd", max_vms=1), note)
    assert not all(exact)


@pytest.mark.parametrize("teacher", ["pabfd", "enacloud"])
def test_a_pupil_may_disobey(teacher: str) -> None:
    random = np.random.default_rng(1)

    def act(observation: Any, info: Info) -> int:
        return obey(observation, info) if random.random() < 0.7 else random.choice(np.flatnonzero(info["action_mask"]))

    assert play(make("Scheduling", teacher=teacher), act)[1]["summary"]["migrations"] > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"decision": []}, "at least one"),
        ({"decision": ["place", "place"]}, "twice"),
        ({"decision": ["place", "powr"]}, 'did you mean "power"'),
        ({"teacher": "best-fit"}, "neither the teacher nor the default policy takes the migrate"),
    ],
)
def test_mistakes_are_named(settings: Any, message: str) -> None:
    with pytest.raises(joulegym.SimulatorError, match=message):
        make("Scheduling", **settings)
