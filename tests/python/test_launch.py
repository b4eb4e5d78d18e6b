import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import hone

RANDOM = np.random.default_rng(0)


def reals(*shape, dtype=np.float32):
    return RANDOM.uniform(-1, 1, shape).astype(dtype)


def to_library(name, array):
    if name == "numpy":
        return array
    library = pytest.importorskip(name.partition(" ")[0])
    if name == "jax":
        return library.numpy.asarray(array)
    if name == "torch":
        return library.from_numpy(array)
    if not any(device["backend"] == "cuda" for device in hone.devices()):
        pytest.skip("there is no GPU")
    return library.asarray(array) if name == "cupy" else library.from_numpy(array).cuda()


@pytest.mark.parametrize("name", ["numpy", "torch", "jax", "torch on CUDA", "cupy"])
def test_each_librarys_arrays_come_back_as_its_own(name, mine):
    a, x = reals(33, 20), reals(33)
    own_a, own_x = to_library(name, a), to_library(name, x)
    weights = np.exp(a)
    for result, expected in [
        (hone.gemv(own_a.T, own_x), a.T @ x),
        (hone.gemm(own_a.T, own_a), a.T @ a),
        (mine.softmax(None, own_a), weights / weights.sum(1, keepdims=True)),
    ]:
        assert type(result) is type(own_a)
        np.testing.assert_allclose(hone._arrays.to_numpy(result), expected, atol=1e-5)


@pytest.mark.parametrize(
    "view",
    [
        lambda m: m,
        lambda m: m.T,
        lambda m: m[3:9, 1:8],
        lambda m: m[3:9, 1:8].T,
        lambda m: m[::2],
        lambda m: m[:, 4:5],
        lambda m: m[4:5, ::2],
        lambda m: m[:0],
        lambda m: m[:, :0],
    ],
)
def test_gemv_takes_views_as_they_are(view):
    a = view(reals(12, 10, dtype=np.float64))
    x, y = reals(a.shape[1], dtype=np.float64), reals(a.shape[0], dtype=np.float64)
    np.testing.assert_allclose(hone.gemv(a, x), a @ x, atol=1e-12)
    expected = 2 * a @ x + 3 * y
    assert hone.gemv(a, x, y, alpha=2, beta=3) is y
    np.testing.assert_allclose(y, expected, atol=1e-12)


def test_gemm_broadcasts_a_matrix_and_writes_only_its_view():
    a, b, whole = reals(3, 5, 7), reals(6, 7).T, reals(3, 5, 12)
    expected = whole.copy()
    expected[:, :, ::2] = 2 * a @ b - whole[:, :, ::2]
    hone.gemm(a, b, whole[:, :, ::2], alpha=2, beta=-1)
    np.testing.assert_allclose(whole, expected, atol=1e-5)
    np.testing.assert_allclose(hone.gemm(b.T, a.swapaxes(1, 2)), b.T @ a.swapaxes(1, 2), atol=1e-5)


def test_bfloat16_from_torch_and_from_numpy(mine):
    torch, ml_dtypes = pytest.importorskip("torch"), pytest.importorskip("ml_dtypes")
    x, w = torch.rand(5, 64).bfloat16(), torch.rand(64).bfloat16()
    y, residual = mine.rms_norm(None, torch.zeros_like(x), x, w, 1e-5)
    assert torch.equal(residual, x)
    torch.testing.assert_close(y, torch.nn.functional.rms_norm(x, (64,), w, 1e-5))
    a = np.arange(6).reshape(2, 3).astype(ml_dtypes.bfloat16)
    assert hone.gemv(a, a[0]).tolist() == [5, 14]


