"""Reading a results folder."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from joulegym._bridge import StrPath

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
PUBLISHING = ".joulegym-publishing"
CHECKSUM_LABEL = b"joulegym.crc32\x18\x08"


def _verify_checksum(path: Path) -> None:
    """Refuse a file whose bytes do not match the CRC-32 in its footer, as results/checksum.go describes it."""
    before, label, after = path.read_bytes().rpartition(CHECKSUM_LABEL)
    stored, rest = after[:8], after[8:]
    if label and b"parquet-go" in rest and stored != b"%08x" % zlib.crc32(label + rest, zlib.crc32(before)):
        raise ValueError(f"{path}: the file is damaged: its checksum does not match")


class Results(Mapping[str, "DataFrame"]):
    """The tables of a results folder, as `results.runs` or `results["runs"]`. The logs are read when first used."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        manifest = self.folder / MANIFEST
        if (self.folder / PUBLISHING).exists():
            raise RuntimeError(f"{folder} has new results that are not all in place: run joulegym report on it")
        if not manifest.is_file():
            raise FileNotFoundError(f"{folder} holds no finished results: there is no {MANIFEST}")
        self._manifest_bytes = manifest.read_bytes()
        self.manifest: dict[str, Any] = json.loads(self._manifest_bytes)
        if (version := self.manifest.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"{manifest}: results format {version}, but this joulegym reads up to {FORMAT_VERSION}")
        files, folders = self.folder.glob("*.parquet"), (p.parent for p in self.folder.glob("*/*.parquet"))
        self._paths = {path.stem: path for path in sorted({*files, *folders}) if not path.name.startswith(".")}
        self._tables: dict[str, DataFrame] = {}
        self.get("runs")  # now, since a loop may write its next results over these

    def __getitem__(self, name: str) -> "DataFrame":
        import pandas as pd  # slow to import, and environments do without it

        if name not in self._paths:
            raise KeyError(f"{self.folder} has no table {name!r}, only {', '.join(self)}: see --log")
        if name not in self._tables:
            if (self.folder / MANIFEST).read_bytes() != self._manifest_bytes:
                raise RuntimeError(f"{self.folder} was overwritten before its {name} were read: load it again")
            if self._paths[name].is_file():
                _verify_checksum(self._paths[name])
            self._tables[name] = pd.read_parquet(self._paths[name], page_checksum_verification=True)
        return self._tables[name]

    def __getattr__(self, name: str) -> "DataFrame":
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<Results in {self.folder}: {', '.join(self)}>"


def load(folder: StrPath) -> Results:
    """Return the tables that a joulegym command left in a folder, as data frames."""
    return Results(folder)
