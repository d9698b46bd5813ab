"""A small PyTorch job that knows nothing of warplog. Prints what it measured as a line of JSON."""

import json
import sys
import time

import torch
from torch.profiler import ProfilerActivity, profile

KERNELS = 100


def time_with_events(name, work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range(name):
        start.record()
        work()
        end.record()
    end.synchronize()
    return start.elapsed_time(end) * 1e6


def repeat(work, times):
    for _ in range(times):
        work()


def mixed():
    large = torch.ones(1 << 28, device="cuda")
    large.mul_(1.0001)
    eager = time_with_events("eager", lambda: repeat(lambda: large.mul_(1.0001), KERNELS))

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), torch.cuda.nvtx.range("scale"):
        repeat(lambda: large.mul_(1.0001), 10)
    replayed = time_with_events("graph", lambda: repeat(graph.replay, KERNELS // 10))

    model = torch.nn.Linear(32, 1).cuda()
    loader = torch.utils.data.DataLoader(
        torch.utils.data.TensorDataset(torch.randn(256, 32)),
        batch_size=16,
        num_workers=2,
        pin_memory=True,
        multiprocessing_context="fork",
    )
    batches = 0
    for (batch,) in loader:
        model(batch.cuda(non_blocking=True)).sum().backward()
        batches += 1
    torch.cuda.synchronize()
    return {"kernels": KERNELS, "eager": eager, "graph": replayed, "batches": batches}


def new_profiler():
    return profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA])


def profiled():
    small = torch.ones(1024, device="cuda")
    with new_profiler() as profiler:
        time_with_events("profiled", lambda: repeat(lambda: small.mul_(1.0001), KERNELS))
    on_device = [e for e in profiler.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    return {"kernels": KERNELS, "seen": len(on_device)}


def seconds_for(work, times):
    torch.cuda.synchronize()
    began = time.perf_counter()
    repeat(work, times)
    torch.cuda.synchronize()
    return time.perf_counter() - began


def overhead(mode):
    """The profiler's figures leave out its start, and its processing at the end."""
    matrix = torch.randn(4096, 4096, device="cuda")
    small = torch.ones(1024, device="cuda")
    jobs = {
        "GPU-bound": (lambda: matrix @ matrix, 150),
        "launch-bound": (lambda: small.mul_(1.0001), 20000),
    }
    seconds = {}
    for name, job in jobs.items():
        seconds[f"{name} {mode}"] = min(seconds_for(*job) for _ in range(4))
    for name, job in jobs.items() if mode == "baseline" else ():
        with new_profiler():
            seconds[f"{name} profiled"] = min(seconds_for(*job) for _ in range(2))
    return seconds


if __name__ == "__main__":
    mode = sys.argv[1]
    special = {"mixed": mixed, "profiled": profiled}
    print(json.dumps(special[mode]() if mode in special else overhead(mode)))
