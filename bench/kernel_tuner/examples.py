"""Runs Kernel Tuner's example scripts on hone, with nothing but their imports changed.

examples.py FOLDER... [--small] [--budget N] [--only PATTERN]

Each FOLDER is one of those under Kernel Tuner's examples/. --small shrinks the problems for a
processor, and --budget limits the trials of each tuning.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SMALLER = {"4096": "256", "2048": "128"} | {str(n): "80000" for n in (8 * 10**7, 10**8, 8 * 10**8)}

LAUNCHER = """
import functools, runpy, sys, hone
script, budget = sys.argv[1], int(sys.argv[2])
if budget:
    hone.tune_kernel = functools.partial(hone.tune_kernel, strategy_options={"max_fevals": budget})
if script.startswith("test_"):
    sys.exit(__import__("pytest").main(["-q", "-rs", script]))
sys.argv = [script]
runpy.run_path(script, run_name="__main__")
"""


def with_hone(script: str) -> str:
    script = re.sub(r"(?m)^(\s*)import kernel_tuner$", r"\1import hone as kernel_tuner", script)
    return re.sub(r"(?m)^(\s*(?:from|import)) kernel_tuner\b", r"\1 hone", script)


def run_folder(folder: Path, only: str, small: bool, budget: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        copy = Path(shutil.copytree(folder, Path(name, "examples")))
        for path in filter(Path.is_file, copy.iterdir()):
            text = path.read_text()
            if small:
                text = re.sub(r"\b\d+\b", lambda number: SMALLER.get(number[0], number[0]), text)
            path.write_text(with_hone(text) if path.suffix == ".py" else text)
        for script in sorted(copy.glob(only + ".py")):
            start = time.perf_counter()
            run = subprocess.run(
                [sys.executable, "-c", LAUNCHER, script.name, str(budget)],
                cwd=copy,
                env=os.environ | {"HONE_CACHE_DIR": name},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            last = (run.stdout.strip().splitlines() or [""])[-1][:200]
            failures = sorted(set(re.findall(r" fails \((\w+)\): ", run.stdout)))
            verdict = f"runs, with the failures {failures}" if run.returncode == 0 else "FAILS"
            seconds = time.perf_counter() - start
            print(f"{folder.name}/{script.name}: {verdict} ({seconds:.0f} s): {last}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--budget", type=int, default=0)
    parser.add_argument("--only", default="*")
    given = parser.parse_args()
    for own in given.folders:
        run_folder(own, given.only, given.small, given.budget)
