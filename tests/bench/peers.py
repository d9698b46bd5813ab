"""Runs the other tracers."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile

from harness import CommandFailed

# As an ordinary user of its own, LTTng keeps to LTTNG_HOME and starts no system-wide daemon.
OWN_USER = "unshare --map-user=65534 --map-group=65534"
NO_NETWORK = f"{OWN_USER} --net"


class Lttng:
    """A session with a blocking channel and per-process buffers, written to the folder `lttng`."""

    def __init__(self, bench, home):
        self.bench = bench
        self.environment = f"LTTNG_HOME='{home}' LTTNG_UST_ALLOW_BLOCKING=1"
        self.client = f"{self.environment} {OWN_USER} lttng --no-sessiond"

    def time(self, arguments, runs=None):
        """Times the program and the end of its session, but not the session's set-up."""
        set_up = [
            "create bench --output lttng",
            "enable-channel --userspace --buffers-pid --blocking-timeout inf "
            "--subbuf-size 4M --num-subbuf 8 events",
            "enable-event --userspace --channel events 'bench:*'",
            "start",
        ]
        timing = self.bench.time(
            f"{self.environment} {OWN_USER} bench_events_lttng {arguments}"
            f" && {self.client} destroy 2>&1",
            before=" && ".join(["rm -rf lttng", *(f"{self.client} {step}" for step in set_up)]),
            runs=runs,
        )
        if any("discarded" in output for output in timing.outputs):
            raise CommandFailed("LTTng lost events")
        return timing


@contextlib.contextmanager
def lttng(bench):
    if not (shutil.which("bench_events_lttng") and shutil.which("lttng-sessiond")):
        bench.skip("LTTng is not installed")
    if subprocess.run(f"{NO_NETWORK} true", shell=True, check=False).returncode != 0:
        bench.skip("LTTng runs only in a namespace with no network, which unshare was refused")
    with tempfile.TemporaryDirectory() as home:
        peer = Lttng(bench, home)
        daemon = subprocess.Popen(
            f"{peer.environment} exec {NO_NETWORK} lttng-sessiond --no-kernel --quiet",
            shell=True,
            start_new_session=True,
        )
        try:
            bench.run(f"until {peer.client} list; do sleep 0.1; done", timeout=20)
            yield peer
        finally:
            os.killpg(daemon.pid, signal.SIGTERM)
            daemon.wait()


def nsys(bench):
    if not shutil.which("bench_events_nvtx"):
        bench.skip("NVTX needs the CUDA Toolkit's headers")
    return next(bench.conda("nsight-compute").glob("*/host/target-linux-*/nsys"))
