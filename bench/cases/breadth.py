"""Every policy, execution and command against the main path, on a small and a large input."""

import json
import subprocess
from pathlib import Path

from harness import PLAN, best, case, check, costs, plan, query, replay, run, within

# Seeds and sizes on which nothing was tuned.
SIZES = {"small": ("--seed", 77, "--nodes", 900, "--load", 0.15),
         "large": ("--seed", 78, "--nodes", 24000, "--load", 4, "--length", "1h")}


def per_step(row):
    """Nanoseconds for each task, event, and message or request that is really sent."""
    sent = 0 if row["policy"] in ("cooperative", "pack") else max(row["messages"] or 0,
                                                                  row["requests"])
    return row["replay_seconds"] / (row["tasks"] + row["events"] + sent) * 1e9


@case
def huge_fleet():
    usual = replay("--workload", "accp")
    ran = plan("replay", "--workload", "accp", "--nodes", 700000, "--load", 100, "--json")
    huge = json.loads(ran.out)
    check(abs(huge["hit_rate"] - usual["hit_rate"]) < 0.01, "the hit rate changed with the scale")
    costs("A task, at 700,000 nodes and 100 times the load", per_step(huge), "7,000 nodes",
          per_step(usual), "ns", 3)
    within("Its memory per task", ran.megabytes * 2**20 / huge["tasks"], "bytes", 100)


@case
def policies():
    listed = subprocess.run([PLAN, "help", "policies"], capture_output=True, text=True, check=True)
    names = [line.split()[0] for line in listed.stdout.splitlines()]
    for size, flags in SIZES.items():
        base = replay("--workload", "accp", *flags)
        for name in names:
            for execution in ("exclusive", "shared"):
                row = json.loads(plan("replay", "--workload", "accp", *flags, "--policy", name,
                                      "--execution", execution, "--json").out)
                misses = sum(row[key] for key in row if key.startswith("miss_"))
                check(row["hits"] + misses == base["tasks"], f"{name}: a task lacks its outcome")
                if (name, execution) != ("cooperative", "exclusive"):
                    costs(f"A step of {name}, {execution}, {size}", per_step(row), "a base task",
                          per_step(base), "ns", 3)


@case
def elastic():
    """One node, whose VMs are the fleet."""
    base = replay("--workload", "accp", "--seed", 80)
    for vms in (300, 30000):
        Path("cloud.csv").write_text(f"cores,memory_gb,vms,site\n4,8,{vms},0\n")
        for execution in ("exclusive", "shared"):
            row = replay("--workload", "accp", "--seed", 80, "--fleet", "cloud.csv",
                         "--execution", execution, "--small-grace", "2m")
            check(row["hits"] + row["miss_no_taker"] == base["tasks"], "a task lacks its outcome")
            costs(f"A task on {vms:,} VMs, {execution}", per_step(row), "a base task",
                  per_step(base), "ns", 3)


@case
def commands():
    for size, length in (("small", "2h"), ("large", "100h")):
        made = best(lambda: plan("generate", "accp", "--seed", 79, "--length", length, "-o", "t.csv"))
        base = best(lambda: plan("replay", "t.csv"))
        tasks = query("SELECT tasks FROM runs")[0]["tasks"]

        def show(work, ran):
            costs(f"{work}, {size}, per task", ran.seconds / tasks * 1e9, "the replay command",
                  base.seconds / tasks * 1e9, "ns", 3)

        show("query", best(lambda: run(PLAN, "query", "SELECT * FROM timeline")))
        show("report", best(lambda: run(PLAN, "report", "-o", "report.md", "--quiet")))
        show("generate", made)
        show("generate --like", best(lambda: plan("generate", "--like", "t.csv", "-o", "like.csv")))
        show("convert", best(lambda: plan("convert", "t.csv", "-o", "u.csv")))
        run("cmp", "t.csv", "u.csv")
        show("analyze", best(lambda: plan("analyze", "t.csv")))
        show("replay --tasks-out", best(lambda: plan("replay", "t.csv", "--tasks-out", "o.csv")))
