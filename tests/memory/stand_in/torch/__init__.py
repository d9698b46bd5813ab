"""What `record --torch-memory` uses of PyTorch, over a small caching allocator with no memory."""

import collections
import os
import sys
import time
from types import SimpleNamespace

SEGMENT = 1 << 20
BASE = 1 << 40
DEVICE_BYTES = 4 * SEGMENT


class OutOfMemoryError(RuntimeError):
    pass


state = SimpleNamespace(ready=False, queued=[], observers=[], segments=0, blocks={}, history=None)
annotations = []


def note(action, frames=(), **fields):
    if state.history is not None:
        now = time.time_ns() // 1000
        entry = {"action": action, "stream": 0, "time_us": now, "frames": list(frames)}
        state.history.append({**entry, **fields})
        while time.time_ns() // 1000 == now:
            pass


def annotate(name, stage):
    annotations.append({"name": name, "stage": stage, "time_us": time.time_ns() // 1000})


def lazy_call(work):
    work() if state.ready else state.queued.append(work)


def record_history(enabled="all", context="all", stacks="all", max_entries=sys.maxsize):
    assert state.ready and (enabled, context) == ("all", "alloc") and stacks in ("python", "all")
    if os.environ.get("BACKEND") == "cudaMallocAsync":
        raise RuntimeError("cudaMallocAsync does not support recordHistory")
    state.history = collections.deque(maxlen=max_entries)


def describe_segment(start):
    used = {a: block for a, block in state.blocks.items() if start <= a < start + SEGMENT}
    edges = sorted({start, start + SEGMENT, *used, *(a + size for a, (size, _) in used.items())})
    blocks = [
        {
            "address": address,
            "size": end - address,
            "requested_size": end - address,
            "state": "active_allocated" if address in used else "inactive",
            "frames": used[address][1] if address in used else [],
        }
        for address, end in zip(edges, edges[1:])
    ]
    return {"device": 0, "address": start, "total_size": SEGMENT, "stream": 0, "blocks": blocks}


def snapshot():
    segments = [describe_segment(BASE + index * SEGMENT) for index in range(state.segments)]
    traces = [list(state.history)]
    return {"segments": segments, "device_traces": traces, "external_annotations": annotations[:]}


def find_room(size):
    for start in range(BASE, BASE + state.segments * SEGMENT, SEGMENT):
        address = start
        for used in sorted(a for a in state.blocks if start <= a < start + SEGMENT):
            address = address if used - address >= size else used + state.blocks[used][0]
        if address + size <= start + SEGMENT:
            return address
    return None


def empty(size):
    if not state.ready:
        state.ready = True
        for work in state.queued:
            work()
    caller = sys._getframe(1)
    code = caller.f_code
    frames = [{"filename": code.co_filename, "line": caller.f_lineno, "name": code.co_name}]
    if find_room(size) is None and state.segments * SEGMENT < DEVICE_BYTES:
        note("segment_alloc", addr=BASE + state.segments * SEGMENT, size=SEGMENT)
        state.segments += 1
    address = find_room(size)
    if address is None:
        note("oom", frames, device_free=0, size=size)
        for observer in state.observers:
            observer(0, size, DEVICE_BYTES, 0)
        raise OutOfMemoryError
    state.blocks[address] = (size, frames)
    note("alloc", frames, addr=address, size=size)
    return address


def free(address):
    size, _ = state.blocks.pop(address)
    note("free_requested", addr=address, size=size)
    note("free_completed", addr=address, size=size)


memory = SimpleNamespace(_record_memory_history=record_history, _snapshot=snapshot)
cuda = SimpleNamespace(_lazy_call=lazy_call, memory=memory)
_C = SimpleNamespace(_cuda_attach_out_of_memory_observer=state.observers.append)
