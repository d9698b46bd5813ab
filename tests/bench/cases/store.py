"""Storing rows, against a prepared INSERT in batched transactions."""


def run(bench):
    count = bench.size(2_000_000, quick=200_000)
    ours, theirs = (
        bench.time(f"bench_insert_rows {way} {count} t.db", before="rm -f t.db; sync").seconds
        for way in ["store", "prepared"]
    )
    bench.compare("Storing a row", "s", ours / count, "Prepared INSERT", theirs / count, 2)
