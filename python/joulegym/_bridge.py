"""The child process, and the conversation with it. The other end is cmd/internal/bridge."""

import contextlib
import json
import mmap
import os
import re
import select
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from joulegym._linger import Lingerer

PROTOCOL = 4

POSTED, TABLES, COPY, SERVED, STEP_SOON, STATE_SOON = 0, 1, 2, 8, 9, 10  # the slots of the mailbox

StrPath = str | os.PathLike[str]


class SimulatorError(RuntimeError):
    """The Go program refused something, or died. The message is its own."""


def program() -> str:
    """Return the path of the Go program: JOULEGYM_PROGRAM if that is set, else the one installed with this package."""
    if chosen := os.environ.get("JOULEGYM_PROGRAM"):
        return chosen
    name = "joulegym.exe" if os.name == "nt" else "joulegym"
    places = [Path(__file__).parent.parent / "bin" / name]  # pip install --target moves it there, unrecorded
    with contextlib.suppress(metadata.PackageNotFoundError):
        places += [Path(file.locate()) for file in metadata.files("joulegym") or [] if file.name == name]
    for place in places:
        if place.is_file():
            return str(place.resolve())
    raise SimulatorError("the joulegym program is not installed: run pip install . in a clone, or set JOULEGYM_PROGRAM")


