"""Python functions, run beside the built-in policies by the compare command."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from joulegym._bridge import Bridge, Sheet, StrPath
from joulegym._copies import INFO_KEYS, Info, Observation, Reader
from joulegym._results import Results
from joulegym._settings import Role, World, flags

Act = Callable[[Observation, Info], Any]


@dataclass(frozen=True)
class Policy(Role):
    """A function with a name, which takes the decision that the keyword arguments say (by default, place).

    It gets the observation and info that the environment would give, and returns the action. Episodes come one
    after another, each beginning at info["step"] == 0.
    """

    name: str
    act: Act


def compare(
    scenario: StrPath = World.scenario,
    policies: Sequence[StrPath | Act | Policy] = (),
    *,
    seeds: int | None = None,
    seed: int | None = None,
    train_seeds: int | None = None,
    baseline: str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    log: str | None = None,
    **world: Any,
) -> Results:
    """Run `joulegym compare`, whose flags the keyword arguments are, and return its results.

    A policy is anything that --policy takes, a `Policy`, or a function that places VMs. As for an environment, the
    other keyword arguments are trace, overrides, windows, episodes and program.
    """
    if isinstance(policies, str):
        policies = [policies]
    entries = [Policy(getattr(p, "__name__", type(p).__name__), p) if callable(p) else p for p in policies]
    functions = [p for p in entries if isinstance(p, Policy)]
    where = World(scenario=scenario, **world)
    out = out or Path("runs", f"{Path(scenario).stem}-{datetime.now():%Y%m%d-%H%M%S-%f}")
    arguments = [f"--policy={p.name if isinstance(p, Policy) else os.fspath(p)}" for p in entries]
    arguments += flags(seeds=seeds, seed=seed, baseline=baseline, out=out, overwrite=overwrite, log=log)
    arguments += flags(train_seeds=train_seeds, workers=1 if functions else None)
    bridge = Bridge(["serve-compare", *arguments, *where.arguments()], where.program)
    try:
        invalid = _answer(bridge, functions)
        bridge.pass_on_notes()
    finally:
        bridge.close()
    for name, count in invalid.items():
        warnings.warn(f"{name} chose {count} masked actions, and the next allowed were taken", stacklevel=2)
    return Results(out)


def _answer(bridge: Bridge, functions: list[Policy]) -> Counter[str]:
    """Answer the program's questions until it has finished, and return how many answers were masked."""
    acts, readers, invalid = {f.name: f.act for f in functions}, dict[str, Reader](), Counter[str]()
    message = bridge.call([{**f.request(), "name": f.name} for f in functions])
    while message is not None:
        if isinstance(message, str):
            reader = readers[message]
            if not reader.mask[reader.write(acts[message](reader.observation.copy(), reader.info()))]:
                invalid[message] += 1
        else:
            readers[message["open"]] = Reader(Sheet(bridge.receive()["sheet"]), INFO_KEYS)
        message = bridge.call()
    return invalid
