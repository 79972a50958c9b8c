"""The README that explains a run to whoever finds its folder."""

import json
import textwrap

from pipeline.runs.format import Manifest
from pipeline.tables import Table


def readme(manifest: Manifest) -> str:
    spec = manifest.spec
    options = json.dumps(spec.options, indent=2, ensure_ascii=False)
    sections = [
        f"# {spec.search}",
        f"A run of puzzle-sweep, begun {manifest.began}, with these options:",
        textwrap.indent(options, "    "),
        "It is whole once the file `_SUCCESS` is here. Until then its tables can't be read, and "
        "the command that began it will finish it. Each table is a folder of Parquet parts: open a "
        "table, and not this folder.",
        *map(_section, manifest.tables),
    ]
    return "\n\n".join(sections) + "\n"


def _section(table: Table) -> str:
    return "\n".join(
        [
            f"## Table `{table.name}`",
            "",
            table.meaning,
            "",
            "| column | type | meaning |",
            "| --- | --- | --- |",
            *(f"| `{each.name}` | {each.type} | {each.meaning} |" for each in table.columns),
            "",
            "From this folder:",
            "",
            f'    pandas.read_parquet("{table.name}")',
            f'    dask.dataframe.read_parquet("{table.name}")',
            f"    duckdb.sql(\"select * from '{table.name}/*.parquet'\")",
        ]
    )
