"""The collector on 100 million events, and how every report grows up to 10 million."""

import commands
import traces


def run(bench):
    count = bench.size(100_000_000, quick=1_000_000)
    for layout in traces.LAYOUTS:
        program = f"bench_events_warplog alloc {count} 1 flat"
        timing = traces.time_recording(bench, layout, program, "arena_rows", count, runs=1)
        work = f"Recording {traces.words(count)} events, {layout}"
        bench.limit(f"{work}, memory", "B", timing.peak_bytes, commands.MEMORY_LIMIT)
        bench.limit(f"{work}, launch to closed file", "s", timing.seconds)
        bench.run(f"rm {layout}.db")
    commands.measure_growth(bench, count // 10)
