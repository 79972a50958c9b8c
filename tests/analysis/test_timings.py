import json
from pathlib import Path

import pipeline
from pipeline.analysis.timings import RunTimings
from pipeline.puzzles.hanoi import Hanoi


def test_time_at_work_counts_an_overlap_once_and_leaves_out_a_pause(shards_run):
    out = shards_run(Hanoi()).out
    shards = [("01T00:00:10", 10, "a:1"), ("01T00:00:12", 4, "b:2"), ("09T00:00:00", 30, "a:1")]
    for path, (ended, seconds, worker) in zip(
        sorted(Path(out).glob("_shards/*")), shards, strict=True
    ):
        changes = {"ended": f"2030-01-{ended}+00:00", "seconds": seconds, "worker": worker}
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    timings = RunTimings(pipeline.open_run(out))
    facts, (slowest, workers) = timings.facts(), timings.figures()
    assert (facts["Time at work"], facts["Summed over shards"]) == ("42 seconds", "44 seconds")
    assert slowest.bars["shard"].tolist() == ["2", "0", "1"]
    assert workers.bars.to_numpy().tolist() == [["a:1", 2], ["b:2", 1]]
