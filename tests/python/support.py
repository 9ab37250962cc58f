"""Hypothesis strategies for arrays with any strides, and comparisons by bits."""

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [np.dtype(name) for name in ("float16", "float32", "float64")]
BUILTIN_DTYPES = [*INTEGERS, *FLOATS, np.dtype(bool)]
ML_DTYPES = [
    np.dtype(getattr(ml_dtypes, name))
    for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "int4", "uint4")
]
DTYPES = BUILTIN_DTYPES + ML_DTYPES


def shapes(min_rank=0, min_extent=0):
    return st.lists(st.integers(min_extent, 5), min_size=min_rank, max_size=4).map(tuple)


def axes(rank):
    return st.integers(-rank, rank - 1)


def generate_values(shape, dtype, seed=0):
    """Integers cover their type. Reals are in [0, 6], where every cast is defined."""
    random = np.random.default_rng(seed)
    if dtype in INTEGERS:
        return random.integers(-(2**63), 2**63, shape).astype(dtype)
    return np.asarray(random.integers(0, 25, shape) / 4, "float32").astype(dtype)


@st.composite
def arrays(draw, shape, dtype, steps=(1, 1, 2, -1, -2), may_broadcast=True):
    """A view whose axes are permuted, strided and broadcast."""
    order = draw(st.permutations(range(len(shape))))
    axis_steps = [draw(st.sampled_from(steps)) for _ in shape]
    extents = [1 if may_broadcast and n and not draw(st.integers(0, 5)) else n for n in shape]
    parent_shape = [extents[d] * abs(axis_steps[d]) for d in order]
    parent = generate_values(parent_shape, dtype, draw(st.integers(0, 999)))
    view = parent.transpose(np.argsort(order))[(*(slice(None, None, s) for s in axis_steps), ...)]
    return view if view.shape == tuple(shape) else np.broadcast_to(view, shape)


def outputs(shape, dtype):
    return arrays(shape, dtype, steps=(1, 1, 2), may_broadcast=False)


def assert_same_bits(actual, expected):
    """Except that a NaN matches any NaN."""
    expected = np.asarray(expected)
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    is_number = expected == expected
    np.testing.assert_array_equal(actual == actual, is_number)
    assert actual[is_number].tobytes() == expected[is_number].tobytes(), f"{actual} != {expected}"
