"""The process that the Go program starts for python:module:factory."""

import contextlib
import importlib
import inspect
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any

from joulegym._bridge import Channel
from joulegym._policy import Policy, Server


class SpecError(Exception):
    """A mistake in how the policy was named, which needs no traceback."""


def make(source: dict[str, Any]) -> tuple[Policy, dict[str, Any]]:
    """Call the factory of module:factory:key=value,key=value."""
    parts = re.fullmatch(r"\s*(\w[\w.]*):(\w+)(?:[:,](.*))?\s*", source["text"])
    if not parts:
        raise SpecError("write python:module:factory, as in python:my_agent:make for make() in my_agent.py")
    if (folder := str(Path(source["folder"]).absolute())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(parts[1])
    except ModuleNotFoundError as error:
        raise SpecError(f"{error} for {sys.executable}") from None
    factory = getattr(module, parts[2], None)
    if not callable(factory):
        raise SpecError(f"{parts[1]} has no function {parts[2]}")
    options, signature = _options(parts[3] or ""), inspect.signature(factory)
    learns = "train_seed" in signature.parameters and "train_seed" not in options
    if learns:
        options["train_seed"] = 1 if source["train_seed"] is None else source["train_seed"]
    try:
        signature.bind(**options)
    except TypeError as error:
        raise SpecError(f"{parts[2]}: {error}; a factory takes the policy's options, and returns the policy") from None
    policy = factory(**options)
    if not isinstance(policy, Policy):
        if not callable(policy):
            raise SpecError(f"{parts[2]} returned {type(policy).__name__}, not a function or a joulegym.Policy")
        policy = Policy(parts[2], policy)
    description: dict[str, Any] = policy.describe() | {"learns": learns}
    if description["train_seed"] is None and isinstance(options.get("train_seed"), int):
        description["train_seed"] = options["train_seed"]
    named = [value for value in options.values() if isinstance(value, str)]  # any of which may be a file
    description["files"] += [path for path in (module.__file__, *named) if path]
    return policy, description


def _options(text: str) -> dict[str, Any]:
    """Return the options. A value is a string unless it is JSON, as 3, 1e-3 and true are."""
    options = {}
    for option in filter(None, text.split(",")):
        key, _, value = (word.strip() for word in option.partition("="))
        if not value:
            raise SpecError(f"write each option as key=value, not {option!r}")
        try:
            options[key] = json.loads(value)
        except ValueError:
            options[key] = value
    return options


def main() -> None:
    channel = Channel(os.dup(0), os.dup(1))
    os.dup2(2, 1)  # a policy that prints must not join the conversation
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    channel.greet()
    server, reply = Server(channel, make), None
    while True:
        message = channel.call(reply)
        try:
            reply = server.answer(message)
        except SpecError as error:
            reply = {"error": str(error)}
        except Exception:
            reply = {"error": traceback.format_exc().strip()}


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):  # the Go program gets it too, and says so
        main()
