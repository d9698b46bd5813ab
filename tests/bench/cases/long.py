"""Every report on 100 million events. It takes as long as all the rest, so it runs only by name."""

import commands

ONLY_BY_NAME = True


def run(bench):
    commands.measure_growth(bench, bench.size(100_000_000, quick=1_000_000))
