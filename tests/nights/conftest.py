import json

import pytest

from tests.commands import sweep


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    sweep("squares", "--out", out, "--shards", 2)
    return out


@pytest.fixture
def config(tmp_path):
    """Writes a config whose jobs are of `squares`, unless they say otherwise."""

    def write(top="", **jobs):
        lines = [top]
        for name, options in jobs.items():
            lines.append(f"[jobs.{name}]")
            for key, value in ({"search": "squares"} | options).items():
                lines.append(f"{key} = {json.dumps(value, default=str)}")
        (tmp_path / "config.toml").write_text("\n".join(lines))
        return tmp_path / "config.toml"

    return write


@pytest.fixture
def no_reports(monkeypatch):
    """Drawing a report takes longer than all the rest of a night."""
    monkeypatch.setattr("pipeline.report", lambda location: None)
