"""NVML, and the counters on a copy-bound, a compute-bound and a divergent kernel."""

from harness import Skipped

LANES = "simd_utilization"
DRAM = "memory_bandwidth_utilization"
L2 = "cache_efficiency"
ENERGY = "energy_efficiency"


def measure_phases(gpu):
    phases = {}
    for phase in "copy", "compute", "divergent":
        (phases[phase],) = gpu.report("hardware", "--within", phase)
        gpu.tell(phase, {figure: phases[phase][figure] for figure in (LANES, DRAM, L2, ENERGY)})
    for figure, reason in gpu.rows("SELECT figure, reason FROM hardware_gaps"):
        gpu.tell(f"no {figure}", reason)
    return phases


def expect_bandwidth(gpu, phases):
    gpu.expect_between("DRAM use of the copy", phases["copy"][DRAM], 0.5, 1)
    gpu.expect_between("DRAM use of the arithmetic", phases["compute"][DRAM], 0, 0.2)


def check_nvml(gpu):
    gpu.tell("the energy counter", gpu.measure(gpu.workload("probe_energy_steps")))
    gpu.record(gpu.workload("counters"))
    phases = measure_phases(gpu)
    watts = gpu.value(
        "SELECT sum(joules) / sum(duration_ns) * 1e9 FROM hardware_samples WHERE joules NOT NULL"
    )
    power = gpu.value("SELECT avg(value) FROM counters WHERE name GLOB 'GPU power*'")
    gpu.expect_between("watts by the energy counter", watts, 0.75 * power, 1.25 * power)
    in_use = gpu.value("SELECT max(value) FROM counters WHERE name GLOB 'GPU memory*'")
    gpu.expect_between("GiB in use", in_use / (1 << 30), 1, 1024)
    has_gpm = gpu.value("SELECT count(*) FROM hardware_samples WHERE name = 'GPM'") > 0
    gpu.tell("GPM works", has_gpm)
    if has_gpm:
        expect_bandwidth(gpu, phases)
    gpu.expect_no_problems()


def check_counters(gpu):
    gpu.record(gpu.workload("counters"), "--counters")
    for (reason,) in gpu.rows("SELECT detail FROM problems WHERE kind = 'counters not sampled'"):
        if "privileges" in reason or "12.6" in reason or "another tool" in reason:
            raise Skipped(reason)
    phases = measure_phases(gpu)
    expect_bandwidth(gpu, phases)
    gpu.expect_between("lanes of the arithmetic", phases["compute"][LANES], 0.9, 1)
    gpu.expect_between("lanes with 4 of 32 at work", phases["divergent"][LANES], 0.1, 0.16)
    explained = {figure for (figure,) in gpu.rows("SELECT figure FROM hardware_gaps")}
    if L2 not in explained:
        gpu.expect_between("L2 hits of the copy", phases["copy"][L2], 0, 0.8)
    if ENERGY not in explained:
        gpu.expect_between("instructions a joule", phases["compute"][ENERGY], 1e8, 1e13)
    gpu.expect_no_problems()
