import json
import os
import re
import shutil

import pytest

import pipeline
from pipeline.puzzles.hanoi import Hanoi
from pipeline.puzzles.numbers import Reach
from tests.browsers import chromium
from tests.commands import sweep
from tests.runs import Given
from tests.serving import MARKUP, serving


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """Runs of every state, a night, and beside the folder a run that must not be read."""
    top = tmp_path_factory.mktemp("served")
    runs = top / "runs"
    pipeline.run(Reach(deck="1-4x2,25,50", count=4, targets="1-130"), runs / "game", shards=3)
    rows = [[MARKUP, 1, True], ["=1+1", -2, False]]
    pipeline.run(Given(rows=rows), runs / MARKUP, shards=1)
    pipeline.run(Hanoi(disks=7), top / "secret", shards=4)
    for name in ("halfway", "damaged", "cut", os.fsdecode(b"caf\xe9 100%41")):
        shutil.copytree(top / "secret", runs / name)
    for name in ("_SUCCESS", "_shards/00002.json", "_shards/00003.json"):
        (runs / "halfway" / name).unlink()
    (runs / "halfway/_failures").mkdir()
    (runs / "halfway/_failures/00002.json").write_text(json.dumps({"shard": 2, "error": MARKUP}))
    (runs / "damaged/_run.json").write_text("{")
    part = runs / "cut/moves/part-00000.parquet"
    part.write_bytes(bytes(part.stat().st_size))
    jobs = '[jobs.towers]\nsearch = "hanoi"\n[jobs.lost]\nsearch = "tiles"\nfiles = ["gone.toml"]'
    (top / "night.toml").write_text(jobs)
    assert sweep("nightly", top / "night.toml").status == 1
    return runs


@pytest.fixture(scope="package")
def server(folder):
    with serving(folder) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, server):
    """Opens a page, by default of the shared server.

    It must ask no other host for anything, and run into no error or dialog.
    """
    noises, contexts = [], []

    def note(message):
        # Chromium logs each refusal and lost connection that a test asks for.
        if not re.search(r"status of (404|409|422|503)|net::ERR_", message.text):
            noises.append(message.text)

    def opened(path, server=server, **details):
        address = str(server.base_url)
        contexts.append(browser.new_context(base_url=address, **details))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda each: each.url.startswith(address) or noises.append(each.url))
        page.on("console", note)
        for event in ("dialog", "pageerror"):
            page.on(event, lambda noise: noises.append(noise))
        page.goto(path)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not noises
