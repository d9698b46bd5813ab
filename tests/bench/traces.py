"""Makes and checks the traces that cases measure."""

from harness import CommandFailed

LAYOUTS = ["rows", "packed"]


def record(layout, program):
    """The command that records a program into LAYOUT.db."""
    return f"warplog record -o {layout}.db {'--packed' if layout == 'packed' else ''} -- {program}"


def time_recording(bench, layout, program, table, rows, runs=None):
    """Times recording, and checks that the last trace has at least that many rows in a table."""
    timing = bench.time(record(layout, program), before=f"rm -f {layout}.db; sync", runs=runs)
    stored = value(bench, f"{layout}.db", f"SELECT count(*) FROM {table}")
    if stored < rows:
        raise CommandFailed(f"`{program}` left {stored} of {rows} rows")
    return timing


def value(bench, trace, sql):
    return int(bench.run(f'warplog sql {trace} "{sql}" --format csv').split()[-1])


def make(bench, shape, events, layouts=LAYOUTS):
    """Writes LAYOUT.db for each layout."""
    for layout in layouts:
        bench.run(f"bench_make_trace {shape} {events} {layout} {layout}.db && sync")


def words(count):
    return f"{count // 10**6} million" if count >= 10**6 else f"{count:,}"
