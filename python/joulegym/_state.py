"""The state: the raw tables behind an observation."""

import enum
import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from joulegym._bridge import as_line, map_file

TABLES = ("hosts", "vms", "queue", "job", "sites")
LENGTHS = struct.Struct(f"={len(TABLES)}Q")  # in bytes; each table's rows follow

State = dict[str, dict[str, NDArray[Any]]]


class PowerState(enum.IntEnum):
    """The values of state()["hosts"]["power_state"]."""

    OFF = 0
    ASLEEP = 1
    STOPPING = 2
    WAKING = 3
    ON = 4
    FAILED = 5


class StateReader:
    """Asks one Go process for states, which it writes to memory that it replaces when they outgrow it."""

    def read(self, call: Callable[[Any], Any], copy: int, tables: tuple[str, ...]) -> State:
        if larger := call(_request(copy, tables)):
            self._memory = memoryview(map_file(larger["path"]))
            self._types = [(rows.pop("table"), np.dtype(rows), rows["names"]) for rows in larger["tables"]]
            call(None)
        state, start = State(), LENGTHS.size
        for (table, row_type, columns), length in zip(self._types, LENGTHS.unpack_from(self._memory), strict=True):
            if not tables or table in tables:
                rows = np.frombuffer(bytearray(self._memory[start : start + length]), row_type)
                state[table] = {column: rows[column] for column in columns}
            start += length
        return state


@functools.cache
def _request(copy: int, tables: tuple[str, ...]) -> bytes:
    for table in tables:
        if table not in TABLES:
            raise ValueError(f"the state has no table {table!r}, only {', '.join(TABLES)}")
    bits = sum(1 << i for i, table in enumerate(TABLES) if not tables or table in tables)
    return as_line({"state": {"copy": copy, "tables": bits}})
