"""Races hone against Kernel Tuner. It needs `pip install kernel-tuner` and a CUDA back end for it.

compare.py tuning BUILD/bin/hone       both tune gemv.cu exhaustively, verified, with cold caches
compare.py script BUILD/bin/hone       the same as one script on both, beside `hone tune`
compare.py space FILE.json...          Kernel Tuner builds these spaces; see space_building for hone
compare.py cache EXPORTED.json         Kernel Tuner simulates on a cache that hone has exported
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from kernel_tuner.searchspace import Searchspace

ROWS, COLS = 16384, 1024
KERNEL = Path(__file__).resolve().with_name("gemv.cu")
SPACE = {
    "block_size_x": [64, 128, 256, 512, 1024],
    "LANES": [4, 8, 16, 32],
    "ROWS": [1, 2, 4],
    "VECTOR": [1, 2, 4],
    "loop_unroll_factor": [1, 2, 4],
    "STREAMING": [0, 1],
}
ROWS_OF_A_BLOCK = "block_size_x // LANES * ROWS"
TOLERANCE = 1e-3
PEER = (sys.executable, str(Path(__file__).resolve()), "peer")


def write_problem(folder: Path) -> None:
    """The data for both tuners, and the T1 file for hone."""
    random = np.random.default_rng(0)
    a = random.uniform(-1, 1, (ROWS, COLS)).astype(np.float32)
    x = random.uniform(-1, 1, COLS).astype(np.float32)
    y = (a.astype(np.float64) @ x).astype(np.float32)
    for name, values in {"a": a, "x": x, "y": y}.items():
        values.tofile(folder / name)

    def vector(name: str, size: int, access: str) -> dict[str, Any]:
        fill = {"FillType": "BinaryRaw", "DataSource": name} if access == "ReadOnly" else {}
        kind = {"Type": "float", "MemoryType": "Vector", "AccessType": access}
        return {"Name": name, "Size": size, **kind, **fill}

    reference = {"TargetName": "y", "FillType": "BinaryRaw", "DataSource": "y"}
    kernel = {
        "Language": "CUDA",
        "KernelName": "gemv",
        "KernelFile": str(KERNEL),
        "ProblemSize": [ROWS],
        "GridDivX": [ROWS_OF_A_BLOCK],
        "LocalSize": {"X": "block_size_x"},
        "Arguments": [
            vector("y", ROWS, "WriteOnly"),
            vector("a", ROWS * COLS, "ReadOnly"),
            vector("x", COLS, "ReadOnly"),
            *({"Type": "int32", "MemoryType": "Scalar", "FillValue": n} for n in (ROWS, COLS)),
        ],
        "ReferenceArguments": [{**reference, "ValidationThreshold": TOLERANCE}],
    }
    parameters = [
        {"Name": name, "Type": "int", "Values": str(values), "Default": values[0]}
        for name, values in SPACE.items()
    ]
    problem = {"ConfigurationSpace": {"TuningParameters": parameters}}
    (folder / "gemv.json").write_text(json.dumps({**problem, "KernelSpecification": kernel}))


def peer(backend: str, limit: str, package: str = "kernel_tuner") -> None:
    """Runs in a process of its own. The time leaves out Python's start and its imports."""
    a, x, y = (np.fromfile(name, np.float32) for name in "axy")
    sample = {"strategy": "random_sample", "strategy_options": {"max_fevals": int(limit)}}
    tuner = importlib.import_module(package)
    start = time.perf_counter()
    results, _ = tuner.tune_kernel(
        "gemv",
        KERNEL.read_text(),
        ROWS,
        [np.zeros_like(y), a, x, np.int32(ROWS), np.int32(COLS)],
        SPACE,
        grid_div_x=[ROWS_OF_A_BLOCK],
        answer=[y, None, None, None, None],
        atol=TOLERANCE,
        lang=backend,
        quiet=True,
        **(sample if int(limit) else {"strategy": "brute_force"}),
    )
    seconds = time.perf_counter() - start
    best = min((r for r in results if isinstance(r.get("time"), float)), key=lambda r: r["time"])
    config = {name: int(best[name]) for name in SPACE}
    print(json.dumps({"evaluated": len(results), "wall": seconds, "best": {"config": config}}))


