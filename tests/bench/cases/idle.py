"""What a recording costs while nothing happens, and to start and stop."""

import traces

PROGRAM = "bench_events_warplog range 1 1 flat"


def run(bench):
    alone = bench.time(PROGRAM)
    for layout in traces.LAYOUTS:
        brief = traces.time_recording(bench, layout, PROGRAM, "range_rows", 1)
        bench.limit(f"Starting and stopping, {layout}", "s", brief.seconds - alone.seconds, 0.03)

    seconds = bench.size(10, quick=1)
    idle = traces.time_recording(bench, "rows", f"bench_idle {seconds}", "range_rows", 1, runs=1)
    work = "An idle recording, of a core, with its start and stop"
    bench.limit(work, "%", 100 * idle.cpu_seconds / seconds, 0.5)
