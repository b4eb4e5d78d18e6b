import itertools
import json
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from conftest import ADD, ROOT

import hone
from hone.accuracy import AccuracyObserver, Tunable, TunablePrecision
from hone.file_utils import store_metadata_file, store_output_file
from hone.kernelbuilder import PythonKernel


def kinds(results, name="FAULT"):
    return {row[name]: row.get("error_kind", "ok") for row in results}


def test_each_kind_of_fault_costs_one_config(add):
    results, env = add.tune({"block_size_x": [32], "FAULT": [0, 1, 2, 3, 4]})
    assert kinds(results) == {0: "ok", 1: "wrong", 2: "crash", 3: "timeout", 4: "compile"}
    assert env["best_config"]["FAULT"] == min(results, key=lambda row: row["time"])["FAULT"] == 0
    assert (env["failed"], env["reference"], env["compared"]) == (4, "host", ["arguments[0]"])
    assert not add.arguments[0].any()


def test_results_go_into_json_pandas_pickle_and_t4(add):
    space = {"block_size_x": np.array([64, 32]), "FAULT": [0, 1]}
    results, env = add.tune(space, iterations=9)
    rows, summary = json.loads(json.dumps((results, env), allow_nan=False))
    assert rows == results == pickle.loads(pickle.dumps(results))
    assert summary["best_config"]["FAULT"] == 0
    table = pd.DataFrame(results)
    assert sorted(table.dropna(subset="time")["block_size_x"]) == [32, 64]
    for row in results:
        assert row["FAULT"] or (len(row["times"]), np.median(row["times"])) == (9, row["time"])

    store_output_file("out", results, space)
    store_metadata_file("machine")
    verdicts = [row["invalidity"] for row in json.loads(Path("out.json").read_text())["results"]]
    assert sorted(verdicts) == ["correct", "correct", "correctness", "correctness"]
    assert env["device_name"] in Path("machine.json").read_text()
    subprocess.check_call([hone._home.PROGRAM, "report", "out.json"])


def test_the_report_is_of_this_tuning_and_keeps_text_as_text(add):
    add.tune({"block_size_x": [32], "note": ["first"]}, atol=1)
    results, _ = add.tune({"block_size_x": [32], "note": ['"</iframe>"']}, without_macro=["note"])
    report = results.report()
    assert "iframe" in report.html and '"first"' not in report.html
    assert report._repr_html_().count("</iframe>") == 1


def test_a_run_resumes_from_the_journal(add):
    add.tune({"block_size_x": [32, 64]}, iterations=5)
    results, env = add.tune(
        {"block_size_x": [32, 64, 128]}, iterations=5, metrics={"us": "time_us"}
    )
    for row in results:
        assert (len(row["times"]), row["us"]) == (5, pytest.approx(1000 * row["time"]))
    assert (len(results), env["reused"], env["evaluated"]) == (3, 2, 1)


def test_with_no_answer_it_warns_and_with_default_the_first_config_is_right(add):
    space = {"block_size_x": [32, 64], "FAULT": [0, 1]}
    restriction = "FAULT == 0 or block_size_x == 32"
    with pytest.warns(hone.HoneWarning, match="no answer") as caught:
        results, env = add.tune(space, answer=None, restrictions=restriction)
    assert (kinds(results), env["reference"]) == ({0: "ok", 1: "ok"}, "none")
    assert Path(caught[0].filename).name == "conftest.py"
    results, _ = add.tune(space, answer="default", restrictions=restriction)
    assert kinds(results) == {0: "ok", 1: "wrong"}


@pytest.mark.parametrize(
    "restrictions",
    [
        ["block_size_x % divisor == 0", "divisor != 0"],
        lambda p: p["divisor"] and p["block_size_x"] % p["divisor"] == 0,
        [lambda divisor, block_size_x: divisor and block_size_x % divisor == 0],
        [lambda **p: p["divisor"] and p["block_size_x"] % p["divisor"] == 0],
    ],
)
def test_restrictions_and_the_limit_of_a_block(add, restrictions):
    space = {"block_size_x": [32, 96, 3 << 20], "divisor": [0, 3]}
    results, _ = add.tune(space, restrictions=restrictions)
    assert [(row["block_size_x"], row["divisor"]) for row in results] == [(96, 3)]


