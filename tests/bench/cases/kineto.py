"""Importing a large Kineto file, and `gpu` against Holistic Trace Analysis."""

import gzip
import json
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SAMPLE = "kineto/a100-graphs-nccl.json.gz"
BREAKDOWN = """
import time
from hta.trace_analysis import TraceAnalysis
began = time.perf_counter()
print(TraceAnalysis(trace_dir="traces").get_temporal_breakdown(visualize=False))
print("seconds", time.perf_counter() - began)
"""
SHIFTED = re.compile(r'("(?:ts|correlation|External id|id)": )(?=\d)')


def write_repeated(sample, path, size):
    """Repeats a real trace's events, each time later and with ids of their own."""
    trace = json.loads(gzip.decompress(sample.read_bytes()))
    events = trace.pop("traceEvents")
    timed = [event for event in events if event["ph"] != "M"]
    first = min(event["ts"] for event in timed)
    for event in timed:
        event["ts"] -= first
        # With ten digits each, the number of the repeat can be written in front.
        for holder in [event, event.get("args", {})]:
            for key in ["ts", "correlation", "External id", "id"]:
                if isinstance(holder.get(key), (int, float)):
                    holder[key] += 10**9
    template = SHIFTED.sub("\\1\0", ",\n".join(map(json.dumps, timed))).encode()
    with path.open("wb") as file:
        trace["traceEvents"] = [event for event in events if event["ph"] == "M"]
        file.write(json.dumps(trace).removesuffix("]}").encode())
        repeat = 1
        while file.tell() < size:
            file.write(b",\n" + template.replace(b"\0", b"%d" % repeat))
            repeat += 1
        file.write(b"]}")


def run(bench):
    sample = bench.data(SAMPLE)
    large = Path("large.json")
    # Elsewhere, since a command's peak memory starts at that of the process which forks it.
    with ProcessPoolExecutor(1) as elsewhere:
        elsewhere.submit(write_repeated, sample, large, bench.size(2e9, quick=5e7)).result()
    size = large.stat().st_size
    ours = bench.time("warplog import large.json -o t.db", before="rm -f t.db; sync", runs=1)
    work = f"Importing a {size / 1e9:.2g} GB Kineto file"
    bench.limit(f"{work}, speed", "MB/s", size / 1e6 / ours.seconds, at_least=100)
    bench.limit(f"{work}, memory", "B", ours.peak_bytes, 300e6)

    python = bench.pip("HolisticTraceAnalysis")
    Path("traces").mkdir()
    copy = shutil.copy(sample, "traces")
    Path("breakdown.py").write_text(BREAKDOWN)
    theirs = bench.time(f"{python} breakdown.py", runs=3).printed("seconds")
    ours = bench.time(f"warplog report gpu {copy}")
    bench.compare("GPU time from a Kineto file", "s", ours.seconds, "HTA", theirs, 10)
