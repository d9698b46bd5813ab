"""Runs a warplog report on many traces with Apache Spark, and gathers the rows.

    spark-submit run_report.py --output rows --report 'kernels --top 20' /shared/traces/*.db

Every executor needs `warplog` on its PATH, and must see the traces and any script at the same
paths. The output folder gets JSON lines, each row with its `trace`.
"""

import argparse
import json
import shlex
import subprocess
import sys

from pyspark import SparkContext


def rows_of(trace: str, report: list[str]) -> list[str]:
    command = ["warplog", "report", *report, "--format", "json", "--", trace]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        raise RuntimeError(done.stderr)
    result = json.loads(done.stdout)
    labels = {"trace": trace, "warnings": result["warnings"]}
    return [json.dumps({**row, **labels}) for row in result["rows"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", default="summary", help="a report or script, with its options")
    parser.add_argument("--output", required=True, help="a new folder for the rows")
    parser.add_argument("traces", nargs="+")
    options = parser.parse_args()
    report = shlex.split(options.report)
    with SparkContext(appName="warplog") as spark:
        traces = spark.parallelize(options.traces, min(len(options.traces), 1000))
        traces.flatMap(lambda trace: rows_of(trace, report)).saveAsTextFile(options.output)
    print(f"wrote the rows of {len(options.traces)} traces to {options.output}", file=sys.stderr)


if __name__ == "__main__":
    main()
