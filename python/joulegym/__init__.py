"""Energy-aware scheduling as Gymnasium environments. Importing this package registers them.

The simulator is the Go program `joulegym`, which runs as a child process. The PettingZoo environment
is in `joulegym.sites`, the adapter for Stable-Baselines3 in `joulegym.sb3`, and pictures in `joulegym.plot`.
"""

import gymnasium

from joulegym._bridge import SimulatorError, program
from joulegym._commands import compare, sweep, train
from joulegym._env import Env
from joulegym._policy import Policy
from joulegym._results import Results, load
from joulegym._settings import Settings
from joulegym._state import PowerState
from joulegym._vector import VectorEnv

__all__ = [
    "Env",
    "Policy",
    "PowerState",
    "Results",
    "Settings",
    "SimulatorError",
    "VectorEnv",
    "compare",
    "load",
    "program",
    "sweep",
    "train",
]


def _register(name: str, **settings: object) -> None:
    gymnasium.register(
        f"joulegym/{name}",
        entry_point="joulegym:Env",
        vector_entry_point="joulegym:VectorEnv",
        kwargs=settings,
        # Either would add a wrapper, which hides action_masks(). Env enforces the order itself.
        order_enforce=False,
        disable_env_checker=True,
    )


_register("Placement-v0", decision="place")
_register("Consolidation-v0", decision="migrate", scenario="enacloud")
_register("Routing-v0", decision="route", scenario="clusters-light")
_register("Admission-v0", decision="admit")
_register("Power-v0", decision="power")
_register("Scheduling-v0", decision=["place", "migrate"], scenario="enacloud")
