"""Waiting while awake, since waking an idle core can cost more than a step. See cmd/internal/bridge/linger.go."""

import os
import sys
from collections.abc import Callable
from time import perf_counter

PATIENCE_S = 200e-6
LOOKS = range(10)  # between system calls
MOST_LOSS_S, PAUSE_S = 0.02, 0.5


class Lingerer:
    """Gives way to other processes while it waits. It pauses if they have lately taken over a quarter of the time."""

    def __init__(self) -> None:
        self._made_up, self._pause_ends = 0.0, 0.0 if sys.platform == "linux" else float("inf")

    def until(self, over: Callable[[], object]) -> None:
        """Return when the wait is over, or has lasted too long."""
        began = now = perf_counter()
        while now >= self._pause_ends and now - began < PATIENCE_S:
            os.sched_yield()
            before, now = now, perf_counter()
            if now - before > PATIENCE_S:
                self._made_up = max(self._made_up, before) + 4 * min(now - before, MOST_LOSS_S / 5)
                if self._made_up - now > MOST_LOSS_S:
                    self._pause_ends = now + PAUSE_S
            for _ in LOOKS:
                if over():
                    return
