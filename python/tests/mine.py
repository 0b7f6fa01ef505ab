"""Policies for python:module:factory."""

import os
from typing import Any

import numpy as np

import joulegym


def best_fit() -> Any:
    """The built-in best-fit, from the state alone."""

    def act(observation: Any, info: dict[str, Any]) -> int:
        state = info["state"]("hosts", "job")
        hosts, job = state["hosts"], state["job"]
        cpu, memory = hosts["cpu_free_cores"] - job["cpu_cores"], hosts["memory_free_gib"] - job["memory_gib"]
        fits = (cpu >= 0) & (memory >= 0)
        if not (fits & hosts["on"]).any():
            return int(fits.argmax())
        left = cpu * hosts["memory_limit_gib"] + memory * hosts["cpu_limit_cores"]
        left /= hosts["cpu_limit_cores"] * hosts["memory_limit_gib"]
        return int(np.where(fits & hosts["on"], left, np.inf).argmin())

    return act


def fixed(host: int = 0) -> Any:
    print("a policy may print")
    return lambda observation, info: host


def trained(train_seed: int) -> joulegym.Policy:
    return joulegym.Policy("trained", lambda observation, info: info["step"] * (train_seed - 1), trained_on="train")


def broken(die: bool = False) -> Any:
    return lambda observation, info: os._exit(3) if die else 1 // 0