def test_verify_sees_each_configs_outputs(add):
    seen = []

    def verify(answer, outputs, atol):
        seen.append((atol, outputs[1:]))
        return abs(outputs[0].sum() - answer[0]) < atol

    answer = [add.answer[0].sum(), None, None, None]
    results, _ = add.tune(
        {"FAULT": [1, 0], "block_size_x": [32]}, answer=answer, verify=verify, atol=0.5
    )
    assert kinds(results) == {0: "ok", 1: "wrong"}
    assert seen[0] == (0.5, [None] * 3)


def test_a_verdict_is_not_reused_once_what_verify_reads_has_changed(add):
    def tune(passes):
        return add.tune(verify=lambda answer, outputs: passes)

    with pytest.raises(hone.Error, match="verify refuses"):
        tune(False)
    assert tune(True)[1]["reused"] == 0
    assert tune(True)[1]["reused"] == 2


def test_metrics_compose_and_any_is_the_objective(add):
    metrics = {"loss": "96 - block_size_x", "score": lambda row: row["loss"] * 2 + 0 * row["time"]}
    space = {"block_size_x": [64, 32, 128]}
    results, env = add.tune(space, metrics=metrics, objective="loss")
    assert {row["block_size_x"]: row["score"] for row in results} == {32: 128, 64: 64, 128: -64}
    assert (env["best_config"]["block_size_x"], env["best_config"]["loss"]) == (128, -32)
    _, env = add.tune(space, metrics=metrics, objectives={"score": True})
    assert (env["reused"], env["best_config"]["block_size_x"]) == (3, 32)


SCALE = """
__kernel void scale(__global T* y, __global const T* x, T factor) {
  y[get_global_id(0)] = factor * x[get_global_id(0)];
}"""


def test_precision_is_tuned_against_its_error():
    x = np.random.default_rng(0).random(64)
    arguments = [TunablePrecision("T", own) for own in (np.zeros(64), x, np.float64(3))]
    results, env = hone.tune_kernel(
        "scale",
        SCALE,
        64,
        arguments,
        {"block_size_x": [32], "T": ["float", "double"]},
        answer=[3 * x, None, None],
        observers=[AccuracyObserver("max abs error", "off")],
        objective="off",
        objective_higher_is_better=False,
        quiet=True,
    )
    in_float = np.abs(np.float32(3) * x.astype(np.float32) - 3 * x).max()
    assert {row["T"]: row["off"] for row in results} == {"float": in_float, "double": 0}
    y = np.zeros(64)
    results.kernel(y, x, 3)
    assert env["best_config"]["T"] == "double" and (y == 3 * x).all()


def test_a_tunable_output_is_held_to_the_tolerance():
    x = np.full(64, 1 + 1e-3)
    arguments = [TunablePrecision("T", own) for own in (np.zeros(64), x)]
    arguments.append(Tunable("T", {"float": np.float32(2), "double": np.float64(3)}))
    space = {"block_size_x": [32], "T": ["float", "double"]}
    results, _ = hone.tune_kernel("scale", SCALE, 64, arguments, space, answer=[3 * x, None, None])
    assert kinds(results, "T") == {"float": "wrong", "double": "ok"}


GEOMETRY = """
typedef struct { int a; float b; } Pair;
__kernel void shape(__global int* out, Pair pair, __local int* room) {
  room[0] = pair.a;
  for (int i = 0; i < 3; ++i) out[i] = get_num_groups(i), out[3 + i] = get_local_size(i);
  out[6] = EXTRA, out[7] = room[0] + (int)pair.b;
}"""


class LocalMemory:
    size = 16


