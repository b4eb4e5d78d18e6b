"""Launches built-in workloads and your own. It takes the library that CMakeLists.txt builds."""

import sys

import torch

import hone
import hone.torch

path = sys.argv[1]
device = "cuda" if torch.cuda.is_available() else "cpu"
a, x = torch.rand(300, 200, device=device), torch.rand(200, device=device)

y = hone.gemv(a, x)
hone.gemv(a.T, y, x)
c = hone.gemm(a.T, a)
torch.testing.assert_close(c, a.T @ a)

mine = hone.load(path)
p = mine.softmax(None, a)
mine.row_sums(y, a, rows=300, cols=200)
results, env = mine.row_sums.tune(y, a, fields={"rows": 300, "cols": 200}, budget=4)
torch.testing.assert_close(p, a.softmax(1))
torch.testing.assert_close(y, a.sum(1))

softmax = hone.torch.custom_op("mine::softmax", mine.softmax)


def layer(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    p = torch.empty_like(a)
    softmax(p, a)
    y: torch.Tensor = hone.torch.gemv(p, x)
    return y


torch.testing.assert_close(torch.compile(layer, fullgraph=True)(a, x), a.softmax(1) @ x)
