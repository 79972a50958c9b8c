"""Checks a config's tables: the spelling of their keys, and with msgspec their values' types."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import msgspec

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError
from pipeline.options import duration, quoted
from pipeline.wording import suggestion

Keys: TypeAlias = dict[str, Any]

CLUSTER_KEYS = [field.name for field in dataclasses.fields(ClusterOptions)]


class Seconds(float):
    """A duration, which a config may write as `90m`."""


def convert(value: object, schema: Any) -> Any:
    """An error names the key and the expected type, but not the value, which may be a secret."""
    try:
        return msgspec.convert(
            value, schema, strict=False, dec_hook=lambda _, text: Seconds(duration(text))
        )
    except msgspec.ValidationError as error:
        in_toml_terms = str(error).replace("`object`", "`table`").replace(" | null`", "`")
        cause, _, path = in_toml_terms.partition(" - at `$.")
        key = path.rstrip("`").replace("_", "-")
        raise InputError(f"{key}: {cause}" if key else cause) from None


def known_keys(
    table: object, known: Collection[str], aliases: Mapping[str, str] | None = None
) -> Keys:
    """A table's values by their names in Python."""
    found = {}
    for key, value in convert(table, Keys).items():
        name = key.replace("-", "_")
        name = (aliases or {}).get(name, name)
        if name not in known:
            raise InputError(f"Unknown key {quoted(key)}. {_hint(name, known)}")
        if name in found:
            raise InputError(f"{quoted(key)} is given twice, in two spellings")
        found[name] = value
    return found


def _hint(name: str, known: Collection[str]) -> str:
    if name in CLUSTER_KEYS:
        return "It belongs in [cluster]."
    if name in ("notify", "notify_on"):
        return "It belongs at the top, above every [table]."
    if name == "partition" and "queue" in known:
        return "dask-jobqueue calls it 'queue'."
    return suggestion(name.replace("_", "-"), [each.replace("_", "-") for each in known])
