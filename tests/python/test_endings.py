"""Each way that a call can be cut short leaves no worker."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ADD, workers_of

import hone


class Mine(Exception):
    pass


def fails_after(calls, result):
    left = iter(range(calls))

    def function(*_):
        if next(left, None) is None:
            raise Mine
        return result

    return function


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"kernel_source": fails_after(3, ADD)},
        lambda: {"problem_size": fails_after(2, 1024)},
        lambda: {"restrictions": fails_after(1, True)},
        lambda: {"metrics": {"m": fails_after(1, 1.0)}},
        lambda: {"verify": fails_after(1, True)},
        lambda: {"verify": fails_after(3, True)},
    ],
)
def test_an_exception_in_a_callback_reaches_the_caller(add, options):
    with pytest.raises(Mine):
        add.tune({"block_size_x": [32, 64, 128]}, cache="kept", **options())
    assert workers_of(os.getpid()) == []
    assert Path("kept.json").read_text().endswith("}\n}")


def test_arrays_may_be_dropped_during_a_launch():
    held = {"a": np.ones((2000, 2000), np.float32), "x": np.ones(2000, np.float32)}
    launching = threading.Event()

    def drop():
        launching.wait()
        held.clear()
        gc.collect()

    dropper = threading.Thread(target=drop)
    dropper.start()
    y = hone.gemv(held["a"].T, (held["x"], launching.set())[0])
    dropper.join()
    assert not held and (y == 2000).all()


ENDLESS = """
import signal, threading
from conftest import Add

signal.signal(signal.SIGINT, signal.default_int_handler)

def tune():
    Add().tune({"block_size_x": [32], "FAULT": [0, 3]}, timeout=600)

"""


def start(code):
    """A process whose tuning has a kernel that never ends, and its workers."""
    folders = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    process = subprocess.Popen(
        [sys.executable, "-c", ENDLESS + code],
        env=os.environ | {"PYTHONPATH": folders},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    while len(workers := workers_of(process.pid)) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process, workers


def are_gone(workers):
    return not any(Path("/proc", str(pid)).exists() for pid in workers)


def test_ctrl_c_stops_a_tuning():
    process, workers = start("tune()")
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert are_gone(workers)


def test_the_gil_is_free_and_exit_ends_a_daemons_tuning():
    process, workers = start("threading.Thread(target=tune, daemon=True).start(); print(input())")
    assert process.communicate("free\n", timeout=60) == ("free\n", "")
    assert process.returncode == 0 and are_gone(workers)


def test_workers_do_not_outlive_a_killed_process():
    process, workers = start("tune()")
    process.kill()
    process.communicate(timeout=60)

    def runs(pid):
        stat = Path("/proc", str(pid), "stat")
        return subprocess.run(["grep", "-qs", ") [^Z]", stat]).returncode == 0

    for _ in range(600):
        if not any(map(runs, workers)):
            return
        time.sleep(0.1)
    pytest.fail("a worker is still running")