def map_file(path: str) -> mmap.mmap:
    """Return the memory that the Go program shares through a file."""
    with Path(path).open("r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def refusal(code: int, said: str) -> SimulatorError:
    """Return the error for a program that ended with an exit code, and said this on standard error."""
    if code == 1 and (message := re.search("^joulegym: (.*)", said, re.MULTILINE | re.DOTALL)):
        return SimulatorError(message[1].strip())
    how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
    return SimulatorError(f"the joulegym process {how}\n{said}".strip())


def warn_of_notes(said: str) -> None:
    """Warn of what the command printed as notes, such as rows of a trace that were dropped."""
    for note in re.findall("^note: (.*)", said, re.MULTILINE):
        warnings.warn(note, stacklevel=4)


def environment() -> dict[str, str]:
    """Return the variables with which the program's own Python processes import what this one would."""
    paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    return {"JOULEGYM_PYTHON": sys.executable, **os.environ, "PYTHONPATH": paths}


class SharedArrays:
    """The arrays that are shared with the Go program, each with a row for every copy of the environment."""

    def __init__(self, layout: dict[str, Any]) -> None:
        memory = map_file(layout["path"])
        self.arrays: dict[str, NDArray[Any]] = {
            a["name"]: np.ndarray(a["shape"], a["dtype"], memory, a["offset"]) for a in layout["arrays"]
        }
        self.arrays["action_mask"] = self.arrays["action_mask"].view(np.int8)  # as Discrete.sample wants it
        self.features: tuple[str, ...] = tuple(layout["features"])
        self.low, self.high = (_with_infinity(layout["bounds"][side]) for side in ("low", "high"))
        self.costs: tuple[str, ...] = tuple(layout["costs"])
        self.sites: tuple[str, ...] = tuple(layout["sites"])
        self.windows: int = layout["windows"]
        self.actions: int = self.arrays["action_mask"].shape[1]
        self._floats: list[str] = layout["floats"]

    def summary(self, row: dict[str, Any]) -> dict[str, Any]:
        """Give a run's row its types. Vector environments take a column's from its first value, and would round."""
        return row | {key: float(row[key]) for key in self._floats if row[key] is not None}


def _with_infinity(bounds: list[float]) -> NDArray[np.float32]:
    array = np.array(bounds, np.float32)
    array[abs(array) == np.finfo(np.float32).max] *= np.inf
    return array


class Channel:
    """The conversation with the Go program, over two file descriptors. None is the empty message."""

    def __init__(self, source: int, sink: int) -> None:
        self._from, self._to = source, sink
        self._unread = b""
        self._lingerer = Lingerer()
        if sys.platform == "linux":  # no other lingers
            self._poller = select.poll()
            self._poller.register(source, select.POLLIN)

    def greet(self) -> None:
        if (spoken := self.receive()["protocol"]) != PROTOCOL:
            self.close()
            raise SimulatorError(f"the program speaks protocol {spoken} and this package {PROTOCOL}: rebuild the older")

    def call(self, request: Any = None, linger: bool = True) -> Any:
        """Send a message, and return the answer."""
        try:
            line = b"\n" if request is None else json.dumps(request).encode() + b"\n"
            try:
                while line:
                    line = line[os.write(self._to, line) :]
            except BrokenPipeError:
                pass  # receive finds out why
            if linger:
                self._lingerer.until(lambda: self._poller.poll(0))
            return self.receive()
        except BaseException:
            self.close()  # after an interrupt, nobody knows whose turn it is
            raise

    def receive(self) -> Any:
        """Return the next message."""
        data = self._unread
        while b"\n" not in data:
            more = os.read(self._from, 65536)
            if not more:
                raise self._death()
            data += more
        line, _, self._unread = data.partition(b"\n")
        return json.loads(line) if line else None

    def _death(self) -> BaseException:
        return SystemExit()

    def close(self) -> None:
        pass


class Bridge(Channel):
    """One child process. It ends when this object is closed or dropped, or when Python ends in any way."""

    def __init__(self, arguments: Sequence[str], path: StrPath | None, folder: Path | None = None) -> None:
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe could fill up, and block the child)
        # In a session of its own, it does not get the Ctrl-C that is meant for Python.
        self.process = subprocess.Popen(
            [path or program(), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            bufsize=0,
            cwd=folder,
            env=environment(),
            start_new_session=True,
        )
        assert self.process.stdin
        assert self.process.stdout
        super().__init__(self.process.stdout.fileno(), self.process.stdin.fileno())
        self.alive = True
        self._finalizer = weakref.finalize(self, _end, self.process, self._messages, os.getpid())
        _bridges.add(self)
        self.greet()

    def said(self) -> str:
        """Return what the program has written to standard error."""
        self._messages.seek(0)
        return self._messages.read().decode(errors="replace").strip()

    def _death(self) -> SimulatorError:
        error = refusal(self.process.wait(), self.said())
        self.close()
        return error

    def close(self) -> None:
        self.alive = False
        self._finalizer()


class Mailbox:
    """Posts steps and requests for states, with no message if the Go program is awake. See its mailbox.go."""

    def __init__(self, bridge: Bridge, shared: SharedArrays) -> None:
        self._bridge, self._slots = bridge, shared.arrays["mailbox"].data
        self._lingerer, self._soon = Lingerer(), STEP_SOON

    def post(self, tables: int = 0, copy: int = 0, meanwhile: Callable[[], None] | None = None) -> Any:
        """Ask for a step or, with a bit for each table, for a copy's state. Return the answer."""
        slots = self._slots
        slots[TABLES], slots[COPY] = tables, copy
        try:
            slots[POSTED] = request = slots[POSTED] + 1
            if meanwhile:
                meanwhile()
            self._soon = soon = STATE_SOON if tables else STEP_SOON
            if slots[soon] and slots[SERVED] != request:
                self._lingerer.until(self._over)
            if slots[SERVED] == request:
                return None
            return self._bridge.call(linger=False)
        except BaseException:
            self._bridge.close()  # after an interrupt, nobody knows whose turn it is
            raise

    def _over(self) -> bool:
        slots = self._slots
        return slots[SERVED] == slots[POSTED] or not slots[self._soon]


def _end(process: "subprocess.Popen[bytes]", messages: IO[bytes], owner: int) -> None:
    for file in (process.stdin, process.stdout, messages):
        if file:
            file.close()
    if os.getpid() != owner:
        process.returncode = 0  # it is the parent's to wait for
        return
    process.terminate()  # in case it is too busy to see its input end
    process.wait()


_bridges: weakref.WeakSet[Bridge] = weakref.WeakSet()


def _leave_to_parent() -> None:
    """Let go of the parent's processes in a forked child, which starts its own as it needs them."""
    for bridge in list(_bridges):
        bridge.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
