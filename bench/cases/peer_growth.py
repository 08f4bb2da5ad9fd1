"""How the peer scheduler's time grows at ten times the input, where it once grew quadratically."""

import random
from pathlib import Path

from harness import case, check, costs, replay

MAX_GROWTH = 15
DAG = ("--workload", "dag", "--deadlines", "off")


def compare_sizes(
    label: str, small: tuple[object, ...], large: tuple[object, ...], limit: float | None
) -> None:
    small_row, large_row = replay(*small), replay(*large)
    check(large_row["tasks"] == 10 * small_row["tasks"], f"{label}: not ten times the tasks")
    check(min(small_row["hit_rate"], large_row["hit_rate"]) > 0.8, f"{label}: few tasks ran")
    costs(label, large_row["replay_seconds"], "a tenth", small_row["replay_seconds"], "s", limit)


@case
def trust_users() -> None:
    for name, fleet in (("", ()), (", with faults", ("--nodes", 100, "--faulty", 0.3))):
        small, large = (
            (*DAG, *fleet, "--policy", "tstm", "--dag-users", count, "--dag-jobs", count)
            for count in (400, 4000)
        )
        compare_sizes(f"TSTM, 4,000 users with a workflow each{name}", small, large, 20)


@case
def trust_tasks() -> None:
    flags = (*DAG, "--policy", "tstm", "--dag-users", 100, "--dag-jobs", 100, "--dag-tasks")
    compare_sizes("TSTM, 100 users, 100,000 tasks", (*flags, 100), (*flags, 1000), MAX_GROWTH)


@case
def replanning() -> None:
    flags = (*DAG, "--policy", "dls", "--nodes", 23, "--faulty", 0.3, "--dag-gap", 10, "--dag-jobs")
    compare_sizes(
        "DLS with faults, 1,000 workflows, overloaded", (*flags, 100), (*flags, 1000), MAX_GROWTH
    )
    compare_sizes("The same, 10,000 workflows", (*flags, 1000), (*flags, 10000), MAX_GROWTH)
    Path("shared.csv").write_text("count,cores,memory_gb\n8,4,8\n")
    shared = (*DAG, "--policy", "dls", "--fleet", "shared.csv", "--faulty", 0.3, "--dag-gap", 10)
    small, large = ((*shared, "--execution", "shared", "--dag-jobs", n) for n in (100, 1000))
    compare_sizes("DLS with faults, 1,000 workflows, shared nodes", small, large, MAX_GROWTH)


@case
def node_queue() -> None:
    Path("node.csv").write_text("cores,memory_gb\n16,64\n")
    for count in (20000, 200000):
        rng = random.Random(1)
        rows = (
            f"{10 * i},{rng.randint(1, 200)},{rng.randint(1, 16)},{rng.randint(1, 32)}\n"
            for i in range(count)
        )
        Path(f"{count}.csv").write_text("arrival,duration,cores,memory_gb\n" + "".join(rows))
    for rule in (
        "--policy cooperative --deadlines off --backfill easy",
        "--policy random --deadlines off --queue-order profit --execution exclusive",
        "--policy cooperative --small-grace 3650d --queue-order random --backfill easy",
    ):
        flags = ("--fleet", "node.csv", *rule.split())
        compare_sizes(
            f"One node's queue, 200,000 tasks, {rule}",
            ("20000.csv", *flags),
            ("200000.csv", *flags),
            MAX_GROWTH,
        )
