"""Memory and growth of time at 100 million events, for the collector and every report."""

import commands
import traces
from harness import show

MEMORY_LIMIT = 512e6
# How much more an event may cost in a trace ten times as long, where sorts go to disk.
LINEAR = 1.5


def run(bench):
    large = bench.size(100_000_000, quick=1_000_000)
    small = large // 10
    title = f"{traces.words(large)} events"

    for layout in traces.LAYOUTS:
        program = f"bench_events_warplog alloc {large} 1 flat"
        recording = traces.time_recording(bench, layout, program, "arena_rows", large, runs=1)
        bench.limit(
            f"{title}, collector's memory, {layout}", "B", recording.peak_bytes, MEMORY_LIMIT
        )
        bench.limit(f"{title}, launch to closed file, {layout}", "s", recording.seconds)
        bench.run(f"rm {layout}.db")

    reports = commands.reports(bench)
    timings = {}
    for count in [small, large]:
        traces.make(bench, "mixed", count, ["packed"])
        timings[count] = commands.time_each(bench, reports, "packed.db")
    name, peak = commands.worst(timings[large], "peak_bytes")
    bench.limit(f"{title}, most memory of any report (`{name}`), packed", "B", peak, MEMORY_LIMIT)
    growth = {
        name: timing.cpu_seconds / timings[small][name].cpu_seconds / 10
        for name, timing in timings[large].items()
        if name in timings[small]
    }
    name = max(growth, key=growth.__getitem__)
    work = f"{title}, CPU time per event over that at a tenth, worst report (`{name}`), packed"
    bench.limit(work, "x", growth[name], LINEAR)

    columns = {f"{traces.words(n)} events": commands.times(timings[n]) for n in timings}
    columns["Memory"] = {name: show(each.peak_bytes, "B") for name, each in timings[large].items()}
    bench.appendices.append(
        f"CPU time and memory of each report on a long packed trace:\n\n{commands.table(columns)}"
    )
