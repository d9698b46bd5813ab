"""Runs a GPU out of memory for real, by keeping a tensor from each optimizer step."""

import json

import torch

layer = torch.nn.Linear(64, 64).cuda()
optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
step_bytes = torch.cuda.mem_get_info()[0] // 24 >> 21 << 21
kept = []
try:
    while True:
        layer(torch.ones(8, 64, device="cuda")).sum().backward()
        kept.append(torch.empty(step_bytes, dtype=torch.uint8, device="cuda"))
        optimizer.step()
except torch.cuda.OutOfMemoryError:
    peak = torch.cuda.max_memory_allocated()
    print(json.dumps({"step_bytes": step_bytes, "kept": step_bytes * len(kept), "peak": peak}))