def run_cold(folder: Path, *words: str) -> dict[str, Any]:
    """The JSON object that a command prints last, and its wall time unless it gives its own."""
    with tempfile.TemporaryDirectory() as caches:
        names = ("HONE_CACHE_DIR", "HONE_CONFIGS", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR")
        cold = os.environ | {name: f"{caches}/{name}" for name in names}
        start = time.perf_counter()
        output = subprocess.check_output(words, cwd=folder, env=cold, text=True)
        return {"wall": time.perf_counter() - start, **json.loads(output.splitlines()[-1])}


def rate(title: str, result: dict[str, Any]) -> float:
    speed: float = result["evaluated"] / result["wall"]
    print(f"{title}: {result['evaluated']} configs in {result['wall']:.2f} s, {speed:.1f} a second")
    return speed


def fastest_peer(folder: Path) -> tuple[dict[str, Any], float]:
    """Kernel Tuner's result and rate, with the back end that is fastest on a sample."""
    samples = {}
    for backend in ("nvcuda", "cupy", "cuda"):
        try:
            samples[backend] = rate(backend, run_cold(folder, *PEER, backend, "30"))
        except subprocess.CalledProcessError:
            print(f"{backend}: not available")
    fastest = max(samples, key=lambda backend: samples[backend])
    theirs = run_cold(folder, *PEER, fastest, "0")
    return theirs, rate(f"Kernel Tuner {kernel_tuner.__version__} with {fastest}", theirs)


def script(hone: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_problem(folder)
        tune = (
            str(Path(hone).resolve()),
            "tune",
            "gemv.json",
            "--strategy",
            "exhaustive",
            "--json",
        )
        own, command = [], []
        for _ in range(3):
            command.append(rate("hone tune", run_cold(folder, *tune)))
            own.append(rate("tune_kernel", run_cold(folder, *PEER, "cuda", "0", "hone")))
        speed = statistics.median(own)
        print(f"tune_kernel: {speed / statistics.median(command):.2f} times hone tune", flush=True)
        print(f"tune_kernel: {speed / fastest_peer(folder)[1]:.1f} times Kernel Tuner")


def tuning(hone: str) -> None:
    hone = str(Path(hone).resolve())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_problem(folder)
        tune = (hone, "tune", "gemv.json", "--strategy", "exhaustive", "--json")
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:4]))
        ours, held = run_cold(folder, *tune), run_cold(folder, "taskset", "-c", cores, *tune)
        speeds = {"hone": rate("hone", ours), "hone on 4 cores": rate("hone on 4 cores", held)}
        print(f"hone's seconds: {ours['seconds']}, failures: {ours['failed']}", flush=True)

        theirs, base = fastest_peer(folder)
        for title, speed in speeds.items():
            print(f"{title}: {speed / base:.1f} times Kernel Tuner")

        for cache in ("cold", "warm"):
            for title, result in {"hone": ours, "Kernel Tuner": theirs}.items():
                config = ",".join(f"{k}={v}" for k, v in result["best"]["config"].items())
                again = ("--config", config, "--cache", cache, "--repeats", "501", "--json")
                timed = run_cold(folder, hone, "run", "gemv.json", *again)
                print(f"{title}'s winner, {cache}: {timed['time_us']} µs, {config}")


def space(*paths: str) -> None:
    for path in paths:
        described = json.loads(Path(path).read_text())["ConfigurationSpace"]
        # As Kernel Tuner reads them, so give it only files that you trust.
        values = {item["Name"]: eval(item["Values"]) for item in described["TuningParameters"]}
        conditions = [item["Expression"] for item in described["Conditions"]]
        times = []
        for _ in range(5):
            start = time.perf_counter()
            size = Searchspace(values, conditions, 1024).size
            times.append(time.perf_counter() - start)
        print(f"{path}: {size} valid, built in {1000 * statistics.median(times):.1f} ms")


def cache(path: str) -> None:
    head = json.loads(Path(path).read_text())
    known = set(head["cache"])

    def was_tried(config: dict[str, Any]) -> bool:
        return ",".join(str(config[name]) for name in head["tune_params"]) in known

    results, _ = kernel_tuner.tune_kernel(
        head["kernel_name"],
        f"__global__ void {head['kernel_name']}() {{}}",
        1,
        [],
        head["tune_params"],
        restrictions=was_tried,
        cache=path,
        simulation_mode=True,
        quiet=True,
    )
    times = [result["time"] for result in results if isinstance(result.get("time"), float)]
    print(f"{len(results)} of {len(known)} configs, {len(times)} timed, the best {min(times)} ms")


if __name__ == "__main__":
    modes: dict[str, Any] = {mode.__name__: mode for mode in (tuning, script, space, cache, peer)}
    if len(sys.argv) < 3 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    modes[sys.argv[1]](*sys.argv[2:])