A, X, Y = reals(4, 3), reals(3), reals(4)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: hone.gemv(A, X.astype("d")), "'x' holds f64, not f32"),
        (lambda: hone.gemv(A, Y), "'x' has 4 elements, but the problem needs 3"),
        (lambda: hone.gemv(X, X), "'a' must be a matrix"),
        (lambda: hone.gemv(A, [1, 2, 3]), "'x' cannot be passed: a list is neither"),
        (lambda: hone.gemv(reals(8, 6)[::2, ::2], X), r"'a' has the strides \(12, 2\)"),
        (lambda: hone.gemv(A, X[::-1]), "'x' has the negative stride"),
        (lambda: hone.gemv(A, reals(6)[::2]), "'x' has strides"),
        (lambda: hone.gemv(A, X.astype("complex64")), "'x' holds a type that hone lacks"),
        (lambda: hone.gemv(A, X.astype(">f4")), "'x' has a type, a byte order"),
        (
            lambda: hone.gemv(A, X, np.frombuffer(bytes(16), "f")),
            "'y' is written, but .* read-only",
        ),
        (lambda: hone.gemv(A[:3], X, X), "'y' and 'x' overlap"),
        (
            lambda: hone.gemv(A.astype("i"), X.astype("i"), alpha=0.5),
            "'alpha' is a number that i32",
        ),
        (lambda: hone.gemv(A, X, beta=1), "'y' must be given"),
        (lambda: hone.gemv(A, X, device="cuda:77"), "cuda:77"),
        (lambda: hone.gemm(A, A), "'b' has 4 along 'k', but 'a' has 3"),
        (lambda: hone.workloads.stream(Y, Y, Y), "choose one of these by keywords"),
        (lambda: hone.workloads.gemm(None, A[None], A.T[None], 1, 1), "'c' is read, so it must"),
        (lambda: hone.workloads.gemm(A), r"takes 5 arguments \(c, a, b, alpha, beta\), not 1"),
        (lambda: hone.workloads["gevm"], "valid names: attention, .*gemm, gemv"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(hone.UsageError, match=message):
        call()


def test_tensors_that_dlpack_cannot_describe_are_refused():
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    a, x = torch.nn.Parameter(torch.rand(4, 3)), torch.rand(3)
    with pytest.raises(hone.UsageError, match="'a' cannot be passed: it requires a gradient"):
        hone.gemv(a, x)
    with torch.no_grad():
        torch.testing.assert_close(hone.gemv(a, x), a @ x)
        for odd in (torch._neg_view(x), x.to_sparse(), x.to("meta")):
            with pytest.raises(hone.UsageError, match="'x'"):
                hone.gemv(a, odd)
    with pytest.raises(hone.UsageError, match="'y' is written"):
        hone.gemv(A, X, jax.numpy.zeros(4))
    with pytest.raises(hone.UsageError, match="outside jit"):
        jax.jit(hone.gemv)(A, X)


def test_a_single_size_follows_from_the_arrays():
    x, y = reals(100), reals(100)
    assert hone.workloads.stream(None, x, y, kernel="dot") == pytest.approx(x @ y, abs=1e-5)
    expected = x + 2 * y
    hone.workloads.stream(x, x, 2, y, kernel="triad")
    np.testing.assert_allclose(x, expected, atol=1e-6)
    with pytest.raises(hone.UsageError, match="has 99 elements, but the problem needs 100"):
        hone.workloads.stream(x, y, y[1:], kernel="add")


def test_ttm_tsp_and_prp():
    dense = reals(4, 5, 6, dtype=np.float64) * (RANDOM.random((4, 5, 6)) < 0.2)
    u = reals(5, 3, dtype=np.float64)
    coordinates, y = hone.ttm(np.argwhere(dense), dense[dense != 0], u, 1)
    assert np.array_equal(coordinates, np.argwhere(dense.any(axis=1)))
    np.testing.assert_allclose(y, np.einsum("ijk,jr->ikr", dense, u)[tuple(coordinates.T)])

    weights = RANDOM.integers(1, 99, (6, 6))
    tours = ([0, *rest] for rest in itertools.permutations(range(1, 6)))
    assert hone.tsp(weights) == min((weights[t, np.roll(t, -1)].sum(), t) for t in tours)
    assert hone.prp(521).probable_prime and not hone.prp(523).probable_prime


def test_a_loaded_kernel_is_tuned_and_then_has_an_exact_match(mine):
    a = reals(20, 30)
    for kernel, fields in ((mine.row_sums, {"rows": 20, "cols": 30}), (mine.softmax, {})):
        kernel.configure(configs=Path.cwd() / "own")
        assert kernel.choice(None, a, **fields).match == "default"
        results, env = kernel.tune(None, a, budget=2, metrics={"twice": "2 * time"}, fields=fields)
        assert [row["twice"] / row["time"] for row in results] == [2, 2]
        choice = kernel.choice(None, a, **fields)
        assert choice.match == "exact" and choice.config.items() <= env["best_config"].items()
    np.testing.assert_allclose(mine.row_sums(None, a, rows=20, cols=30), a.sum(1), atol=1e-5)
    assert mine.softmax(None, a.astype(np.float16)).dtype == np.float16

    mine.row_sums.configure(config={"lanes": 2})
    assert mine.row_sums.choice(None, a, rows=20, cols=30).config["lanes"] == 2
    mine.row_sums.configure(config={})
    assert mine.row_sums.choice(None, a, rows=20, cols=30).match == "exact"


def test_a_library_for_other_headers_is_refused(library_path):
    name = b"hone_headers_"
    contents = library_path.read_bytes()
    digit = contents[contents.index(name) + len(name) :][:1]
    Path("other.so").write_bytes(contents.replace(name + digit, name + b"x"))
    with pytest.raises(hone.UsageError, match="Build it again"):
        hone.load("other.so")
    with pytest.raises(hone.UsageError, match="missing.so"):
        hone.load("missing.so")


def test_a_library_that_was_built_again_is_loaded_again(library_path):
    Path("own.so").write_bytes(library_path.read_bytes())
    assert "softmax" in hone.load("own.so")
    Path("own.so").unlink()
    Path("own.so").write_bytes(library_path.read_bytes().replace(b"\0rms_norm\0", b"\0rms_NORM\0"))
    assert "rms_NORM" in hone.load("own.so")


def test_the_example_runs_under_torch_compile(library_path):
    pytest.importorskip("torch")
    subprocess.check_call([sys.executable, ROOT / "examples/python/launch.py", library_path])


def test_an_operator_refuses_to_cut_a_gradient(mine):
    torch = pytest.importorskip("torch")
    from hone.torch import custom_op

    sums = custom_op("tests::sums", mine.row_sums, lambda _, a: {"rows": len(a), "cols": a.size(1)})
    y, a = torch.zeros(4), torch.rand(4, 9, requires_grad=True)
    with pytest.raises(hone.UsageError, match="argument 2 requires a gradient"):
        sums(y, a)
    sums(y, a.detach())
    torch.testing.assert_close(y, a.sum(1))
