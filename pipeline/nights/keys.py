"""Reads the keys of a config's tables. An error names its place, and a typo gets a suggestion."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError, errors_in
from pipeline.options import Reader, quoted
from pipeline.wording import suggestion

Keys: TypeAlias = dict[str, Any]

CLUSTER_KEYS = [field.name for field in dataclasses.fields(ClusterOptions)]


def as_table(value: object) -> Keys:
    if not isinstance(value, dict):
        raise InputError("it must be a table of keys, and not a single value or a list")
    return value


def known_keys(
    table: object, known: Collection[str], aliases: Mapping[str, str] | None = None
) -> Keys:
    """A table's values by their names in Python."""
    found = {}
    for key, value in as_table(table).items():
        name = key.replace("-", "_")
        name = (aliases or {}).get(name, name)
        if name not in known:
            raise InputError(_unknown_key_message(key, known))
        if name in found:
            raise InputError(f"{quoted(key)} is given twice, in two spellings")
        found[name] = value
    return found


def _unknown_key_message(key: str, known: Collection[str]) -> str:
    if key.replace("-", "_") in CLUSTER_KEYS:
        return f"{quoted(key)} is not a key here. It belongs in [cluster]."
    if key.replace("-", "_") in ("notify", "notify_on"):
        return f"{quoted(key)} is not a key here. It belongs at the top, above every [table]."
    if key == "partition" and "queue" in known:
        return "'partition' is not a key. dask-jobqueue calls it 'queue'."
    return f"{quoted(key)} is not a key. {suggestion(key, [n.replace('_', '-') for n in known])}"


def read_key(keys: Keys, name: str, read: Reader, default: object = None) -> Any:
    with errors_in(name.replace("_", "-")):
        return read(keys[name]) if name in keys else default
