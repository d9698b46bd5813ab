"""What an event costs the program's thread, against LTTng and a bare counter read."""

import peers
import traces

TABLES = {"alloc": "arena_rows", "range": "range_rows"}


def run(bench):
    count = bench.size(4_000_000, quick=100_000)

    def ours(kind, threads, pace, runs=3):
        program = f"bench_events_warplog {kind} {count} {threads} {pace}"
        return traces.time_recording(bench, "rows", program, TABLES[kind], count, runs).printed(
            "ns"
        )

    costs = {kind: ours(kind, 1, "paced") for kind in TABLES}
    for kind, work, most in [("alloc", "Allocation event", 2.2), ("range", "Stage", 2.7)]:
        floor = bench.time(f"bench_events_counter {kind} {count // 10} 1 paced").printed("ns")
        reads = "Two counter reads" if kind == "range" else "A counter read"
        bench.within(f"{work} against the clock", "ns", costs[kind], reads, floor, most)

    with peers.lttng(bench) as lttng:

        def compare(work, cost, arguments, target=None):
            theirs = lttng.time(arguments, runs=3).printed("ns")
            bench.compare(work, "ns", cost, "LTTng", theirs, target)

        compare("Allocation event", costs["alloc"], f"alloc {count} 1 paced", 5)
        shared = ours("alloc", 2, "paced")
        compare("Allocation event, two threads on one arena", shared, f"alloc {count} 2 paced", 3.5)
        compare("Stage begin and end", costs["range"], f"range {count} 1 paced", 8)
        tail = ours("alloc", 1, "tail")
        compare("Allocation event, 99.99th percentile", tail, f"alloc {count} 1 tail")
