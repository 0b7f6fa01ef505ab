"""The picture of the hosts."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

COLOURS = {
    "off": (232, 232, 232),
    "asleep": (190, 180, 220),
    "stopping": (240, 200, 100),
    "waking": (240, 200, 100),
    "on": (190, 220, 245),
    "failed": (30, 30, 30),
}
LOAD, OVERLOAD = (0, 100, 170), (213, 70, 0)


def draw_hosts(hosts: list[dict[str, Any]]) -> NDArray[np.uint8]:
    """Draw a cell for each host, coloured by its state and filled to its load. Each site begins a new row."""
    columns = math.ceil(math.sqrt(2 * len(hosts)))
    cell = min(max(800 // columns, 3), 48)
    gap = max(cell // 8, 1)
    corners, x, y = [], 0, gap
    for i, host in enumerate(hosts):
        if i and host["site"] != hosts[i - 1]["site"]:
            x, y = 0, y + cell + 3 * gap
        elif x == columns:
            x, y = 0, y + cell
        corners.append((y, gap + x * cell))
        x += 1
    picture = np.full((y + cell, gap + columns * cell, 3), 255, np.uint8)
    side = cell - gap
    for host, (top, left) in zip(hosts, corners, strict=True):
        box = picture[top : top + side, left : left + side]
        box[:] = COLOURS[host["state"]]
        box[side - math.ceil(min(host["load"], 1) * side) :] = OVERLOAD if host["load"] > 1 else LOAD
    return picture
