"""Replaying an arena with many live blocks, against a bare scan of its rows."""

import traces


def run(bench):
    count = bench.size(10_000_000, quick=200_000)
    traces.make(bench, "blocks", count)
    scan = bench.time("bench_bare_scan rows.db 'SELECT * FROM arena_rows'", runs=3)
    for layout in traces.LAYOUTS:
        ours = bench.time(f"warplog report arena {layout}.db", runs=3)
        work = f"Replay of {traces.words(count)} events, {traces.words(count // 10)} live, {layout}"
        bench.within(work, "s", ours.seconds, "A bare scan of rows", scan.seconds, 4)
