"""Runs the checks that need a GPU: main.py BUILD_FOLDER [PART_OF_A_NAME…]."""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

from harness import Gpu, Skipped

TIME_LIMIT_SECONDS = 290


def find_checks(wanted):
    for path in sorted(Path(__file__).parent.glob("checks_*.py")):
        for name, check in vars(importlib.import_module(path.stem)).items():
            if name.startswith("check_") and (not wanted or any(part in name for part in wanted)):
                yield name.removeprefix("check_").replace("_", " "), check


def run_check(gpu, check):
    """Returns whether it ran."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            check(gpu)
        except Skipped as reason:
            print(f"  skipped: {reason}")
            return False
        except Exception as error:  # the other checks still have something to say
            gpu.failures += 1
            print(f"  FAIL {type(error).__name__}: {error}")
        finally:
            os.chdir("/")
    return True


def main():
    sys.stdout.reconfigure(line_buffering=True)
    began = time.monotonic()
    gpu = Gpu(Path(sys.argv[1]).resolve(), began + TIME_LIMIT_SECONDS)
    checks = list(find_checks(sys.argv[2:]))
    if not checks:
        print("gpu-test: no check has such a name", file=sys.stderr)
        return 2
    skipped = 0
    for name, check in checks:
        print(f"\n{name} (at {time.monotonic() - began:.0f} s)")
        skipped += not run_check(gpu, check)
    seconds = time.monotonic() - began
    print(f"\n{len(checks)} checks in {seconds:.0f} s: {gpu.failures} failures, {skipped} skipped")
    return 1 if gpu.failures else 0


if __name__ == "__main__":
    sys.exit(main())
