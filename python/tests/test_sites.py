from collections import Counter
from typing import Any

import pytest
from conftest import CASES
from pettingzoo.test import api_test, seed_test

from joulegym.sites import SitesEnv

# Advice of PettingZoo's that does not fit: agents have their sites' names, and see zeros before their first turn.
pytestmark = pytest.mark.filterwarnings(
    "ignore:We recommend agents to be named", "ignore:Observation numpy array is all"
)


@pytest.mark.parametrize("decision", ["route", "place", "admit", "power", ["route", "place"]])
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy", "ignore:Observation space for each agent probably")
def test_pettingzoos_tests_pass(decision: Any) -> None:
    settings = {**CASES["Routing"], "decision": decision, "mask_in_observation": isinstance(decision, list)}
    api_test(SitesEnv(**settings), 300)
    seed_test(lambda: SitesEnv(**settings), 200)


def test_each_site_is_paid_for_its_own_hosts(world: Any) -> None:
    # Both jobs arrive at s0, which sends the first to s1: an hour at 200 W there, and one at 125 W at home.
    env = SitesEnv(**world([(0, 3600, 4), (0, 3600, 1)], hosts=(1, 1)))
    env.reset(seed=1)
    paid, choices = dict.fromkeys(env.agents, 0.0), [1, 0]
    for agent in env.agent_iter():
        _, reward, terminated, _, info = env.last()
        paid[agent] += reward
        env.step(None if terminated else choices.pop(0))
    assert paid == pytest.approx({"s0": -0.125, "s1": -0.2})
    assert info["summary"]["reward"] == pytest.approx(-0.325)


def test_the_turn_goes_to_the_site_that_decides() -> None:
    env = SitesEnv(**CASES["Routing"])
    env.reset(seed=1)
    turns, here = Counter[str](), env.feature_names.index("here")
    for agent in env.agent_iter():
        observation, _, terminated, truncated, info = env.last()
        if terminated or truncated:
            break
        turns[agent] += 1
        assert env.possible_agents[observation[:, here].argmax()] == agent
        env.step(info["action_mask"].argmax())
    assert len(turns) > 3
