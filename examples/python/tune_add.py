"""Tunes a hand-written kernel, studies the results, and launches the winner."""

import numpy as np
import pandas as pd

import hone

source = """
__kernel void add(__global float* c, __global const float* a, __global const float* b, int n) {
  for (int t = 0; t < TILE; ++t) {
    const int i = (get_group_id(0) * TILE + t) * block_size_x + get_local_id(0);
    if (i < n) c[i] = a[i] + b[i];
  }
}"""
n = 1_000_000
a, b = np.random.default_rng(0).random((2, n), np.float32)
c = np.zeros_like(a)

results, env = hone.tune_kernel(
    "add",
    source,
    n,
    [c, a, b, np.int32(n)],
    {"block_size_x": [64, 256], "TILE": [1, 4]},
    grid_div_x=["block_size_x", "TILE"],
    answer=[a + b, None, None, None],
    metrics={"GB/s": lambda row: 12 * n / row["time"] / 1e6},
)
print(pd.DataFrame(results).sort_values("time"))
results.report().save("report.html")

add = hone.saved("add")
add(c, a, b, n)
assert (c == a + b).all()
