"""A bad call raises the exception that NumPy's users expect, and names the cause."""

import gc
import sys

import numpy as np
import pytest
from numpy.exceptions import AxisError

import prim

X = np.ones((2, 6), "float32")
READ_ONLY = np.broadcast_to(np.zeros_like(X), X.shape)
FIELD = np.zeros(4, [("a", "u1"), ("b", "f4")])["b"]


@pytest.mark.parametrize(
    ("call", "exception", "cause"),
    [
        (lambda: prim.copy([1, 2]), TypeError, "DLPack, not list"),
        (lambda: prim.copy(X.astype("complex64")), TypeError, "complex64"),
        (lambda: prim.copy(X.astype(">f4")), TypeError, ">f4"),
        (lambda: prim.copy(X, "f33"), TypeError, "f33"),
        (lambda: prim.copy(X, out=READ_ONLY), ValueError, "out is read-only"),
        (lambda: prim.copy(X, "f16", X.copy()), TypeError, "dtype is f16, but out has type f32"),
        (lambda: prim.copy(X, out=np.ones(6)), ValueError, r"\(2, 6\).*broadcast to \(6,\)"),
        (lambda: prim.copy(X, scale=[1, 2]), ValueError, r"scale has shape \(2,\)"),
        (lambda: prim.copy(X, scale="2"), TypeError, "expected numbers"),
        (lambda: prim.copy(FIELD), ValueError, "stride of 5 bytes"),
        (lambda: prim.copy(np.ones((1,) * 33)), ValueError, "33"),
        (lambda: prim.copy(X[:, :2], out=X[:, :2].T), ValueError, "overlap"),
        (lambda: prim.concat([]), ValueError, "xs has 0 entries"),
        (lambda: prim.concat([X, None]), TypeError, "NoneType"),
        (lambda: prim.concat([X, X], 2), AxisError, "axis 2"),
        (lambda: prim.concat([X, X], 1.0), TypeError, "float"),
        (lambda: prim.concat([X, X.T]), ValueError, r"xs\[1\] has shape \(6, 2\)"),
        (lambda: prim.concat([X, X], out=X.copy()), ValueError, r"result has shape \(4, 6\)"),
        (lambda: prim.stack([np.ones((1,) * 32)]), ValueError, "rank 33"),
        (lambda: prim.split(X, 4, 1), ValueError, "6 does not split into 4"),
        (lambda: prim.split(X, [4, 2], 1), ValueError, "not ascending"),
        (lambda: prim.split(X, 2, out=[X]), ValueError, "out has 1 arrays"),
        (lambda: prim.pad(X, [1, 2, 3]), ValueError, "pad_width"),
        (lambda: prim.pad(X, 1, "mirror"), ValueError, "mode is 'mirror'"),
        (lambda: prim.pad(X, 2**62), ValueError, "overflows"),
        (lambda: prim.pad(X, 1, constant_values=(1, 2)), ValueError, "must be a scalar"),
        (lambda: prim.tile(X, -1), ValueError, "negative"),
        (lambda: prim.tile(X, (2**25, 2**25)), MemoryError, "allocate"),
        (lambda: prim.take(X, [0.5]), TypeError, "must be integers"),
        (lambda: prim.take(X, [0], (1, 0)), ValueError, "adjacent"),
        (lambda: prim.take(X, [0], (1, 2)), ValueError, "exceed the rank 2"),
        (lambda: prim.put(READ_ONLY, [0], X[:1]), ValueError, "read-only"),
        (lambda: prim.put([X, X], [0], [X]), ValueError, "x has 1"),
        (lambda: prim.quantize(X, "s8", (1, 0)), ValueError, "dimension 1 is 0"),
        (lambda: prim.quantize(X, "s8", (2, 2, 2)), ValueError, "rank 2"),
        (lambda: prim.dequantize(X, np.ones((2, 2)), "f32"), ValueError, r"shape \(2, 1\)"),
        (lambda: prim.set_num_threads(-1), ValueError, "-1"),
    ],
)
def test_error(call, exception, cause):
    with pytest.raises(exception, match=cause):
        call()
    assert (X == 1).all()


def test_calls_leak_no_references():
    x = X.copy()
    gc.collect()  # other tests leave cycles that refer to the dtype
    counts = sys.getrefcount(x), sys.getrefcount(x.dtype)
    for _ in range(10):
        prim.split(prim.concat([x, x]), 2)
        prim.copy(x, out=x, scale=None)
        with pytest.raises(ValueError):
            prim.concat([x, x.T])
    gc.collect()
    assert (sys.getrefcount(x), sys.getrefcount(x.dtype)) == counts
