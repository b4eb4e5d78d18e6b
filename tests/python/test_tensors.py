import numpy as np
import pytest
from test_launch import reals, to_library

import hone
from hone._arrays import to_numpy

LIBRARIES = ["numpy", "torch", "torch on CUDA", "cupy"]


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("causal", [False, True])
def test_attention_takes_grouped_heads_and_tokens_ahead_of_heads(library, causal):
    query, key, value = (reals(2, n, h, 16, dtype="e") for n, h in [(5, 4), (9, 2), (9, 2)])
    q, k, v = (a.swapaxes(1, 2).astype("d") for a in (query, key, value))
    scores = q @ k.repeat(2, 1).swapaxes(2, 3) / 4
    expected = softmax(np.where(np.tri(5, 9, 4 if causal else 9), scores, -np.inf)) @ v.repeat(2, 1)
    given = (to_library(library, a).swapaxes(1, 2) for a in (query, key, value))
    np.testing.assert_allclose(to_numpy(hone.attention(*given, causal=causal)), expected, atol=2e-3)


@pytest.mark.parametrize("library", LIBRARIES)
def test_row_operations_go_along_the_last_axis(library):
    x, weight, target = reals(2, 3, 37), reals(37), np.array([5, -100, 36])
    own_x, own_weight, own_target = (to_library(library, a) for a in (x, weight, target))
    for result, expected in [
        (hone.softmax(own_x), softmax(x)),
        (hone.softmax(own_weight), softmax(weight)),
        (
            hone.rms_norm(own_x, own_weight, eps=0.5),
            x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5) * weight,
        ),
        (
            hone.cross_entropy(own_x[0], own_target),
            [-np.log(softmax(x)[0, 0, 5]), 0, -np.log(softmax(x)[0, 2, 36])],
        ),
    ]:
        np.testing.assert_allclose(to_numpy(result), expected, rtol=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_patterns_equal_numpys(library):
    x = (reals(3000) * 20).astype(np.int32)
    own = to_library(library, x)
    for result, expected in [
        (hone.scan(own), x.cumsum()),
        (hone.select_between(own, -3, 7), x[(x >= -3) & (x <= 7)]),
        (hone.histogram(own, 9), np.bincount(x[(x >= 0) & (x < 9)])),
        (hone.transpose(own.reshape(40, 75)), x.reshape(40, 75).T),
    ]:
        np.testing.assert_array_equal(to_numpy(result), expected)


HEADS = reals(1, 3, 4, 8, dtype="e")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hone.attention(HEADS, HEADS[:, :2], HEADS[:, :2]), "kv_heads divides heads"),
        (lambda: hone.attention(HEADS, HEADS, HEADS, scale=-1), "may not be negative"),
        (lambda: hone.softmax(1.5), "'x' must be an array"),
        (lambda: hone.histogram(np.zeros(3, "i"), -1), "bins, not -1"),
    ],
)
def test_misuse_names_its_cause(call, message):
    with pytest.raises(hone.UsageError, match=message):
        call()
