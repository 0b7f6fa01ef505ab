"""Measures steps a second from Python, with observations and masks: python python/benchmark.py TRACE.

The policy takes the first allowed action, and its time counts. TRACE is the Huawei Cloud trace.
"""

import argparse
import statistics
import time

import gymnasium

import joulegym  # noqa: F401 (registers the environments)

CASES = [
    ("huawei", None),
    ("huawei", 8),
    ("huawei", 64),
    ("huawei-numa", None),
    ("huawei-numa", 8),
    ("huawei-numa", 256),
]


def single(scenario: str, trace: str, seconds: float) -> float:
    with gymnasium.make("joulegym/Placement-v0", scenario=scenario, trace=trace) as env:
        _, info = env.reset(seed=1)
        steps, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            _, _, terminated, truncated, info = env.step(int(info["action_mask"].argmax()))
            if terminated or truncated:
                _, info = env.reset()
            steps += 1
    return steps / elapsed


def vector(scenario: str, trace: str, seconds: float, copies: int) -> float:
    envs = gymnasium.make_vec("joulegym/Placement-v0", copies, scenario=scenario, trace=trace)
    _, info = envs.reset(seed=1)
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
        steps += copies
    envs.close()
    return steps / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace")
    parser.add_argument("--seconds", type=float, default=1, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print(f"{'scenario':12} {'environment':14} {'median steps/s':>14} {'slowest':>10} {'fastest':>10}")
    for scenario, copies in CASES:
        case = scenario, args.trace, args.seconds
        rates = [vector(*case, copies) if copies else single(*case) for _ in range(args.rounds)]
        kind = f"vector of {copies}" if copies else "single"
        print(f"{scenario:12} {kind:14} {statistics.median(rates):14,.0f} {min(rates):10,.0f} {max(rates):10,.0f}")


if __name__ == "__main__":
    main()
