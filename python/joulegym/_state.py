"""The state: the raw tables behind an observation."""

import enum
import functools
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from joulegym._bridge import Channel, Mailbox, map_file

TABLES = ("hosts", "vms", "queue", "job", "sites")
LENGTHS = struct.Struct(f"={len(TABLES)}Q")  # in bytes; each table's rows follow

Columns = dict[str, NDArray[Any]]
State = dict[str, Columns]


class PowerState(enum.IntEnum):
    """The values of state()["hosts"]["power_state"]."""

    OFF = 0
    ASLEEP = 1
    STOPPING = 2
    WAKING = 3
    ON = 4
    FAILED = 5


class Table:
    """One of the tables, whose columns are views of its rows."""

    def __init__(self, row: Any) -> None:
        self.name: str = row.pop("table")
        self._type, self._names = np.dtype(row), row["names"]
        self._next: tuple[bytearray, Columns] | None = None
        self._lengths = 0, 0  # the last two, in bytes

    def _blank(self, length: int) -> tuple[bytearray, Columns]:
        memory = bytearray(length)
        rows = np.frombuffer(memory, self._type)
        return memory, {name: rows[name] for name in self._names}

    def prepare(self) -> None:
        """Make the next columns ahead of their values, if the table seems to keep its length."""
        if self._lengths[0] == self._lengths[1]:
            self._next = self._blank(self._lengths[1])

    def read(self, rows: memoryview) -> Columns:
        length, ready = len(rows), self._next
        memory, columns = ready if ready and len(ready[0]) == length else self._blank(length)
        self._next, self._lengths = None, (self._lengths[1], length)
        memoryview(memory)[:] = rows
        return columns


class StateReader:
    """Asks one Go process for states, which it writes to memory that it replaces when they outgrow it."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._tables = channel, list[Table]()

    def read(self, names: tuple[str, ...], mailbox: Mailbox | None = None, copy: int = 0) -> State:
        """Return some tables, or all. Without a mailbox, the request goes in a message."""
        try:
            bits = _bits(names)
        except TypeError:
            raise TypeError(f'name each table by itself, as in state("hosts", "job"), not {names}') from None
        if mailbox:
            larger = mailbox.post(bits, copy, lambda: self._prepare(names))
        else:
            larger = self._channel.call({"tables": bits})
        if larger:
            self._memory, self._tables = memoryview(map_file(larger["path"])), list(map(Table, larger["tables"]))
            self._channel.call()
        state, start = State(), LENGTHS.size
        for table, length in zip(self._tables, LENGTHS.unpack_from(self._memory), strict=True):
            if not names or table.name in names:
                state[table.name] = table.read(self._memory[start : start + length])
            start += length
        return state

    def _prepare(self, names: tuple[str, ...]) -> None:
        for table in self._tables:
            if not names or table.name in names:
                table.prepare()


@functools.cache
def _bits(tables: tuple[str, ...]) -> int:
    for table in tables:
        if table not in TABLES:
            raise ValueError(f"the state has no table {table!r}, only {', '.join(TABLES)}")
    return sum(1 << i for i, table in enumerate(TABLES) if not tables or table in tables)
