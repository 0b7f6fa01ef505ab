"""The commands compare, sweep and train, as functions."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from joulegym._bridge import Bridge, StrPath, environment, program, refusal, warn_of_notes
from joulegym._policy import Act, Policy, Server
from joulegym._results import Results
from joulegym._settings import World, as_json, check_name, flags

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
    worker: name it as python:module:factory to have several.
    """
    check_name("baseline", baseline)
    specs, functions = _specs(
        [policies] if isinstance(policies, str) or not isinstance(policies, Iterable) else policies
    )
    where, out = World(scenario=scenario, **world), out or _new_folder(scenario)
    options = [f"--policy={spec}" for spec in specs]
    options += flags(seeds=seeds, seed=seed, baseline=baseline, out=out, overwrite=overwrite, log=log)
    options += flags(train_seeds=train_seeds, decisions=decisions, workers=1 if functions else workers)
    with where.written() as arguments:
        bridge = Bridge(["serve-compare", *options, *arguments], where.program)
        try:
            server = Server(bridge, lambda source: (functions[source["text"]], {}))
            held = [{"key": key, "policy": f.describe() | {"name": f.name}} for key, f in functions.items()]
            message = bridge.call(held)
            while message != {"done": True}:
                message = bridge.call(server.answer(message))
            warn_of_notes(bridge.said())
        finally:
            bridge.close()
    return Results(out)


def _specs(policies: Iterable[Entry]) -> tuple[list[str], dict[str, Policy]]:
    """Return what to give --policy for each, and the Python ones by that. Lambdas and closures share their names."""
    specs, functions, uses = list[str](), dict[str, Policy](), Counter[tuple[str, int | None]]()
    for policy in policies:
        if callable(policy):
            policy = Policy(getattr(policy, "__name__", type(policy).__name__), policy)
        if not isinstance(policy, Policy):
            check_name("each of policies", policy, "; join several with +")
            specs.append(os.fspath(policy))
            continue
        uses[policy.name, policy.train_seed] += 1
        if (use := uses[policy.name, policy.train_seed]) > 1:
            policy = replace(policy, name=f"{policy.name}-{use}")
        key = f"{policy.name} ({len(specs)})" if policy.name in functions else policy.name
        functions[key] = policy
        specs.append(key)
    return specs, functions


def train(
    scenario: StrPath = World.scenario,
    algo: str | None = None,
    *,
    seed: int | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    **world: Any,
) -> Path:
    """Run `joulegym train`, and return the path of the model, which `compare` takes as a policy.

    The other keyword arguments are trace, overrides and program.
    """
    check_name("algo", algo)
    where = World(scenario=scenario, **world)
    with where.written() as arguments:
        options = flags(algo=algo, seed=seed, out=out, overwrite=overwrite, workers=workers, json=True)
        return Path(json.loads(_run(where, ["train", *options, *arguments]))["model"])


def sweep(
    definition: StrPath | Mapping[str, Any],
    *,
    out: StrPath | None = None,
    overwrite: bool = False,
    log: str | None = None,
    workers: int | None = None,
    **world: Any,
) -> Results:
    """Run or resume `joulegym sweep` on a sweep file, or on a dictionary of its keys, and return the results.

    Paths in a dictionary count from the working folder. The other keyword arguments are trace, overrides, program
    and, with a dictionary, split. If any run fails, the error says why, and the folder has the others.
    """
    if "split" in world and isinstance(definition, Mapping):
        definition = {**definition, "split": world.pop("split")}
    if misplaced := world.keys() - {"trace", "overrides", "program"}:
        raise TypeError(f"sweep takes no keyword {min(misplaced)}: give it among the sweep's own keys")
    if not isinstance(definition, Mapping):
        where = World(scenario=definition, **world)
        out = out or _same_folder(Path(definition).stem, os.fspath(definition), world)
        with where.written() as arguments:
            _run(where, ["sweep", *flags(out=out, overwrite=overwrite, log=log, workers=workers), *arguments])
        return Results(out)
    handle, path = tempfile.mkstemp(".yaml", ".sweep-", ".")
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(as_json({"version": 1, **definition}))
        out = out or _same_folder("sweep", definition, world)
        return sweep(Path(path).name, out=out, overwrite=overwrite, log=log, workers=workers, **world)
    finally:
        Path(path).unlink()


def _new_folder(scenario: StrPath) -> Path:
    return Path("runs", f"{Path(scenario).stem}-{datetime.now():%Y%m%d-%H%M%S-%f}")


def _same_folder(name: str, *inputs: object) -> Path:
    """Return a folder that the same call finds again."""
    return Path("runs", f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]}")


def _run(where: World, arguments: Sequence[str]) -> str:
    """Run a command to its end, and return what it printed."""
    command = [where.program or program(), *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment())
    if done.returncode:
        raise refusal(done.returncode, done.stderr)
    warn_of_notes(done.stderr)
    return done.stdout
