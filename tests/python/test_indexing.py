"""take and put against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, arrays, assert_same_bits, axes, generate_values, outputs, shapes

import prim

dtypes = st.sampled_from(DTYPES)


@st.composite
def index_arrays(draw, extent):
    shape = draw(st.lists(st.integers(0, 4), max_size=2))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    dtype = draw(st.sampled_from(["int64", "int32", "int8"]))
    return np.asarray(random.integers(-extent, extent, shape), dtype).T


@given(st.data(), shapes(min_rank=1, min_extent=1), dtypes)
def test_take(data, shape, dtype):
    x, axis = data.draw(arrays(shape, dtype)), data.draw(axes(len(shape)))
    indices = data.draw(index_arrays(shape[axis]))
    assert_same_bits(prim.take(x, indices, axis), np.take(x, indices, axis))


@given(st.data(), shapes(min_rank=1, min_extent=1), dtypes)
def test_put_keeps_the_last_of_equal_indices(data, shape, dtype):
    out, axis = data.draw(outputs(shape, dtype)), data.draw(st.integers(0, len(shape) - 1))
    indices = data.draw(index_arrays(shape[axis]))
    x = data.draw(arrays(shape[:axis] + indices.shape + shape[axis + 1 :], dtype))
    expected, leading = out.copy(), (slice(None),) * axis
    for position in np.ndindex(indices.shape):
        expected[(*leading, indices[position])] = x[leading + position]
    prim.put(out, indices, x, axis)
    assert_same_bits(out, expected)


def test_indices_may_be_numbers_and_lists():
    x = generate_values((5, 3), np.dtype("int32"))
    for indices in (2, np.int16(-1), [], [[0, 4], [1, 1]]):
        assert_same_bits(prim.take(x, indices, dtype="s8"), np.take(x, indices, 0).astype("int8"))


def test_paged_cache():
    """K and V share one allocation, in the order pages x 2 x heads x slots x depth."""
    storage = np.zeros((6, 2, 3, 4, 8), ml_dtypes.float8_e4m3fn)
    caches = [storage[:, i].transpose(0, 2, 1, 3) for i in range(2)]
    tokens = [generate_values((4, 3, 8), np.dtype("float16"), seed) for seed in range(2)]
    slots, scales = np.array([13, -1, 2, 23]), [0.5, np.float32(2)]
    prim.put(caches, slots, tokens, axis=(0, 1), scale=scales, mode="skip_negative")
    for cache, x, scale in zip(caches, tokens, scales, strict=True):
        expected = np.zeros((24, 3, 8), storage.dtype)
        expected[slots[slots >= 0]] = (x[slots >= 0].astype("float32") / scale).astype(cache.dtype)
        assert_same_bits(cache.reshape(24, 3, 8), expected)
        rows = expected[slots].astype("float32") * scale * (slots >= 0)[:, None, None]
        actual = prim.take(cache, slots, (0, 1), "f32", mode="skip_negative", scale=scale)
        assert_same_bits(actual, rows.astype("float32"))


@pytest.mark.parametrize(("index", "mode"), [(4, "from_end"), (-5, "from_end"), (-1, "strict")])
def test_bad_index_writes_nothing(index, mode):
    table = np.zeros((4, 2))
    with pytest.raises(IndexError, match=str(index)):
        prim.take(table, [0, index], mode=mode)
    with pytest.raises(IndexError, match=str(index)):
        prim.put(table, [0, index], np.ones(2), mode=mode)
    assert not table.any()
