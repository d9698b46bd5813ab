"""Jobs for the stand-in PyTorch: train.py JOB."""

import contextlib
import importlib.util
import multiprocessing
import os
import sys

assert "torch" not in sys.modules and importlib.util.find_spec("torch")

import torch  # noqa: E402

assert not torch.state.ready
QUARTER = 1 << 18


def idle():
    pass


def healthy():
    torch.empty(QUARTER)
    torch.free(torch.empty(512))


def fragment():
    blocks = [torch.empty(QUARTER) for _ in range(16)]
    for block in blocks[::2]:
        torch.free(block)
    torch.empty(2 * QUARTER)


def killed():
    with contextlib.suppress(torch.OutOfMemoryError):
        fragment()
    os.kill(os.getpid(), 9)


def killed_with_recorder():
    with contextlib.suppress(torch.OutOfMemoryError):
        fragment()
    os.kill(os.getppid(), 9)
    os.kill(os.getpid(), 9)


def carry_on():
    with contextlib.suppress(torch.OutOfMemoryError):
        fragment()
    for _ in range(100):
        torch.free(torch.empty(512))


def leak():
    while True:
        torch.annotate("Optimizer.step#SGD.step", "START")
        torch.empty(QUARTER // 2)
        torch.annotate("Optimizer.step#SGD.step", "END")
        torch.free(torch.empty(512 if len(torch.state.blocks) < 32 else QUARTER))


def workers():
    for method in "fork", "spawn":
        worker = multiprocessing.get_context(method).Process(target=healthy)
        worker.start()
        worker.join()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
