"""Measures warplog beside its peers, and prints one Markdown table."""

import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

from harness import Bench, CommandFailed, Row, Skipped

CASES = {
    path.stem: importlib.import_module(f"cases.{path.stem}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.py"))
}


def parse_arguments():
    listing = "".join(
        f"\n  {name:14}{case.__doc__.splitlines()[0]}" for name, case in CASES.items()
    )
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog=f"cases:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all but long")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it works")
    parser.add_argument("--runs", type=int, help="the most runs behind a median (default 5)")
    parser.add_argument("--build", type=Path, default="build", help="the build folder")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.cases) - set(CASES):
        parser.error(f"no case is called {name}; there are {', '.join(CASES)}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def run_case(bench, name, build):
    """The case's files go beside the build, as /tmp may be memory."""
    print(f"{name}:", file=sys.stderr, flush=True)
    began = time.monotonic()
    os.sync()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as folder:
        os.chdir(folder)
        try:
            CASES[name].run(bench)
        except Skipped as reason:
            bench.add(Row(f"{name}: {reason}", verdict="skipped"))
        except CommandFailed as reason:
            bench.note(str(reason))
            bench.add_failure(name)
        finally:
            os.chdir(build)
    bench.note(f"took {time.monotonic() - began:.0f} s")


def print_table(bench):
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"Linux {platform.release()}. Medians of up to {bench.runs} runs"
        f"{', at small sizes' if bench.quick else ''}. The ratio is the peer's over warplog's.\n"
    )
    print("| Work | Peer | warplog | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")
    for row in bench.rows:
        print(f"| {' | '.join(vars(row).values())} |")
    for text in bench.appendices:
        print(f"\n{text}")


def main():
    arguments = parse_arguments()
    build = arguments.build.resolve()
    os.environ["PATH"] = f"{build}/bin:{build}/tests/bin:{os.environ['PATH']}"
    data = os.environ.get("WARPLOG_TEST_DATA") or "../shared/traces"  # as for the tests
    os.environ["WARPLOG_TEST_DATA"] = os.path.abspath(data)
    bench = Bench(arguments.quick, arguments.runs or (1 if arguments.quick else 5))
    usual = [name for name, case in CASES.items() if not hasattr(case, "ONLY_BY_NAME")]
    for name in arguments.cases or usual:
        run_case(bench, name, build)
    print_table(bench)
    return 2 if bench.has_failed else 0


if __name__ == "__main__":
    sys.exit(main())
