"""What a benchmark case is given. A case is a file in cases/ with a function run(bench):

def run(bench):
    bench.run(f"make_input {bench.size(10_000_000, quick=100_000)}")
    ours, theirs = bench.time("warplog report t.db"), bench.time("peer t.db")
    bench.compare("A report", "s", ours.seconds, "Peer", theirs.seconds, target=2)
    bench.limit("A report, peak memory", "B", ours.peak_bytes, at_most=512e6)

It runs in an empty folder, with the build's programs on the PATH.
"""

import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warplog"


class Skipped(Exception):
    """The case lacks something that it needs."""


class CommandFailed(Exception):
    pass


@dataclass
class Timing:
    seconds: float  # the median
    cpu_seconds: float  # the median, over the command and the children that it waited for
    peak_bytes: int  # the most that any one of those processes had resident
    outputs: list  # what each run printed

    def printed(self, name):
        """The median of a figure that each run printed on a line as `name value`."""
        lines = [line.split() for output in self.outputs for line in output.splitlines()]
        return statistics.median(float(words[1]) for words in lines if words[:1] == [name])


@dataclass
class Row:
    work: str
    peer: str = ""
    warplog: str = ""
    ratio: str = ""
    target: str = ""
    verdict: str = ""


def show(value, unit):
    """Three digits of a figure in "s", "ns", "B" or any other unit, which is not scaled."""
    if unit == "ns":
        value, unit = value / 1e9, "s"
    scales = {
        "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
        "B": [(1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")],
    }.get(unit, [(1, unit)])
    scale, name = next((each for each in scales if abs(value) >= each[0]), scales[-1])
    digits = float(f"{value / scale:.3g}")
    return f"{digits:g}{'' if name in '%x' else ' '}{name}"


def execute(command, timeout):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=errors,
            start_new_session=True,
        )

        def stop():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

        watchdog = threading.Timer(timeout, stop)
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            stop()
            raise
        finally:
            seconds = time.perf_counter() - began
            watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        if seconds >= timeout:
            raise CommandFailed(f"`{command}` was stopped after {timeout} s")
        if child.returncode != 0:
            errors.seek(0)
            message = errors.read().decode(errors="replace")[-600:].strip()
            raise CommandFailed(f"`{command}` ended with status {child.returncode}: {message}")
        out.seek(0)
        output = out.read().decode(errors="replace")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, [output])


class Bench:
    def __init__(self, quick, runs):
        self.quick = quick
        self.runs = runs
        self.rows = []
        self.has_failed = False
        self.appendices = []  # Markdown, printed after the table

    def size(self, full, quick):
        return quick if self.quick else full

    def run(self, command, timeout=600):
        """Runs a shell command once, and returns what it printed."""
        return execute(command, timeout).outputs[0]

    def time(self, command, before=None, runs=None, timeout=600):
        """Runs a shell command several times: at most `runs`, each after an untimed `before`."""
        timings = []
        for _ in range(min(runs or self.runs, self.runs)):
            if before:
                self.run(before)
            timings.append(execute(command, timeout))
        return Timing(
            statistics.median(each.seconds for each in timings),
            statistics.median(each.cpu_seconds for each in timings),
            max(each.peak_bytes for each in timings),
            [each.outputs[0] for each in timings],
        )

    def compare(self, work, unit, ours, peer, theirs, target=None):
        """The ratio is theirs over ours, and meets the target unless it is below."""
        ratio = theirs / ours
        row = Row(work, f"{peer} {show(theirs, unit)}", show(ours, unit), show(ratio, "x"))
        if target is not None:
            row.target, row.verdict = f"≥ {show(target, 'x')}", self.judge(ratio >= target)
        self.add(row)

    def within(self, work, unit, ours, peer, theirs, factor):
        """For a peer that may be ahead, by up to `factor`."""
        row = Row(work, f"{peer} {show(theirs, unit)}", show(ours, unit))
        row.ratio = f"{show(ours / theirs, 'x')} as long"
        row.target, row.verdict = f"≤ {show(factor, 'x')}", self.judge(ours <= factor * theirs)
        self.add(row)

    def limit(self, work, unit, ours, at_most=None, at_least=None):
        row = Row(work, warplog=show(ours, unit))
        if at_least is not None:
            row.target, row.verdict = f"≥ {show(at_least, unit)}", self.judge(ours >= at_least)
        if at_most is not None:
            row.target, row.verdict = f"≤ {show(at_most, unit)}", self.judge(ours <= at_most)
        self.add(row)

    def judge(self, met):
        """Targets are set for the full size."""
        return "not judged" if self.quick else "met" if met else "**missed**"

    def add(self, row):
        self.rows.append(row)
        self.note("  ".join(text for text in vars(row).values() if text))

    def add_failure(self, work):
        self.add(Row(work, verdict="**failed**"))
        self.has_failed = True

    def note(self, text):
        print(f"  {text}", file=sys.stderr, flush=True)

    def skip(self, why):
        raise Skipped(why)

    def data(self, name):
        """The path of a real recording. Skips the case where there is none."""
        folder = os.environ.get("WARPLOG_TEST_DATA")
        if not folder or not Path(folder, name).exists():
            self.skip(f"WARPLOG_TEST_DATA has no {name}")
        return Path(folder, name)

    def conda(self, package):
        """The folder into which a package of conda-forge is installed, once."""
        prefix = PEERS / package
        if not any(prefix.glob(f"conda-meta/{package}-*.json")):
            client = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
            if client is None:
                self.skip(f"{package} is installed with micromamba, mamba or conda")
            self.note(f"installing {package} into {prefix}")
            self.run(f"{client} create -q -y -p '{prefix}' -c conda-forge {package}", timeout=3600)
        return prefix

    def pip(self, package):
        """A Python that has a package of PyPI, which is installed once."""
        prefix = PEERS / package
        self.run(f"test -x '{prefix}/bin/pip' || '{sys.executable}' -m venv '{prefix}'")
        self.run(f"'{prefix}/bin/pip' install -q {package}", timeout=3600)
        return prefix / "bin/python"
