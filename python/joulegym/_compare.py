"""Python functions, run beside the built-in policies by the compare command."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from joulegym._bridge import Bridge, SharedArrays, StrPath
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


Entry = StrPath | Act | Policy


def compare(
    scenario: StrPath = World.scenario,
    policies: Entry | Iterable[Entry] = (),
    *,
    seeds: int | None = None,
    seed: int | None = None,
    train_seeds: int | None = None,
    baseline: str | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    log: str | None = None,
    decisions: bool = False,
    workers: int | None = None,
    **world: Any,
) -> Results:
    """Run `joulegym compare`, whose flags the keyword arguments are, and return its results.

    A policy is anything that --policy takes, a `Policy`, or a function that places VMs. As for an environment, the
    other keyword arguments are trace, overrides, split, windows, episodes and program. With a function, there is one
    worker.
    """
    entries = _named([policies] if isinstance(policies, str) or not isinstance(policies, Iterable) else policies)
    functions = [p for p in entries if isinstance(p, Policy)]
    where = World(scenario=scenario, **world)
    out = out or Path("runs", f"{Path(scenario).stem}-{datetime.now():%Y%m%d-%H%M%S-%f}")
    arguments = [f"--policy={p.name if isinstance(p, Policy) else os.fspath(p)}" for p in entries]
    arguments += flags(seeds=seeds, seed=seed, baseline=baseline, out=out, overwrite=overwrite, log=log)
    arguments += flags(train_seeds=train_seeds, decisions=decisions, workers=1 if functions else workers)
    bridge = Bridge(["serve-compare", *arguments, *where.arguments()], where.program)
    try:
        invalid = _answer(bridge, functions)
        bridge.pass_on_notes()
    finally:
        bridge.close()
    for name, count in invalid.items():
        warnings.warn(f"{name} chose {count} masked actions, and the next allowed were taken", stacklevel=2)
    return Results(out)


def _named(policies: Iterable[Entry]) -> list[StrPath | Policy]:
    """Give each bare function its own name, with a number if it is not the first: lambdas and closures share theirs."""
    entries, uses = list[StrPath | Policy](), Counter[str]()
    for policy in policies:
        if callable(policy):
            name = getattr(policy, "__name__", type(policy).__name__)
            uses[name] += 1
            policy = Policy(name if uses[name] == 1 else f"{name}-{uses[name]}", policy)
        entries.append(policy)
    return entries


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
            readers[message["open"]] = Reader(SharedArrays(bridge.receive()["sheet"]), INFO_KEYS)
        message = bridge.call()
    return invalid
