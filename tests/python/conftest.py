import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

os.environ.setdefault("HONE_DEVICE", "opencl")

import hone  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]

ADD = """
__kernel void add(__global float* c, __global const float* a, __global const float* b, int n) {
  const int i = get_global_id(0);
#if FAULT == 1
  if (i < n) c[i] = a[i] - b[i];
#elif FAULT == 2
  c[i + 0x7000000000L] = 1;
#elif FAULT == 3
  for (volatile int spin = 1; spin;) {}
#elif FAULT == 4
  this does not compile
#else
  if (i < n) c[i] = a[i] + b[i];
#endif
}"""


class Add:
    """c = a + b, which the parameter FAULT can spoil."""

    n = 1000
    a, b = np.random.default_rng(0).random((2, n), np.float32)
    arguments = [np.zeros_like(a), a, b, np.int32(n)]
    answer = [a + b, None, None, None]

    def tune(self, space=None, **options):
        usual = {"kernel_source": ADD, "problem_size": self.n, "arguments": self.arguments}
        usual |= {"answer": self.answer, "quiet": True}
        return hone.tune_kernel(
            "add", tune_params=space or {"block_size_x": [32, 64]}, **usual | options
        )


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::hone.HoneWarning")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test has its own tuned configs and journals."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HONE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def add():
    return Add()


@pytest.fixture(scope="session")
def library_path(tmp_path_factory):
    """The example's library, built against the package's own headers."""
    build = tmp_path_factory.mktemp("library")
    folder = subprocess.check_output([sys.executable, "-m", "hone", "--cmake-dir"], text=True)
    source = ROOT / "examples/python"
    subprocess.check_call(["cmake", "-S", source, "-B", build, f"-Dhone_DIR={folder.strip()}"])
    subprocess.check_call(["cmake", "--build", build])
    return build / "libkernels.so"


@pytest.fixture(scope="session")
def mine(library_path):
    return hone.load(library_path)


def workers_of(parent):
    """The live hone-worker processes that this process has started."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            pid, name, state, own_parent = stat.read_text().split()[:4]
        except OSError:
            continue
        if name == "(hone-worker)" and own_parent == str(parent):
            found.append(int(pid))
    return found
