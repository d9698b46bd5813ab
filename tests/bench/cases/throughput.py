"""From launch to a closed file at full speed, against LTTng."""

import peers
import traces


def run(bench):
    count = bench.size(10_000_000, quick=500_000)
    arguments = f"alloc {count} 1 flat"
    with peers.lttng(bench) as lttng:
        theirs = lttng.time(arguments, runs=3)
    program = f"bench_events_warplog {arguments}"
    for layout in traces.LAYOUTS:
        runs = 3 if layout == "rows" else None
        ours = traces.time_recording(bench, layout, program, "arena_rows", count, runs)
        work = f"{traces.words(count)} allocation events, launch to closed file, {layout}"
        if layout == "rows":
            bench.within(work, "s", ours.seconds, "LTTng", theirs.seconds, 2)
        else:
            bench.compare(work, "s", ours.seconds, "LTTng", theirs.seconds, 6)
        work = f"Allocation event at saturation, {layout}"
        bench.compare(work, "ns", ours.printed("ns"), "LTTng", theirs.printed("ns"))
