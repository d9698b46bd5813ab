"""NVTX ranges against Nsight Systems: cost, time to the first report, and file size."""

from pathlib import Path

import peers
import traces


def run(bench):
    nsys = peers.nsys(bench)
    count = bench.size(2_000_000, quick=100_000)
    program = f"bench_events_nvtx range {count} 1 flat"
    theirs = bench.time(
        f"{nsys} profile --trace nvtx --sample none --cpuctxsw none -o peer {program}"
        f" && {nsys} export --type sqlite --quiet true peer.nsys-rep"
        f" && {nsys} stats --report nvtx_sum peer.sqlite",
        before="rm -f peer.*; sync",
        runs=3,
    )
    paced = f"bench_events_nvtx range {count // 2} 1 paced"
    cost = traces.time_recording(bench, "rows", paced, "range_rows", count // 2, 3).printed("ns")
    bench.compare("NVTX push and pop by string", "ns", cost, "nsys", theirs.printed("ns"), 10)

    for layout, target in [("rows", 25), ("packed", None)]:
        ours = bench.time(
            f"{traces.record(layout, program)} && warplog report ranges {layout}.db",
            before=f"rm -f {layout}.db; sync",
        )
        work = f"{traces.words(count)} NVTX ranges, launch to first report, {layout}"
        bench.compare(work, "s", ours.seconds, "nsys", theirs.seconds, target)

    for layout, suffix, target in [("rows", "sqlite", 1.75), ("packed", "nsys-rep", 3)]:
        own, peer = (Path(name).stat().st_size for name in [f"{layout}.db", f"peer.{suffix}"])
        work = f"Bytes per range, {layout}"
        bench.compare(work, "B", own / count, f"nsys .{suffix}", peer / count, target)