@pytest.mark.parametrize(
    "size, params, options, expected",
    [
        ((100, 7), {"block_size_x": 8, "block_size_y": 2}, {}, [13, 4, 1, 8, 2, 1, 5]),
        (100, {"BLOCK_SIZE_X": "8"}, {}, [13, 1, 1, 8, 1, 1, 5]),
        (9, {"block_size_x": 2}, {"grid_div_x": lambda p: 1.5}, [6, 1, 1, 2, 1, 1, 5]),
        (3, {}, {}, [3, 1, 1, 256, 1, 1, 5]),
        ("blocks * 2", {"blocks": 3, "block_size_x": 4}, {"grid_div_x": []}, [6, 1, 1, 4, 1, 1, 5]),
        (
            lambda p: (p["w"] * 10, 1, 9),
            {"w": 4, "EXTRA": True},
            {"block_size_names": ["w"], "grid_div_x": ["w", "w / 2"], "grid_div_z": lambda p: 2},
            [5, 1, 5, 4, 1, 1, 1],
        ),
        (1, {"block_size_x": 2}, {"defines": {"EXTRA": "block_size_x * 4"}}, [1, 1, 1, 2, 1, 1, 8]),
        (1, {"block_size_x": 2}, {"compiler_options": ["-O3", "-DEXTRA=9"]}, [1, 1, 1, 2, 1, 1, 9]),
    ],
)
def test_run_kernel_has_kernel_tuners_geometry_and_macros(size, params, options, expected):
    pair = np.array([(40, 2.0)], [("a", "i4"), ("b", "f4")])[0]
    source = "#ifndef EXTRA\n#define EXTRA 5\n#endif\n" + GEOMETRY
    given = [np.zeros(8, np.int32), pair, LocalMemory()]
    out, *rest = hone.run_kernel("shape", source, size, given, params, **options)
    assert out.tolist() == [*expected, 42]
    assert rest == given[1:] and not given[0].any()


def test_a_parameter_can_be_kept_from_becoming_a_macro(add):
    source = ADD.replace("const int i", "const int TILE = 0, i")
    space = {"block_size_x": [32], "TILE": [1]}
    with pytest.raises(hone.Error, match="compile"):
        add.tune(space, kernel_source=source)
    assert kinds(add.tune(space, kernel_source=source, without_macro=["TILE"])[0], "TILE") == {
        1: "ok"
    }


def test_source_comes_from_a_file_with_its_includes_or_from_a_function(add):
    Path("my code/more").mkdir(parents=True)
    Path("my code/more/body.h").write_text(ADD)
    Path("my code/near.h").write_text('#include "body.h"\n')
    Path("my code/add.cl").write_bytes(b'\xef\xbb\xbf#include "near.h"\r\n')
    options = {"compiler_options": ["-I", "my code/more"], "lang": "OpenCL"}
    assert add.tune(kernel_source="my code/add.cl", **options)[1]["failed"] == 0

    results, _ = add.tune(
        {"block_size_x": [32], "sign": ["+", "-"]},
        kernel_source=lambda p: ADD.replace("a[i] + b[i]", f"a[i] {p['sign']} b[i]"),
    )
    assert kinds(results, "sign") == {"+": "ok", "-": "wrong"}


def test_a_column_major_array_keeps_its_order():
    source = "__kernel void count(__global int* out) { out[get_global_id(0)] = get_global_id(0); }"
    given = [np.zeros((2, 3), np.int32, order="F")]
    expected = np.array([[0, 2, 4], [1, 3, 5]], np.int32)
    assert (hone.run_kernel("count", source, 6, given, {"block_size_x": 6})[0] == expected).all()
    results, _ = hone.tune_kernel(
        "count", source, 6, given, {"block_size_x": [6]}, answer=[expected]
    )
    assert (results.kernel(given[0]) == expected).all()
    for other, fault in (((2, 3), "column-major"), ((3, 2), r"the shape \(3, 2\)")):
        with pytest.raises(hone.UsageError, match=fault):
            results.kernel(np.zeros(other, np.int32))


