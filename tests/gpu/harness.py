"""What a check is given. A check is a function check_NAME(gpu) in a file checks_*.py:

def check_window(gpu):
    gpu.record(gpu.workload("window"), "--capture-range", "cudaProfilerApi")
    gpu.expect("kernels", gpu.value("SELECT count(*) FROM kernels"), 4)

It runs in an empty folder. Each recording replaces t.db, which the queries read.
"""

import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

COMMAND_SECONDS = 90
KILLED = 128 + signal.SIGKILL


class Skipped(Exception):
    """The machine lacks something that the check needs."""


class Gpu:
    def __init__(self, build, deadline):
        self.build = build
        self.deadline = deadline
        self.warplog = build / "bin/warplog"
        self.failures = 0

    def workload(self, name):
        return [self.build / "tests/bin/gpu_workload", name]

    def torch_job(self, script, *arguments):
        if importlib.util.find_spec("torch") is None:
            raise Skipped(f"{sys.executable} has no PyTorch; set PYTHON to one that has")
        return [sys.executable, Path(__file__).parent / script, *arguments]

    def run(self, command, status=0):
        """Returns what the command printed."""
        seconds = min(COMMAND_SECONDS, self.deadline - time.monotonic())
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        ) as process:
            try:
                out, errors = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode != status:
            words = " ".join(map(str, command))
            raise RuntimeError(f"{words} exited with {process.returncode}: {errors[-2000:]}")
        return out

    def measure(self, command, status=0):
        """Returns the JSON on the command's last line, if there is any."""
        out = self.run(command, status)
        last = out.splitlines()[-1] if out else ""
        return json.loads(last) if last.startswith("{") else None

    def record(self, command, *options, status=0):
        recorder = [self.warplog, "record", "-o", "t.db", "--force", *options, "--"]
        return self.measure(recorder + command, status)

    def _rows(self, *arguments):
        return json.loads(self.run([self.warplog, *arguments, "--format", "json"]))["rows"]

    def report(self, name, *options):
        return self._rows("report", name, "t.db", *options)

    def rows(self, sql):
        return [tuple(row.values()) for row in self._rows("sql", "t.db", sql)]

    def value(self, sql):
        return self.rows(sql)[0][0]

    def _judge(self, passed, what, found, wanted):
        self.failures += not passed
        print(f"  {'ok  ' if passed else 'FAIL'} {what}: {found}" + ("" if passed else wanted))

    def expect(self, what, found, wanted):
        self._judge(found == wanted, what, found, f", not {wanted}")

    def expect_between(self, what, found, low, high):
        passed = found is not None and low <= found <= high
        shown = "null" if found is None else f"{found:.4g}"
        self._judge(passed, what, shown, f", not from {low:.4g} to {high:.4g}")

    def expect_no_problems(self):
        self.expect("problems", self.rows("SELECT kind, count, detail FROM problems"), [])

    def tell(self, what, found):
        """A finding that has no right answer."""
        print(f"       {what}: {found}")
