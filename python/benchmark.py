"""Measures steps a second from Python, with observations and masks: python python/benchmark.py TRACE.

TRACE is the Huawei Cloud trace. The policy takes the first allowed action. Its time counts, and so do resets.
"""

import argparse
import statistics
import time
import timeit
from typing import Any

import gymnasium

import joulegym  # noqa: F401 (registers the environments)

# Each with the number of copies, where None is the single environment.
CASES: list[tuple[str, int | None, dict[str, Any]]] = [
    ("huawei", None, {"scenario": "huawei"}),
    ("huawei, with state()", None, {"scenario": "huawei", "state": True}),
    ("huawei", 64, {"scenario": "huawei"}),
    ("huawei-numa", None, {"scenario": "huawei-numa"}),
    ("huawei-numa", 64, {"scenario": "huawei-numa"}),
]


def single(seconds: float, state: bool = False, **settings: Any) -> float:
    with gymnasium.make("joulegym/Placement-v0", **settings) as env:
        _, info = env.reset(seed=1)
        steps, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            _, _, terminated, truncated, info = env.step(int(info["action_mask"].argmax()))
            if terminated or truncated:
                _, info = env.reset()
            if state:
                env.unwrapped.state()  # type: ignore[attr-defined]
            steps += 1
    return steps / elapsed


def vector(seconds: float, copies: int, **settings: Any) -> float:
    envs = gymnasium.make_vec("joulegym/Placement-v0", copies, **settings)
    _, info = envs.reset(seed=1)
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
        steps += copies
    envs.close()
    return steps / elapsed


def reset_ms(trace: str) -> float:
    """Return the median time of a reset to a warm window that has been visited before."""
    with gymnasium.make("joulegym/Placement-v0", scenario="huawei", trace=trace, split="train", windows=15) as env:
        for window in range(15):
            env.reset(options={"window": window})
        seconds = timeit.repeat(env.reset, number=1, repeat=300)
    return 1000 * statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace")
    parser.add_argument("--seconds", type=float, default=2, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print(f"{'episodes':24} {'copies':>6} {'median steps/s':>14} {'slowest':>10} {'fastest':>10}")
    for name, n, case in CASES:
        settings, rounds = {**case, "trace": args.trace}, range(args.rounds)
        rates = [vector(args.seconds, n, **settings) if n else single(args.seconds, **settings) for _ in rounds]
        print(f"{name:24} {n or 'single':>6} {statistics.median(rates):14,.0f} {min(rates):10,.0f} {max(rates):10,.0f}")
    print(f"a reset to a warm window of huawei takes {reset_ms(args.trace):.2f} ms")


if __name__ == "__main__":
    main()
