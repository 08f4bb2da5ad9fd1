"""The cluster scheduler: batch logs against the baseline build, and its growth under overload."""

import gzip
import random
from pathlib import Path

from baseline import compare_with_baseline
from harness import case, check, costs, real_trace, replay

UNCALIBRATED = ("--calibration", "off")
ORDERS = ("fcfs", "priority", "sjf", "fairshare", "profit", "random")
NODE_COUNT, NODE_CORES, NODE_MEMORY_GB = 16, 32, 128


def write_repeated_log(source: Path, path: Path, job_count: int) -> Path:
    """Repeats the SWF log `source` end to end until it has `job_count` jobs."""
    lines = gzip.decompress(source.read_bytes()).decode().splitlines()
    jobs = [line.split(maxsplit=2) for line in lines if not line.startswith(";")]
    period = int(jobs[-1][1]) + 1
    with path.open("w") as output:
        output.writelines(f"{line}\n" for line in lines if line.startswith(";"))
        for index in range(job_count):
            repetition, position = divmod(index, len(jobs))
            _, submit_time, fields = jobs[position]
            output.write(f"{index + 1} {int(submit_time) + repetition * period} {fields}\n")
    return path


def write_overload(path: Path, job_count: int) -> Path:
    """Jobs of distinct sizes that request 130% of the cores and of the memory."""
    rng = random.Random(1)
    mean_duration, mean_cores = 1830, 8.05
    mean_gap = mean_duration * mean_cores / (1.3 * NODE_COUNT * NODE_CORES)
    arrival = 0.0
    with path.open("w") as output:
        output.write("arrival,duration,time_limit,cores,memory_gb,priority,user\n")
        for _ in range(job_count):
            arrival += rng.expovariate(1 / mean_gap)
            duration = rng.uniform(60, 3600)
            output.write(
                f"{arrival:.3f},{duration:.3f},{duration * rng.uniform(1, 3):.3f},"
                f"{rng.uniform(0.1, 16):.3f},{rng.uniform(0.4, 64):.3f},"
                f"{rng.randrange(10)},user{rng.randrange(20)}\n"
            )
    return path


def measure_log(name: str, log: Path) -> None:
    # The baseline's EASY knows exact run times, so only that pair must give the same waits.
    baseline = ("replay", log, "--backfill", "easy")
    compare_with_baseline(
        f"EASY on exact run times, {name}",
        (*baseline, *UNCALIBRATED, "--runtime-estimate", "exact"),
        time_key="replay_seconds",
        baseline_arguments=baseline,
        answer_keys=("tasks", "hits", "makespan"),
    )
    compare_with_baseline(
        f"EASY on time limits, {name}",
        (*baseline, *UNCALIBRATED),
        target=2,
        time_key="replay_seconds",
        baseline_arguments=baseline,
        answer_keys=("tasks", "hits"),
    )
    compare_with_baseline(
        f"The whole command with EASY, {name}",
        (*baseline, *UNCALIBRATED),
        target=2,
        baseline_arguments=baseline,
        answer_keys=("tasks", "hits"),
    )
    easy_seconds = replay(log, *UNCALIBRATED)["replay_seconds"]
    for flag, value in (
        ("--backfill", "conservative"),
        ("--backfill", "slurm"),
        ("--queue-order", "fairshare"),
    ):
        result = replay(log, *UNCALIBRATED, flag, value)
        check(result["hit_rate"] == 1, f"{value} left jobs of {name} unscheduled")
        costs(f"`{value}`, {name}", result["replay_seconds"], "EASY", easy_seconds, "s", 5)


@case
def batch_logs() -> None:
    kth = real_trace("easy-published/kth.swf.gz")
    measure_log("KTH repeated to a million jobs", write_repeated_log(kth, Path("kth.swf"), 10**6))
    measure_log("SDSC-BLUE", real_trace("pwa/SDSC-BLUE-2000-4.2-cln.swf.gz"))


def measure_overload(rules: tuple[str, ...], orders: tuple[str, ...]) -> None:
    """For each of `rules`, the order and deadline setting whose time grows the most."""
    Path("fleet.csv").write_text(
        f"count,cores,memory_gb\n{NODE_COUNT},{NODE_CORES},{NODE_MEMORY_GB}\n"
    )
    traces = [write_overload(Path(f"{count}.csv"), count) for count in (5000, 50000)]
    for rule in rules:
        measurements = []
        for order in orders:
            for deadlines in ("on", "off"):
                flags = ("--backfill", rule, "--queue-order", order, "--deadlines", deadlines)
                small, large = (replay(trace, "--fleet", "fleet.csv", *flags) for trace in traces)
                check(deadlines == "on" or large["hit_rate"] == 1, f"{flags} left jobs unscheduled")
                label = f"{order}, deadlines {deadlines}"
                measurements.append((large["replay_seconds"], small["replay_seconds"], label))
        large_seconds, small_seconds, label = max(measurements, key=lambda row: row[0] / row[1])
        work = f"`{rule}` at 130% load, 50,000 jobs ({label})"
        costs(work, large_seconds, "5,000 jobs", small_seconds, "s", 15)


@case
def overload() -> None:
    measure_overload(("off", "easy", "greedy"), ORDERS)


@case
def deep_reservations() -> None:
    """One queue order only, because a run of these rules takes tens of seconds."""
    measure_overload(("conservative", "slurm"), ("fcfs",))


def write_job_arrays(path: Path, job_count: int, node_count: int) -> Path:
    """Serial, whole-node and multi-node jobs, many in arrays, that use 85% of 64-core nodes."""
    rng = random.Random(2)
    jobs: list[tuple[float, int, int, int, str]] = []
    arrival = 0.0
    while len(jobs) < job_count:
        arrival += rng.expovariate(1)
        nodes = rng.choices((1, 2, 4, 8, 16, 32), (92, 3, 2, 1, 1, 1))[0]
        cores = 64 * nodes if nodes > 1 else rng.choice((1, 1, 1, 1, 2, 4, 8, 16, 32, 64))
        size = int(2 ** rng.uniform(1, 9)) if nodes == 1 and rng.random() < 0.07 else 1
        limit = 3600 * rng.choice((1, 2, 4, 12, 24, 48, 72))
        typical_duration = limit * rng.random() ** 2
        rest = f"{cores * rng.choice((1, 2, 4))},{nodes}"
        for _ in range(size):
            duration = max(5, min(limit, int(typical_duration * rng.uniform(0.7, 1.3))))
            jobs.append((arrival, duration, limit, cores, rest))
    scale = sum(job[1] * job[3] for job in jobs) / (0.85 * 64 * node_count * arrival)
    with path.open("w") as output:
        output.write("arrival,duration,time_limit,cores,memory_gb,nodes\n")
        for start, *fields in jobs:
            output.write(f"{int(start * scale)},{','.join(map(str, fields))}\n")
    return path


@case
def job_arrays() -> None:
    Path("fleet.csv").write_text("count,cores,memory_gb\n300,64,256\n")
    flags = (write_job_arrays(Path("jobs.csv"), 50000, 300), "--fleet", "fleet.csv")
    seconds = {}
    for rule in ("easy", "slurm", "conservative"):
        result = replay(*flags, "--deadlines", "off", "--backfill", rule)
        check(result["hit_rate"] == 1, f"{rule} left jobs unscheduled")
        seconds[rule] = result["replay_seconds"]
    for rule in ("slurm", "conservative"):
        costs(f"`{rule}`, 50,000 jobs on 300 nodes", seconds[rule], "EASY", seconds["easy"], "s", 5)
