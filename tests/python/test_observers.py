import os

import numpy as np
import pytest

import hone
from hone.observers.ncu import NCUObserver
from hone.observers.nvml import NVMLObserver
from hone.observers.register import RegisterObserver


@pytest.fixture
def sensors(monkeypatch):
    """The workers find a stand-in for NVML."""
    if "HONE_BUILD_DIR" not in os.environ:
        pytest.skip("HONE_BUILD_DIR is not set")
    folders = [os.environ["HONE_BUILD_DIR"] + "/tests/stand_in/nvml", os.getenv("LD_LIBRARY_PATH")]
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(filter(None, folders)))


def test_an_nvml_observer_sees_every_config_and_gives_a_front(add, sensors):
    results, env = add.tune(
        observers=[NVMLObserver(["nvml_energy", "temperature", "core_freq"])],
        metrics={"size/J": lambda row: row["block_size_x"] * 1e9 + 1e-9 / row["nvml_energy"]},
        objectives={"size/J": True, "time": False},
    )
    assert [(row["temperature"], row["core_freq"]) for row in results] == [(61, 1410)] * 2
    assert all(row["nvml_energy"] == row["energy_j"] > 0 for row in results)
    assert env["front"][0]["block_size_x"] == env["best_config"]["block_size_x"] == 64

    arguments = [np.zeros_like(add.a), *add.arguments[1:]]
    assert results.kernel.choice(*arguments).config["block_size_x"] == 64
    results.kernel(*arguments)
    np.testing.assert_array_equal(arguments[0], add.answer[0])
    with pytest.raises(hone.NotTuned):
        hone.saved("add")


def test_counters_and_registers_that_a_device_lacks_are_left_out(add):
    if add.tune()[1]["device_name"].startswith("NVIDIA"):
        pytest.skip("the device may have them")
    with pytest.warns(hone.HoneWarning, match="dram__bytes.sum is left out: .* no CUDA device"):
        results, _ = add.tune(observers=[NCUObserver(["dram__bytes.sum"]), RegisterObserver()])
    assert len(results) == 2 and "dram__bytes.sum" not in results[0]


def test_what_would_set_a_clock_is_refused(add):
    with pytest.raises(hone.UsageError, match="gr_voltage"):
        NVMLObserver(["gr_voltage"])
    with pytest.raises(hone.UsageError, match="nvml_gr_clock"):
        add.tune({"block_size_x": [32], "nvml_gr_clock": [1200]})


def test_a_kernel_takes_a_point_of_its_front_and_is_captured(mine, tmp_path):
    a, fields = np.random.default_rng(0).random((20, 300), np.float32), {"rows": 20, "cols": 300}
    kernel = hone.Kernel(hone._core.kernel(mine._families["row_sums"]))
    kernel.configure(configs=tmp_path / "own")
    _, env = kernel.tune(
        None,
        a,
        fields=fields,
        values={"lanes": [1, 32], "block": [128], "unroll": [1]},
        metrics={"threads": "lanes"},
        pareto=("threads", "relative_error"),
    )
    # One thread adds 300 numbers in a row, which rounds worse.
    serial, parallel = env["front"]
    assert (serial["lanes"], parallel["lanes"]) == (1, 32)
    assert kernel.choice(None, a, **fields).match == "default"
    kernel.configure(objective="threads")
    assert kernel.choice(None, a, **fields).config["lanes"] == 1
    kernel.configure(at_most={"relative_error": parallel["relative_error"]}, capture="taken")
    assert kernel.choice(None, a, **fields).config["lanes"] == 32

    kernel(None, a, **fields)
    (capture,) = (tmp_path / "taken").iterdir()
    assert capture.read_bytes().endswith(a.tobytes())
