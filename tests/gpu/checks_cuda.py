"""Plain CUDA programs: counts, times, memory, windows, and ways to end."""

from harness import KILLED

MIB = 1 << 20
IN_RANGE = (
    "FROM kernels k JOIN api_calls a USING (process, correlation) JOIN ranges r "
    "ON r.thread = a.thread AND a.start_ns BETWEEN r.start_ns AND r.start_ns + r.duration_ns"
)


def check_sample(gpu):
    for mode in "node", "whole":
        gpu.record([gpu.build / "bin/warplog-sample-cuda"], "--graphs", mode)
        launches = [(row["name"], row["launches"]) for row in gpu.report("graph")]
        gpu.expect(f"{mode}: each launch counts once", launches, [("scramble state", 100)])
        nodes = gpu.value("SELECT count(*) FROM kernels WHERE graph IS NOT NULL")
        gpu.expect(f"{mode}: nodes", nodes, 800 if mode == "node" else 0)
        untraced = gpu.value("SELECT count(*) FROM api_calls WHERE correlation IS NULL")
        gpu.expect(f"{mode}: calls recorded twice", untraced, 0)
        gpu.expect_no_problems()


def check_times_against_events(gpu):
    events = gpu.record(gpu.workload("timed"))
    count, total, early, late = gpu.rows(
        "SELECT count(*), sum(k.duration_ns), max(a.start_ns - k.start_ns), "
        f"max(k.start_ns + k.duration_ns - r.start_ns - r.duration_ns) {IN_RANGE} "
        "WHERE r.name = 'eager'"
    )[0]
    gpu.expect("kernels launched in the range", count, 50)
    gpu.expect_between("their time over the events'", total / events["eager_ns"], 0.98, 1.001)
    gpu.expect_between("most that one began before its launch, ns", early, -1e9, 20e3)
    gpu.expect_between("most that one ended after its sync, ns", late, -1e6, 20e3)
    shapes = gpu.rows("SELECT DISTINCT name, grid_x, block_x, shared_bytes FROM kernels")
    gpu.expect("shapes", shapes, [("spin(unsigned long)", 2, 64, 128)])
    copies = gpu.rows("SELECT name, bytes FROM copies ORDER BY start_ns")
    gpu.expect("copies", copies, [("[CUDA memset]", MIB), ("[CUDA memcpy Device-to-Host]", MIB)])
    labels = gpu.rows(
        "SELECT ranges, count(*) FROM kernels JOIN graph_nodes USING (process, node) GROUP BY 1"
    )
    gpu.expect("ranges at capture", labels, [("first half", 50), ("second half", 50)])
    waits = gpu.rows(
        "SELECT name, count(*), count(event_correlation) FROM waits "
        "JOIN (SELECT process, correlation FROM api_calls WHERE name GLOB '*Synchronize') "
        "USING (process, correlation) GROUP BY 1"
    )
    gpu.expect("waits", waits, [("host for event", 2, 2), ("host for stream", 1, 0)])
    queries = gpu.value(
        "SELECT count(*) FROM waits WHERE correlation NOT IN (SELECT correlation FROM api_calls)"
    )
    gpu.expect("queries taken for waits", queries, 0)
    gpu.expect_between("streams", gpu.value("SELECT count(*) FROM streams"), 1, 1000)
    gpu.expect_no_problems()
    for mode in "node", "whole":
        events = gpu.record(gpu.workload("timed"), "--graphs", mode)
        (graph,) = gpu.report("graph")
        gpu.expect(f"{mode}: graph launches", graph["launches"], 50)
        share = graph["device_elapsed_ns"] / events["graph_ns"]
        gpu.expect_between(f"{mode}: their time over the events'", share, 0.97, 1.001)


