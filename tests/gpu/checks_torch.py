"""Unmodified PyTorch jobs (torch_*.py), and what recording them costs."""

from checks_cuda import IN_RANGE


def check_out_of_memory(gpu):
    job = gpu.record(gpu.torch_job("torch_out_of_memory.py"), "--torch-memory")
    failures = gpu.report("oom", "--arena", "pytorch")
    gpu.expect("failed requests", [row["bytes"] for row in failures], [job["step_bytes"]])
    # The optimizer's steps are the runs, where this PyTorch annotates its history.
    has_runs = gpu.value("SELECT count(*) FROM ranges WHERE name LIKE 'Optimizer.step%'") > 0
    gpu.expect("verdict", failures[0]["verdict"], "leaking" if has_runs else "full")
    gpu.tell("explanation", failures[0]["explanation"])

    owners = gpu.report("peak")
    gpu.expect("the largest owner is the job", "torch_out_of_memory.py" in owners[0]["name"], True)
    gpu.expect("what it holds", owners[0]["bytes"], job["kept"])
    total = sum(row["bytes"] for row in owners if row["device"] is not None)
    gpu.expect_between("all rows over PyTorch's own peak", total / job["peak"], 0.99, 1.1)
    inside = gpu.report("memory", "--points", "1")
    gpu.expect(
        "its arena", [r["inside"] for r in inside if r["name"] == "pytorch"], ["device heap"]
    )
    gpu.expect_no_problems()


def check_torch_job(gpu):
    job = gpu.record(gpu.torch_job("torch_job.py", "mixed"))
    for name in "eager", "graph":
        count, total = gpu.rows(
            f"SELECT count(*), sum(k.duration_ns) {IN_RANGE} WHERE r.name = '{name}'"
        )[0]
        gpu.expect(f"{name}: kernels", count, job["kernels"])
        gpu.expect_between(f"{name}: their time over the events'", total / job[name], 0.9, 1.001)
    labelled = gpu.value(
        "SELECT count(*) FROM kernels JOIN graph_nodes USING (process, node) WHERE ranges = 'scale'"
    )
    gpu.expect("nodes with the range of their capture", labelled, job["kernels"])
    gpu.expect("batches from the forking DataLoader", job["batches"], 16)
    gpu.expect_no_problems()


def check_torch_profiler_under_injection(gpu):
    job = gpu.record(gpu.torch_job("torch_job.py", "profiled"))
    ours = gpu.value(f"SELECT count(*) {IN_RANGE} WHERE r.name = 'profiled'")
    flagged = gpu.value("SELECT count(*) FROM problems WHERE kind = 'rival profiler'") > 0
    gpu.tell(f"of {job['kernels']} kernels", f"torch.profiler saw {job['seen']}, warplog {ours}")
    gpu.expect("the trace is whole, or says why not", ours == job["kernels"] or flagged, True)


def check_overhead(gpu):
    # In turns, and the best of each, since a GPU's clocks drift with its temperature.
    runs = []
    for _ in range(2):
        runs.append(gpu.measure(gpu.torch_job("torch_job.py", "baseline")))
        runs.append(gpu.record(gpu.torch_job("torch_job.py", "recorded")))
    gpu.expect_no_problems()
    added = {}
    for job in "GPU-bound", "launch-bound":
        plain, recorded, profiled = (
            min(run[f"{job} {mode}"] for run in runs if f"{job} {mode}" in run)
            for mode in ("baseline", "recorded", "profiled")
        )
        added[job] = (recorded / plain - 1, profiled / plain - 1)
        gpu.tell(
            job,
            f"unrecorded {plain:.3f} s, warplog {added[job][0]:+.2%}, "
            f"torch.profiler {added[job][1]:+.2%}",
        )
    gpu.expect_between("share added to the GPU-bound job", added["GPU-bound"][0], -1, 0.01)
    ours, theirs = added["launch-bound"]
    gpu.expect_between("share added to the launch-bound job", ours, -1, theirs / 2)
