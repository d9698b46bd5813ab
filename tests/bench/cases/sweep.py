"""Every command and report, on both layouts and on traces of many shapes."""

import commands
import traces

RECORDED = {
    "names": "A name per stage",
    "threads": "500 threads",
    "brief": "Brief threads",
    "deep": "Nested 10,000 deep",
}


def run(bench):
    events = bench.size(2_000_000, quick=50_000)
    stages = bench.size(250_000, quick=20_000)
    names = bench.size(1_000_000, quick=20_000)
    reports = commands.reports(bench)
    everything = reports | commands.others()
    columns = {}

    def measure(title, chosen, filters="", runs=1, recorded=None):
        bench.note(title)
        timings = {}
        for layout in traces.LAYOUTS:
            timings[layout] = {"record": recorded[layout]} if recorded else {}
            timings[layout] |= commands.time_each(bench, chosen, f"{layout}.db {filters}", runs)
        rows, packed = (commands.times(timings[layout]) for layout in traces.LAYOUTS)
        columns[title] = {name: f"{rows[name]} / {packed[name]}" for name in rows if name in packed}
        return {
            f"`{name}`, {layout}": timing
            for layout in timings
            for name, timing in timings[layout].items()
            if name in reports
        }

    traces.make(bench, "mixed", 1000)
    slowest, seconds = commands.worst(measure("1,000 events", everything, runs=3), "seconds")
    bench.limit(f"The slowest report on a small trace ({slowest})", "s", seconds, 0.05)

    traces.make(bench, "mixed", events)
    measure(f"{traces.words(events)} events", everything)
    end_ns = traces.value(bench, "rows.db", "SELECT value FROM meta WHERE key = 'end_ns'")
    window = f"--from {end_ns // 2}ns --to {end_ns // 2 + end_ns // 1000}ns"
    measure("A thousandth of those", reports, window)

    for shape, title in RECORDED.items():
        count = names if shape == "names" else stages
        program = f"bench_shapes {shape} {count}"
        recorded = {
            layout: traces.time_recording(bench, layout, program, "range_rows", count, runs=1)
            for layout in traces.LAYOUTS
        }
        measure(f"{title}, {traces.words(count)} stages", everything, recorded=recorded)

    bench.appendices.append(
        f"CPU time of each command, on rows / packed:\n\n{commands.table(columns)}"
    )