def test_an_answer_that_shows_nothing_or_is_transposed_is_noticed(add):
    with pytest.warns(hone.HoneWarning, match="hold it already"):
        add.tune(answer=[None, add.a, None, None])
    arguments = [np.zeros((20, 50), "f"), *add.arguments[1:]]
    with pytest.raises(hone.UsageError, match=r"shape \(50, 20\)"):
        add.tune(arguments=arguments, answer=[add.answer[0].reshape(50, 20), None, None, None])


def test_atol_counts_for_integers_too():
    source = "__kernel void level(__global uchar* out) { out[get_global_id(0)] = LEVEL; }"
    space, given = {"block_size_x": [4], "LEVEL": [9, 10, 12]}, [np.zeros(4, np.uint8)]
    for atol, passing in ((1e-6, {10}), (1, {9, 10})):
        results, _ = hone.tune_kernel(
            "level", source, 4, given, space, answer=[given[0] + 10], atol=atol
        )
        assert {row["LEVEL"] for row in results if "__error__" not in row} == passing


def test_a_winner_that_verify_refuses_in_a_later_run_is_not_saved(add):
    calls = itertools.count()
    with pytest.raises(hone.Error, match="verify refuses"):
        add.tune({"block_size_x": [32]}, verify=lambda answer, outputs: next(calls) < 4)
    assert not list(Path().glob("tuned_configs/*/*.json"))


def test_run_kernel_raises_for_a_fault_and_python_kernel_returns_outputs(add):
    for fault, error in ((2, hone.DeviceError), (4, hone.CompileError)):
        with pytest.raises(error):
            hone.run_kernel("add", ADD, add.n, add.arguments, {"block_size_x": 8, "FAULT": fault})
    kernel = PythonKernel(
        "add", ADD, add.n, add.arguments, {"block_size_x": 8}, outputs=[True] + [False] * 3
    )
    assert np.array_equal(kernel(add.arguments[0], add.a, add.a, np.int32(add.n)), [2 * add.a])


@pytest.mark.parametrize(
    "strategy, options, count",
    [
        ("brute_force", {}, 40),
        ("random_sample", {}, 4),
        ("random_sample", {"fraction": 0.2}, 8),
        ("genetic_algorithm", {"popsize": 3, "maxiter": 2, "mutation_chance": 5}, 6),
        (hone.strategies.minimize, {"method": "Nelder-Mead", "max_fevals": 5}, 5),
        ("bayes_opt", {"max_fevals": 7}, 7),
    ],
)
def test_strategies_have_kernel_tuners_names_and_options(add, strategy, options, count):
    space = {"block_size_x": [32], "unused": range(40)}
    options = options | {"x0": [32, 17]}
    results, _ = add.tune(
        space, strategy=strategy, strategy_options=options, without_macro=["unused"]
    )
    assert len(results) == count and 17 in [row["unused"] for row in results]


@pytest.mark.parametrize(
    "options, named",
    [
        ({"texmem_args": {"t": 1}}, "texmem_args"),
        ({"compiler": "nvcc"}, "compiler"),
        ({"platform": 1}, "platform"),
        ({"device": 99}, "device"),
        ({"lang": "C"}, "lang"),
        ({"observers": [object()]}, "observers"),
        ({"objectives": {"time": False, "a": False, "b": True}}, "objectives"),
        ({"objective": "odd"}, "objective_higher_is_better"),
        ({"objective": "GB/s"}, "GB/s"),
        ({"strategy": "best"}, "strategy"),
        ({"strategy": "pso", "strategy_options": {"c1": 2}}, "c1"),
        ({"strategy_options": {"max_fevals": 0}}, "max_fevals"),
        ({"simulation_mode": True}, "simulation_mode"),
        ({"cmem_args": {"d": np.zeros(1)}}, "cmem_args"),
        ({"smem_args": {"size": 4}}, "smem_args"),
        ({"restrictions": ["block_size_x >"]}, "restrictions"),
        ({"restrictions": ["blocksize > 1"]}, "blocksize"),
        ({"metrics": {"time": "1"}}, "metrics"),
        ({"metrics": {"block_size_x": "1"}}, "block_size_x"),
        ({"grid_div_x": ["0"]}, "grid_div_x"),
        ({"problem_size": (1, 1, 1, 1)}, "problem_size"),
        ({"kernel_source": "missing.cl"}, "kernel_source"),
        ({"kernel_source": ["a.cl", "b.cl"]}, "kernel_source"),
        ({"arguments": [np.zeros(9, "f")] * 3 + [9]}, r"arguments\[3\]"),
        ({"arguments": [np.zeros(9, "f")] * 3 + [np.int32(9)]}, r"answer\[0\]"),
        ({"answer": [None] * 4}, "answer"),
        ({"answer": [None] * 3 + [np.int32(1)], "verify": lambda *_: False}, "answer"),
        ({"without_macro": ["TILLE"]}, "without_macro"),
        ({"verify": lambda *_: (False, "bad")}, "verify: it must return a bool"),
        ({"verify": lambda *_: None}, "verify: it must return a bool"),
        ({"restrictions": lambda blocksize: blocksize < 2}, "'blocksize' is no parameter"),
        ({"problem_size": 0}, "problem_size"),
        ({"atol": math.nan}, "atol"),
    ],
)
def test_what_cannot_be_honoured_is_named(add, options, named):
    with pytest.raises(hone.UsageError, match=named):
        add.tune(**options)


