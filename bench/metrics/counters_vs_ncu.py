"""The observer `counters` against ncu, on three kernels.

counters_vs_ncu.py [HONE]
"""

import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "metrics.md"
PROBLEMS = [
    ["gemm", "--m", "4096", "--n", "4096", "--k", "4096", "--type", "bf16"],
    ["gemv", "--rows", "16384", "--cols", "8192", "--type", "f32"],
    ["softmax", "--rows", "16384", "--cols", "4096", "--type", "f32"],
]
LAUNCHES = 15
SECTOR_BYTES = 32
LEAST_PERCENT, LEAST_COUNT = 5, 100_000
"""Below these a relative difference says little, and is shown but not judged."""


def cupti_names() -> dict[str, list[str]]:
    """As the manual's table has them."""
    rows = re.findall(r"^\| `(\w+)` \|.*\| (`\w+__.*) \|$", MANUAL.read_text("utf-8"), re.MULTILINE)
    return {metric: re.findall(r"`(\w+__[\w.]+)`", names) for metric, names in rows}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def by_ncu(run: list[str], kernel: str, names: dict[str, list[str]]) -> dict[str, list[float]]:
    """Of each launch of the kernel. The clocks are left alone."""
    wanted = ",".join(name for own in names.values() for name in own)
    options = ["--clock-control=none", "--cache-control=all", "--csv", "--print-units=base"]
    only = ["--kernel-name", f"regex:^{kernel}", "--launch-count", str(LAUNCHES)]
    lines = output_of("ncu", *options, *only, "--metrics", wanted, *run).splitlines()
    launches: dict[str, dict[str, float]] = {}
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        value = float(row["Metric Value"].replace(",", ""))
        launches.setdefault(row["ID"], {})[row["Metric Name"]] = value
    return {
        metric: [
            (SECTOR_BYTES if metric == "local_bytes" else 1) * sum(values[name] for name in own)
            for values in launches.values()
        ]
        for metric, own in names.items()
    }


def compare(hone: str, problem: list[str], folder: str) -> bool:
    tune = [hone, "tune", *problem, "--configs", folder, "--budget", "1", "--observe", "counters"]
    best = json.loads(output_of(*tune, "--json"))["best"]
    config = ",".join(f"{name}={json.dumps(value)}" for name, value in best["config"].items())
    run = [hone, "run", *problem, "--config", config.replace('"', ""), "--repeats", str(LAUNCHES)]
    print(" ".join(problem), run[-3], sep="\n")
    differences: list[float] = []
    for metric, each in by_ncu([*run, "--no-verify"], problem[0], cupti_names()).items():
        ours, theirs = best["metrics"][metric], statistics.mean(each)
        is_judged = theirs >= (LEAST_PERCENT if metric.endswith("_pct") else LEAST_COUNT)
        if is_judged:
            differences.append(abs(ours / theirs - 1))
        if ours or theirs:
            off = f"{100 * (ours / theirs - 1):+.1f}%" if is_judged else ""
            spread = f"({min(each):.5g} to {max(each):.5g})"
            print(f"  {metric:24} {ours:12.5g} {theirs:12.5g} {off:6} {spread}")
    print(f"  {len(differences)} are judged, and differ by up to {100 * max(differences):.1f}%")
    return max(differences) <= 0.05


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as configs:
        program = sys.argv[1] if len(sys.argv) > 1 else "build/bin/hone"
        verdicts = [compare(program, problem, configs) for problem in PROBLEMS]
    sys.exit(0 if all(verdicts) else 1)
