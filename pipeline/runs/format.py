"""The JSON files of a run: `_run.json`, and the record that each shard leaves."""

import dataclasses
import json
import platform
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from pipeline.errors import InputError
from pipeline.runs.question import Question
from pipeline.tables import Column, Table

FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Manifest:
    id: str
    """Tells this run from any other that was, or will be, in the same folder."""
    question: Question
    tables: tuple[Table, ...]
    shards: int
    shards_asked: int
    """What the search was asked for, to get those shards."""
    plan: str
    versions: dict[str, str]
    began: str

    def to_json(self) -> str:
        fields = dataclasses.asdict(self)
        return json.dumps({"format": FORMAT, **fields.pop("question"), **fields}, indent=2) + "\n"

    @classmethod
    def from_json(cls, content: bytes, location: str) -> "Manifest":
        try:
            fields = json.loads(content)
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{location} has run format {fields['format']}, and this puzzle-sweep reads "
                    f"up to {FORMAT}: upgrade it"
                )
            tables = tuple(map(_table, fields["tables"]))
            manifest = _made(cls, fields | {"question": _made(Question, fields), "tables": tables})
            if not 0 < manifest.shards <= 10**9 or not manifest.id.isalnum():
                raise ValueError("its id or number of shards is impossible")
            return manifest
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{location} has a damaged or foreign _run.json: {error!r}") from None


@dataclasses.dataclass(frozen=True)
class Part:
    rows: int
    bytes: int
    sha256: str


@dataclasses.dataclass(frozen=True)
class Record:
    """Proof that a shard is done. It is written after the shard's parts."""

    run: str
    shard: int
    parts: dict[str, Part]
    """By table."""
    tally: dict[str, int]
    seconds: float
    worker: str
    ended: str

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self)) + "\n"

    @classmethod
    def from_json(cls, content: bytes | None) -> "Record | None":
        """None for a record that is missing or damaged: its shard is simply not done."""
        try:
            fields = json.loads(content or b"")
            parts = {table: _made(Part, part) for table, part in fields["parts"].items()}
            return _made(cls, fields | {"parts": parts})
        except (ValueError, KeyError, TypeError, AttributeError):
            return None


@dataclasses.dataclass(frozen=True)
class Failure:
    """Why a shard's last try failed."""

    shard: int
    error: str
    traceback: str = ""
    worker: str = ""
    fatal: bool = False
    """The cause will fail every other shard too."""

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2) + "\n"

    @classmethod
    def from_json(cls, content: bytes | None) -> "Failure | None":
        try:
            return _made(cls, json.loads(content or b""))
        except (ValueError, KeyError, TypeError):
            return None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("puzzle-sweep", "dask", "numba", "pyarrow"):
        found[name] = version_of(name)
    return found


def version_of(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"


def _table(fields: dict[str, Any]) -> Table:
    columns = tuple(_made(Column, column) for column in fields["columns"])
    return _made(Table, fields | {"columns": columns})


def _made(cls: Any, fields: dict[str, Any]) -> Any:
    """A dataclass from JSON, passing over any keys that a later release has added."""
    values = {}
    for field in dataclasses.fields(cls):
        value = values[field.name] = fields[field.name]
        kind = (
            (int, float) if field.type is float else getattr(field.type, "__origin__", field.type)
        )
        if kind in (int, str, dict, (int, float)) and not isinstance(value, kind):
            raise TypeError(f"{field.name} is {value!r}")
    return cls(**values)