def test_the_saved_winner_launches_with_checked_arguments(add):
    _, env = add.tune()
    schema = json.loads((ROOT / "docs/schema/tuned-configs.schema.json").read_text())
    jsonschema.validate(json.loads(Path(env["saved"]).read_text()), schema)
    kernel, c = hone.saved("add"), np.zeros_like(add.a)
    assert kernel(c, add.a, add.a, add.n) is c and (c == 2 * add.a).all()
    with pytest.raises(hone.UsageError, match=r"'arguments\[3\]' is above 1000"):
        kernel(c, add.a, add.b, add.n + 1)
    with pytest.raises(hone.UsageError, match=r"'arguments\[1\]' has 999 elements"):
        kernel(c, add.a[1:], add.b, add.n)

    half = [np.zeros(500, "f"), add.a[:500], add.b[:500], np.int32(500)]
    add.tune(problem_size=500, arguments=half, answer=[add.answer[0][:500], None, None, None])
    with pytest.raises(hone.UsageError, match=r"one of these problems[\s\S]*f32\[500\], 500\)"):
        hone.saved("add")
    hone.saved("add", {"problem_size": 500})(*half)
    assert (half[0] == add.answer[0][:500]).all()
    with pytest.raises(hone.NotTuned, match="problem_size=500"):
        hone.saved("add", {"problem_size": 7})


def test_a_damaged_file_of_winners_is_named(add):
    Path(add.tune()[1]["saved"]).write_text("{")
    with pytest.raises(hone.UsageError, match=r"tuned_configs/add/.*json"):
        hone.saved("add")


def test_a_changed_include_is_noticed_when_the_winner_is_loaded(add):
    Path("body.h").write_text(ADD)
    add.tune(kernel_source='#include "body.h"\n', lang="opencl")
    Path("body.h").write_text(ADD + "\n// more")
    with pytest.warns(hone.HoneWarning, match="has changed since it was tuned"):
        hone.saved("add")
    with pytest.raises(hone.NotTuned):
        hone.saved("add", strict=True)


def test_results_keep_their_own_winner(add):
    first, _ = add.tune()
    add.tune(kernel_source=ADD.replace("a[i] + b[i]", "a[i]"), answer=[add.a, None, None, None])
    assert (first.kernel(np.zeros_like(add.a), *add.arguments[1:]) == add.answer[0]).all()


@pytest.mark.skipif("HONE_BUILD_DIR" not in os.environ, reason="it needs the C++ examples")
def test_the_example_saves_a_winner_that_cpp_launches():
    subprocess.check_call([sys.executable, ROOT / "examples/python/tune_add.py"])
    program = Path(os.environ["HONE_BUILD_DIR"], "examples/saved_winner")
    assert subprocess.check_output([program], text=True) == "c[0] = 3\n"
