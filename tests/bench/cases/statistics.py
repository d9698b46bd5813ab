"""Statistics by name, against DuckDB and stock SQLite."""

import csv
import math
from pathlib import Path

import traces
from harness import CommandFailed

# Each peer groups by the name's id, as warplog does.
BY_NAME = (
    "SELECT text, f.* FROM (SELECT name, {} FROM range_rows GROUP BY name) f "
    "JOIN names ON id = name"
)
DUCKDB = BY_NAME.format(
    "count(*) AS count, avg(duration_ns) AS mean, median(duration_ns) AS median, "
    "stddev_samp(duration_ns) AS stddev"
)
SQLITE = BY_NAME.format("count(*), avg(duration_ns), avg(1.0 * duration_ns * duration_ns)")
REPORT = """return {
  summary = "Statistics by name",
  columns = require("warplog.statistics").columns("Name"),
  run = function(trace, _, out)
    for row in require("warplog.statistics").rows(trace, { from = "range_rows" }) do
      out:row(row)
    end
  end,
}"""


def check_equal(ours, theirs):
    expected = {row["text"]: row for row in csv.DictReader(theirs.splitlines())}
    for row in csv.DictReader(ours.splitlines()):
        peer = expected.pop(row["name"])
        for figure in ["count", "mean", "median", "stddev"]:
            if not math.isclose(float(row[figure]), float(peer[figure]), rel_tol=1e-4):
                raise CommandFailed(f"the {figure} of {row['name']} differs from DuckDB's")
    if expected:
        raise CommandFailed("DuckDB has more names")


def run(bench):
    duckdb = bench.conda("duckdb-cli") / "bin/duckdb"
    count = bench.size(10_000_000, quick=500_000)
    traces.make(bench, "ranges", count)
    for table in ["range_rows", "names"]:
        bench.run(f"sqlite3 -csv -header rows.db 'SELECT * FROM {table}' > {table}.csv")
        bench.run(f"{duckdb} peer.duckdb \"CREATE TABLE {table} AS FROM '{table}.csv'\" && sync")
    Path("by_name.lua").write_text(REPORT)

    duck = bench.time(f"{duckdb} -readonly -csv peer.duckdb '{DUCKDB}'")
    stock = bench.time(f"sqlite3 rows.db '{SQLITE}'", runs=3)
    for layout, peer, theirs, target in [
        ("packed", "DuckDB", duck, 2),
        ("rows", "SQLite, no median", stock, 8),
    ]:
        ours = bench.time(f"warplog report by_name.lua {layout}.db --format csv")
        check_equal(ours.outputs[0], duck.outputs[0])
        work = f"Count, mean, median and deviation by name, {traces.words(count)} rows, {layout}"
        bench.compare(work, "s", ours.seconds, peer, theirs.seconds, target)
