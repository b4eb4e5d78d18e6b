import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hone

FOLDER = Path(hone.__file__).parent
COMMAND = Path(sys.executable).with_name("hone")


def run(*words):
    return json.loads(subprocess.check_output([COMMAND, *words, "--json"]))


def test_the_command_tunes_and_runs_gemv():
    problem = ("gemv", "--rows", "20", "--cols", "30")
    assert run("tune", *problem, "--budget", "1")["evaluated"] == 1
    assert run("run", *problem)["match"] == "exact"


def test_it_has_the_shipped_configs_and_its_own_libraries():
    assert list(FOLDER.glob("share/hone/tuned_configs/gemv/cuda-*.json"))
    for binary in (hone._core.__file__, FOLDER / "bin/hone", FOLDER / "bin/hone-worker"):
        for line in subprocess.check_output(["ldd", binary], text=True).splitlines():
            is_own = line.split()[0].startswith(("libfmt", "libnlopt", "libgmp", "libOpenCL"))
            assert not is_own or str(FOLDER) in line


def test_it_finds_the_nvrtc_that_pip_has_installed():
    nvidia = pytest.importorskip("nvidia")
    code = "import hone, os; print(os.environ['HONE_NVRTC_PATH'])"
    mine = os.environ | {"HONE_NVRTC_PATH": "mine"}
    found = subprocess.check_output([sys.executable, "-c", code], env=mine, text=True)
    first, second, *_ = found.split(":")
    assert first == "mine"
    assert second.startswith(os.path.realpath(nvidia.__path__[0]))


def test_importing_it_loads_no_framework():
    code = "import hone, sys; print({'torch', 'jax', 'cupy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
