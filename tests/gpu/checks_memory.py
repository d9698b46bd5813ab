"""A real out-of-memory error in PyTorch (torch_out_of_memory.py)."""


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
