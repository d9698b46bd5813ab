"""Times every command and report on one trace."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import traces
from harness import CommandFailed, show

MEMORY_LIMIT = 512e6
# How much more an event may cost in a trace ten times as long, whose sorts go to disk.
MOST_GROWTH = 1.5
BUDGET = 'return { { report = "ranges", column = "max", max = "100000s" } }'
COMMANDS = {
    "sql": "sql {0} 'SELECT count(*), max(duration_ns) FROM ranges'",
    "pack": "pack {0} -o output-$$ && rm output-$$",
    "unpack": "unpack {0} -o output-$$ && rm output-$$",
    "diff": "diff {0} {0}",
    "check": "check budget.lua {0}",
    "html": "html {0} -o output-$$ && rm output-$$",
    "export": "export {0} -o output-$$.json.gz && rm output-$$.json.gz",
}


def reports(bench):
    """The arguments for each built-in report, with {0} for the trace."""
    listed = csv.DictReader(bench.run("warplog report --list --format csv").splitlines())
    return {row["name"]: f"report {row['name']} {{0}}" for row in listed}


def others():
    Path("budget.lua").write_text(BUDGET)
    return COMMANDS


def time_each(bench, commands, trace, runs=1, timeout=300):
    """Single runs go side by side, one to a core, so only their CPU time means anything.

    One that fails is left out, and gets a row of its own in the main table."""

    def time(arguments):
        command = f"warplog {arguments.format(trace)}"
        try:
            return bench.time(f"({command}) >/dev/null", runs=runs, timeout=timeout)
        except CommandFailed as reason:
            bench.add_failure(" ".join(str(reason).split()))
            return None

    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 2) if runs == 1 else 1) as pool:
        timings = dict(zip(commands, pool.map(time, commands.values())))
    return {name: timing for name, timing in timings.items() if timing}


def worst(timings, figure):
    """The name and the figure of the timing that has the most of it."""
    name = max(timings, key=lambda each: getattr(timings[each], figure))
    return name, getattr(timings[name], figure)


def table(columns):
    """Markdown with a row for each name in any column, which maps names to texts."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    lines = [f"| | {' | '.join(columns)} |", f"|---|{'--:|' * len(columns)}"]
    for name in names:
        cells = (column.get(name, "") for column in columns.values())
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def times(timings):
    return {name: show(timing.cpu_seconds, "s") for name, timing in timings.items()}


def measure_growth(bench, large):
    """Runs every report on a packed trace of that many events, and on a tenth of it."""
    small, timings = large // 10, {}
    for count in [small, large]:
        traces.make(bench, "mixed", count, ["packed"])
        timings[count] = time_each(bench, reports(bench), "packed.db", timeout=900)
    title = f"Reports on {traces.words(large)} events"
    name, peak = worst(timings[large], "peak_bytes")
    bench.limit(f"{title}, most memory (`{name}`)", "B", peak, MEMORY_LIMIT)
    growth = {
        name: timing.cpu_seconds / timings[small][name].cpu_seconds / 10
        for name, timing in timings[large].items()
        if name in timings[small]
    }
    name = max(growth, key=growth.__getitem__)
    work = f"{title}, CPU time per event over that at a tenth, worst (`{name}`)"
    bench.limit(work, "x", growth[name], MOST_GROWTH)

    columns = {f"{traces.words(count)} events": times(timings[count]) for count in timings}
    columns["Memory"] = {name: show(each.peak_bytes, "B") for name, each in timings[large].items()}
    bench.appendices.append(f"{title}, packed, in CPU time:\n\n{table(columns)}")
