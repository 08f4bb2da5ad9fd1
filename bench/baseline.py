"""Comparisons with the baseline: another build of plan, whose path is in $PLAN_BASELINE."""

import json
import math
import os
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

# Keys of the --json output that differ between two correct runs or builds.
VOLATILE_KEYS = {"read_seconds", "replay_seconds", "created", "version", "fleet_hash"}
# Release 0.1.0 gives a percentile as the midpoint of its bin, which also moves its interval.
PERCENTILE_KEY = re.compile(r"wait_p\d\d$")
PERCENTILE_INTERVAL_KEY = re.compile(r"wait_p\d\d_(low|high)$")
PERCENTILE_TOLERANCE = 0.012
MAX_REPETITIONS = 7
TIME_BUDGET_SECONDS = 1.5

Arguments = Sequence[object]


@dataclass
class Measurement:
    """The parsed --json output and the time of one command."""

    output: Any
    seconds: float


def get_baseline_path() -> Path:
    if not os.environ.get("PLAN_BASELINE"):
        raise harness.Skip("$PLAN_BASELINE does not name a build to compare with")
    return Path(os.environ["PLAN_BASELINE"])


def measure_command(program: Path, arguments: Arguments, time_key: str | None) -> Measurement:
    Path("plan.db").unlink(missing_ok=True)
    result = harness.run(program, *arguments, "--json", "--quiet")
    output = json.loads(result.out)
    return Measurement(output, output[time_key] if time_key else result.seconds)


def check_equal_numbers(actual: Any, expected: Any, ignored: Collection[str], path: str) -> int:
    """Raises unless each number in `expected` is also in `actual`. Returns their count."""
    if isinstance(expected, dict):
        return sum(
            check_equal_numbers(actual[key], value, ignored, f"{path}.{key}")
            for key, value in expected.items()
            if key not in ignored
        )
    if isinstance(expected, list):
        harness.check(len(actual) == len(expected), f"{path} has another length in the baseline")
        return sum(
            check_equal_numbers(actual[index], value, ignored, f"{path}[{index}]")
            for index, value in enumerate(expected)
        )
    if not isinstance(expected, int | float) or PERCENTILE_INTERVAL_KEY.search(path):
        return 0
    tolerance = PERCENTILE_TOLERANCE if PERCENTILE_KEY.search(path) else 1e-12
    harness.check(
        isinstance(actual, int | float) and math.isclose(actual, expected, rel_tol=tolerance),
        f"{path} is {actual}, but {expected} in the baseline",
    )
    return 1


def compare_with_baseline(
    label: str,
    arguments: Arguments,
    *,
    target: float | None = None,
    time_key: str | None = None,
    baseline_arguments: Arguments | None = None,
    answer_keys: Collection[str] | None = None,
    ignored_keys: Collection[str] = (),
) -> None:
    """Runs `plan ARGUMENTS --json` with both builds, checks the answers, and prints the speed-up.

    The builds alternate, and the minimum time of each counts. `target` is the required speed-up.
    `time_key`, such as "read_seconds", selects a time from the output instead of the wall time.
    `baseline_arguments` replaces `arguments` for the baseline. Every number in the baseline's
    output must be equal, except under `ignored_keys`; with `answer_keys`, only those must be.
    """
    baseline_path = get_baseline_path()
    current: list[Measurement] = []
    baseline: list[Measurement] = []
    deadline = time.monotonic() + TIME_BUDGET_SECONDS
    while not current or (len(current) < MAX_REPETITIONS and time.monotonic() < deadline):
        baseline.append(measure_command(baseline_path, baseline_arguments or arguments, time_key))
        current.append(measure_command(harness.PLAN, arguments, time_key))
    expected = baseline[0].output
    if answer_keys is not None:
        expected = {key: expected[key] for key in answer_keys}
    ignored = {*VOLATILE_KEYS, *ignored_keys}
    number_count = check_equal_numbers(current[0].output, expected, ignored, label)
    harness.check(number_count > 0, f"{label}: the output has no number to compare")
    seconds = min(measurement.seconds for measurement in current)
    baseline_seconds = min(measurement.seconds for measurement in baseline)
    speedup = baseline_seconds / seconds
    harness.show(
        label,
        f"{seconds:.3g} s",
        f"baseline, {baseline_seconds:.3g} s",
        f"{speedup:.2f}× as fast",
        f"{target}×" if target else "",
        speedup >= (target or 0),
    )
