import json
import subprocess
from pathlib import Path

import pytest
from conftest import ADD

import hone

SPACE = {"block_size_x": [32, 64, 128]}

# As Kernel Tuner leaves one when it is cut off, with both of its ways to mark a failure.
OPEN_CACHE = """{
"device_name": "Some GPU",
"kernel_name": "k",
"problem_size": [1000, 1],
"tune_params_keys": ["x", "y"],
"tune_params": {"x": [1, 2], "y": ["a", "b"]},
"objective": "time",
"cache": {
"1,a": {"x": 1, "y": "a", "time": 3.0, "compile_time": 1000, "energy": 1.5},
"1,b": {"x": 1, "y": "b", "time": "CompilationFailedConfig", "compile_time": 1000},
"2,a": {"x": 2, "y": "a", "__error__": "RuntimeFailedConfig", "compile_time": 1000},
"2,b": {"x": 2, "y": "b", "time": 2.0, "compile_time": 1000, "energy": 2.5},"""


def simulate(text, space=None, **options):
    Path("k.json").write_bytes(text.encode())
    space = space or {"x": [1, 2], "y": ["a", "b"]}
    outcome = hone.tune_kernel("k", "", 1000, [], space, cache="k", simulation_mode=True, **options)
    assert Path("k.json").read_bytes() == text.encode()
    return outcome


@pytest.mark.parametrize(
    "text",
    [
        OPEN_CACHE,
        OPEN_CACHE[:-1] + "}\n}",
        OPEN_CACHE + '\n"3,a": {"x": 3, "ti',
        "\ufeff" + OPEN_CACHE.replace("\n", "\r\n\r\n\t") + "\r\n",
    ],
)
def test_a_simulation_reads_open_and_closed_caches(text):
    results, env = simulate(text)
    assert sorted(row.get("error_kind", "ok") for row in results) == [
        "compile",
        "launch",
        "ok",
        "ok",
    ]
    assert (env["best_config"]["time"], env["device_name"]) == (2.0, "Some GPU")


def test_a_simulation_has_objectives_and_a_clock():
    assert simulate(OPEN_CACHE, objective="energy")[1]["best_config"]["time"] == 3.0
    results, env = simulate(OPEN_CACHE, strategy_options={"time_limit": 1.5})
    assert (len(results), env["simulated_time"]) == (2, 2000)


@pytest.mark.parametrize(
    "text, space, cause",
    [
        (OPEN_CACHE, {"x": [1, 3], "y": ["a"]}, "no result for"),
        (OPEN_CACHE, {"y": ["a"], "x": [1]}, "tune_params_keys"),
        (OPEN_CACHE.replace('"k"', '"other"'), None, "kernel_name"),
        (OPEN_CACHE.replace("[1000, 1]", "5"), None, "problem_size"),
        ("[]", None, "not a cache"),
        ("[" * 100_000, None, "recursion"),
        ("x,y\n1,a\n", None, "line 1"),
    ],
    ids=range(7),
)
def test_a_cache_that_does_not_suit_is_named(text, space, cause):
    with pytest.raises(hone.UsageError, match=f"cache: k.json.*{cause}"):
        simulate(text, space)


def test_a_cache_resumes_on_other_data_but_not_on_other_code(add):
    first, _ = add.tune({"block_size_x": [32, 64]}, cache="add")
    other = {"arguments": [add.arguments[0], add.a, add.a, add.arguments[3]]}
    other["answer"] = [2 * add.a, None, None, None]
    results, env = add.tune(SPACE, cache="add", **other)
    assert (env["reused"], env["evaluated"]) == (2, 1)
    times = {row["block_size_x"]: row["time"] for row in results}
    assert all(times[row["block_size_x"]] == pytest.approx(row["time"]) for row in first)

    document = json.loads(Path("add.json").read_text())
    assert sorted(document["cache"]) == ["128", "32", "64"] and document["tune_params"] == SPACE
    subprocess.check_call([hone._home.PROGRAM, "replay", "add.json"])
    replayed, _ = add.tune(SPACE, cache="add", simulation_mode=True)
    assert sorted(row["time"] for row in replayed) == pytest.approx(
        sorted(row["time"] for row in results)
    )
    assert add.tune(SPACE, cache="add", kernel_source=ADD + "\n// more")[1]["reused"] == 0


def test_a_wrong_config_that_a_cache_calls_fastest_does_not_win(add):
    space = {"block_size_x": [32], "FAULT": [0, 1]}
    add.tune(space, cache="add", answer=None)
    document = json.loads(Path("add.json").read_text())
    document["cache"]["32,1"]["time"] = 1e-6
    Path("add.json").write_text(json.dumps(document))
    _, env = add.tune(space, cache="add")
    assert (env["reused"], env["best_config"]["FAULT"]) == (2, 0)
    assert json.loads(Path("add.json").read_text())["cache"]["32,1"]["error_kind"] == "wrong"


def test_another_file_in_the_caches_place_is_left_alone(add):
    Path("add.json").write_text('{"notes": 1}')
    with pytest.raises(hone.UsageError, match="not a cache"):
        add.tune(cache="add.json")
    assert Path("add.json").read_text() == '{"notes": 1}'
