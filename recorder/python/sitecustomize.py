"""The hook of `warplog record --torch-memory`, which puts this folder on PYTHONPATH.

Once PyTorch starts CUDA, it switches the allocator's history on. It leaves snapshots in the spool
as PID.N.torch, for warplog to merge into the trace, and what went wrong as PID.torch-error. It
neither imports PyTorch nor starts CUDA by itself, and lets no error of its own reach the program.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.machinery import ModuleSpec
    from typing import Any

# A snapshot can take seconds, and a search for the largest batch fails many times.
MOST_FAILURES = 16


def spool_file(suffix: str) -> str:
    return os.path.join(os.environ["WARPLOG_SPOOL"], f"{os.getpid()}.{suffix}")


@contextlib.contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with contextlib.suppress(Exception), open(spool_file("torch-error"), "w") as file:
            file.write(f"{type(error).__name__}: {error}")


class History:
    """The history is a ring. A snapshot replaces the last one unless that holds what the ring has
    lost since; then it becomes a further file, of what happened later."""

    def __init__(self, torch: Any) -> None:
        import threading

        self.torch = torch
        self.pid = os.getpid()
        self.lock = threading.Lock()
        self.failures = 0
        self.number = 0
        self.after_us = -1
        self.saved_us: dict[int, tuple[int, int]] = {}  # first and last entry, by device

    def start(self) -> None:
        import inspect

        record = self.torch.cuda.memory._record_memory_history
        options: dict[str, object] = {
            "context": "alloc",
            "stacks": os.environ.get("WARPLOG_TORCH_STACKS", "python"),
            "max_entries": int(os.environ.get("WARPLOG_TORCH_ENTRIES", "250000")),
        }
        if "global_record_annotations" in inspect.signature(record).parameters:
            options["global_record_annotations"] = True  # optimizer steps serve as runs
        record("all", **options)
        atexit.register(self.save)
        if "multiprocessing.util" in sys.modules:  # its forked workers skip atexit
            util = sys.modules["multiprocessing.util"]
            if sys.modules["multiprocessing"].parent_process() is not None:
                atexit.unregister(self.save)
                util.Finalize(None, self.save, exitpriority=0)
        self.torch._C._cuda_attach_out_of_memory_observer(self.on_failure)

    def on_failure(self, *_: int) -> None:
        self.failures += 1
        if self.failures <= MOST_FAILURES:
            self.save()

    def trim(self, snapshot: dict[str, Any]) -> None:
        traces = snapshot["device_traces"]
        if any(
            traces[device] and traces[device][0]["time_us"] > first
            for device, (first, _) in self.saved_us.items()
        ):
            self.number += 1
            self.after_us = max(last for _, last in self.saved_us.values())
        self.saved_us = {}
        for device, trace in enumerate(traces):
            trace[:] = [entry for entry in trace if entry["time_us"] > self.after_us]
            if trace:
                self.saved_us[device] = (trace[0]["time_us"], trace[-1]["time_us"])
        began = min((first for first, _ in self.saved_us.values()), default=self.after_us)
        notes = snapshot.get("external_annotations", [])
        notes[:] = [note for note in notes if note["time_us"] >= began]

    def save(self) -> None:
        if os.getpid() != self.pid:
            return
        with self.lock, reporting_errors():
            import pickle

            snapshot = self.torch.cuda.memory._snapshot()
            self.trim(snapshot)
            with open(spool_file("torch-part"), "wb") as file:
                pickle.dump(snapshot, file)
            os.replace(spool_file("torch-part"), spool_file(f"{self.number}.torch"))


def watch(torch: Any) -> None:
    def start() -> None:
        with reporting_errors():
            History(torch).start()

    with reporting_errors():
        torch.cuda._lazy_call(start)


class TorchFinder:
    """Lets the other finders find PyTorch, and calls `watch` once it has been imported."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        found = (f.find_spec(name, path, target) for f in others if hasattr(f, "find_spec"))
        spec = next(filter(None, found), None)
        loader: Any = spec and spec.loader
        if hasattr(loader, "exec_module"):
            execute = loader.exec_module

            def execute_then_watch(module: Any) -> None:
                del loader.exec_module  # a loader may serve other modules too
                execute(module)
                watch(module)

            with reporting_errors():
                loader.exec_module = execute_then_watch
        return spec


def run_hidden_sitecustomize() -> None:
    """Python imports only the first module of this name, and the environment may have its own."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, TorchFinder())
run_hidden_sitecustomize()
