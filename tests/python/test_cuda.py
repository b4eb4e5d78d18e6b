"""What only an NVIDIA GPU can show: CUDA source, arrays on the device, streams and graphs."""

import gc

import numpy as np
import pytest

import hone

pytestmark = pytest.mark.skipif(
    not any(device["backend"] == "cuda" for device in hone.devices()), reason="there is no GPU"
)

SCALE = """
__constant__ float factors[4];

template <typename T, int TILE>
__global__ void scale(T* y, const T* x, int n) {
  extern __shared__ float staged[];
  for (int t = 0; t < TILE; ++t) {
    const int i = (blockIdx.x * TILE + t) * block_size_x + threadIdx.x;
    staged[threadIdx.x] = i < n ? x[i] : 0;
    if (i < n)
      y[i + (FAULT == 2 ? 0x7000000000L : 0)] = staged[threadIdx.x] * factors[i % 4] + FAULT;
  }
}"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_cuda_source_is_tuned_on_tensors_and_its_winner_launches_on_them(torch):
    n, factors = 4000, np.arange(1, 5, dtype=np.float32)
    x = torch.rand(n, device="cuda")
    y, on_device = torch.zeros_like(x), torch.from_numpy(factors).cuda()
    expected = x * on_device.repeat(n // 4)
    results, env = hone.tune_kernel(
        "scale<float, TILE>",
        SCALE,
        n,
        [y, x, np.int32(n)],
        {"block_size_x": [64], "TILE": [1, 4], "FAULT": [0, 1, 2]},
        grid_div_x=["block_size_x", "TILE"],
        answer=[expected, None, None],
        cmem_args={"factors": factors},
        smem_args={"size": lambda config: 4 * config["block_size_x"]},
        without_macro=["TILE"],
        quiet=True,
    )
    timed = [row["FAULT"] for row in results if isinstance(row.get("time"), float)]
    assert (timed, env["failed"]) == ([0, 0], 4) and not y.any()
    results.kernel(y, x, n, 2 * on_device)
    assert torch.equal(y, 2 * expected)


def test_a_launch_follows_the_work_on_cupys_stream():
    cupy = pytest.importorskip("cupy")
    a, x = cupy.ones((3000, 3000), np.float32), cupy.ones(3000, np.float32)
    hone.gemv(a, x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(200):
            a += 1
        assert (hone.gemv(a, x) == 201 * 3000).all()


def test_tensors_may_be_dropped_while_their_launch_is_queued(torch):
    hone.gemv(torch.ones(2000, 2000, device="cuda"), torch.ones(2000, device="cuda"))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        y = hone.gemv(torch.ones(2000, 2000, device="cuda"), torch.ones(2000, device="cuda"))
        gc.collect()
        torch.zeros(2000, 2000, device="cuda")
        assert (y == 2000).all()


def test_an_operator_runs_on_the_current_stream_and_in_a_cuda_graph(torch):
    from hone.torch import gemv

    a, x = torch.rand(999, 777, device="cuda"), torch.rand(777, device="cuda")
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        gemv(a, x)
    with torch.cuda.graph(graph, stream=stream):
        y = gemv(a, 2 * x)
    x.neg_()
    graph.replay()
    torch.testing.assert_close(y, a @ (2 * x), atol=1e-3, rtol=1e-4)


def test_a_compiled_function_keeps_the_operator(torch):
    from hone.torch import gemm

    a = torch.rand(200, 136, device="cuda").bfloat16()
    compiled = torch.compile(lambda a: gemm(a, a.T).relu(), fullgraph=True)
    torch.testing.assert_close(compiled(a), (a.double() @ a.T.double()).bfloat16())


def test_arrays_on_the_host_and_on_the_device_do_not_mix(torch):
    with pytest.raises(hone.UsageError, match="'x' is on the host, but 'y' is on cuda:0"):
        hone.gemv(torch.rand(4, 3, device="cuda"), torch.rand(3))


def test_kernel_tuners_observers_see_energy_counters_and_registers():
    n = 1 << 22
    x = np.ones(n, np.float32)
    results, _ = hone.tune_kernel(
        "twice",
        """__global__ void twice(float* y, const float* x) {
          const int i = blockIdx.x * block_size_x + threadIdx.x;
          y[i] = 2 * x[i];
        }""",
        n,
        [np.zeros_like(x), x],
        {"block_size_x": [32, 256]},
        answer=[2 * x, None],
        observers=[
            hone.observers.NVMLObserver(["nvml_energy", "nvml_power"]),
            hone.observers.NCUObserver(["sm__ctas_launched.sum"]),
            hone.observers.RegisterObserver(),
        ],
        objective="nvml_energy",
        quiet=True,
    )
    if "sm__ctas_launched.sum" not in results[0]:
        pytest.skip("counters cannot be read here")
    for row in results:
        assert row["sm__ctas_launched.sum"] == n / row["block_size_x"]
        assert row["nvml_power"] > 0 and row["num_regs"] >= 4