def check_memory(gpu):
    gpu.record(gpu.workload("use_every_kind_of_memory"))
    sizes = {"device heap": 3, "pinned memory": 5, "managed memory": 7, "memory pool 1": 9}
    for name, size in {**sizes, "mapped memory": 12}.items():
        found = gpu.rows(
            "SELECT name, thread = process FROM arena_events "
            f"WHERE action = 'alloc' AND bytes = {size * MIB}"
        )
        gpu.expect(f"the {size} MiB block, and that its thread is known", found, [(name, 1)])
    arenas = {row["name"]: row for row in gpu.report("arena")}
    gpu.expect("failed allocations", arenas["device heap"]["failed_allocations"], 1)
    gpu.expect("the pool after its trim", arenas["memory pool 1"]["capacity"], 0)
    reserved = gpu.value("SELECT max(bytes) FROM arena_events WHERE action = 'capacity'")
    gpu.expect_between("the pool at its largest, MiB", reserved / MIB, 9, 1024)
    gpu.expect_no_problems()


def check_raw_memory_records(gpu):
    records = gpu.measure(gpu.workload("probe_memory_records"))["records"]
    allocated = [r["bytes"] for r in records if r["record"] == "memory" and r["operation"] == 1]
    gpu.tell("MEMORY2 reports mapped memory", 12 * MIB in allocated)
    gpu.tell("records for one cudaMalloc, with one context", allocated.count(3 * MIB))
    for record in records:
        if record["record"] == "pool" or record.get("bytes") == 9 * MIB:
            gpu.tell("of the pool", record)


def check_window(gpu):
    gpu.record(gpu.workload("window"), "--capture-range", "cudaProfilerApi")
    kernels = gpu.rows("SELECT name, count(duration_ns) FROM kernels GROUP BY 1")
    gpu.expect("kernels launched inside", kernels, [("nothing()", 3), ("spin(unsigned long)", 1)])
    gpu.expect_no_problems()


def check_exit_without_sync(gpu):
    gpu.record(gpu.workload("exit_without_sync"))
    duration = gpu.value("SELECT max(duration_ns) FROM kernels")
    gpu.expect_between("the last kernel, ns", duration, 199e6, 202e6)
    gpu.expect_no_problems()


def check_kill(gpu):
    finished = gpu.record(gpu.workload("killed"), status=KILLED)["finished"]
    lost = finished - gpu.value("SELECT count(duration_ns) FROM kernels")
    gpu.tell("a kill lost", f"{lost} of {finished} finished kernels, {lost / 10:.0f} ms of work")
    gpu.expect_between("kernels lost, of at most two buffers' worth", lost, 0, 8200)
    gpu.record(gpu.workload("hung"), "--hang-timeout", "1s", status=KILLED)
    kernels = gpu.rows("SELECT count(*), count(duration_ns) FROM kernels")
    gpu.expect("kernels, and those with times, behind a hung one", kernels, [(11, 10)])
    gpu.record(gpu.workload("hung"), status=KILLED)
    rescued = gpu.value(
        "SELECT count(*) FROM kernels k JOIN api_calls a USING (process, correlation) "
        "WHERE k.start_ns - a.start_ns BETWEEN 0 AND 1e8"
    )
    gpu.expect("kernels rescued from a withheld buffer, soon after their launches", rescued, 10)


def check_a_million_graph_records(gpu):
    found = gpu.measure(gpu.workload("probe_small_buffer_pool"))
    gpu.tell("with DEVICE_BUFFER_POOL_LIMIT at 8", found)


def check_cost_per_launch(gpu):
    launches = gpu.workload("launches")
    modes = {
        "unrecorded": gpu.measure(launches),
        "outside the window": gpu.record(launches, "--capture-range", "never"),
        "--graphs whole": gpu.record(launches, "--graphs", "whole"),
        "--graphs node": gpu.record(launches),
    }
    for mode, cost in modes.items():
        gpu.tell(mode, f"{cost['kernel_ns']} ns a kernel, {cost['graph_ns']} ns a graph of 20")
    gpu.expect("kernels with times", gpu.value("SELECT count(duration_ns) FROM kernels"), 203000)
    gpu.expect_no_problems()
