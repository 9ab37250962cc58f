"""copy, concat, stack, split, pad and tile against NumPy."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    BUILTIN_DTYPES,
    DTYPES,
    arrays,
    assert_same_bits,
    axes,
    generate_values,
    outputs,
    shapes,
)

import prim

dtypes = st.sampled_from(DTYPES)
builtin_dtypes = st.sampled_from(BUILTIN_DTYPES)


@given(st.data(), shapes(), dtypes)
def test_copy(data, shape, dtype):
    x = data.draw(arrays(shape, dtype))
    actual = prim.copy(x)
    assert_same_bits(actual, x)
    assert actual.flags.c_contiguous and not np.shares_memory(actual, x)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_equal_astype(source):
    x = generate_values((7, 19), source).T
    for target in DTYPES:
        if np.can_cast(source, target, "unsafe"):
            with np.errstate(over="ignore"):
                assert_same_bits(prim.copy(x, target), x.astype(target))


def test_casts_truncate_and_do_not_saturate_float8():
    x = np.array([-1.7, -0.5, 2.5, 3.9, 1e5], "float32")
    assert prim.copy(x, "s32").tolist() == [-1, 0, 2, 3, 100000]
    for dtype in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2):
        assert_same_bits(prim.copy(x, dtype), x.astype(dtype))


@given(st.data(), shapes(), builtin_dtypes, dtypes)
def test_copy_broadcasts_to_out_and_writes_nothing_else(data, shape, source, target):
    x = data.draw(arrays(shape[data.draw(st.integers(0, len(shape))) :], source))
    out = data.draw(outputs(shape, target))
    parent = out.base
    original = parent.copy()
    with np.errstate(over="ignore"):
        out[...] = x.astype(target)
    expected = parent.copy()
    parent[...] = original
    assert prim.copy(x, out=out) is out
    assert_same_bits(parent, expected)


def test_uninitialized_float4_output():
    out = np.full(3, 0xF0, "uint8").view(ml_dtypes.float4_e2m1fn)
    assert prim.copy(np.array([1.0, -2, 6]), out=out).tolist() == [1, -2, 6]


def test_scale_and_zero_point_broadcast():
    image = generate_values((5, 6, 3), np.dtype("uint8")).transpose(2, 0, 1)
    mean = np.array([123.5, 116.25, 103.0]).reshape(3, 1, 1)
    scale = np.array([0.017, 0.018, 0.019], "float32").reshape(3, 1, 1)
    expected = (image.astype("float32") - mean.astype("float32")) * scale
    assert_same_bits(prim.copy(image, "f32", scale=scale, zero_point=mean), expected)
    assert_same_bits(prim.copy(image, "f32", zero_point=128), image.astype("float32") - 128)
    assert_same_bits(prim.copy(expected, scale=2, zero_point=1), (expected - 1) * 2)


def test_scale_quantizes_to_an_integer():
    x = np.random.default_rng(0).normal(0, 40, (4, 9)).astype("float32")
    scale = np.linspace(0.1, 2, 18, dtype="float32")[::2]
    expected = np.clip(np.rint(x / scale) + 3, -128, 127).astype("int8")
    assert_same_bits(prim.copy(x, "s8", scale=scale, zero_point=3), expected)


@given(st.data(), shapes(min_rank=1), st.lists(builtin_dtypes, min_size=1, max_size=4))
def test_concat_promotes_types(data, shape, source_dtypes):
    axis = data.draw(axes(len(shape)))
    xs = []
    for dtype in source_dtypes:
        part_shape = list(shape)
        part_shape[axis] = data.draw(st.integers(0, 4))
        xs.append(data.draw(arrays(part_shape, dtype)))
    assert_same_bits(prim.concat(xs, axis), np.concatenate(xs, axis))


@given(st.data(), shapes(), dtypes, st.integers(1, 4))
def test_stack(data, shape, dtype, count):
    axis = data.draw(axes(len(shape) + 1))
    xs = [data.draw(arrays(shape, dtype)) for _ in range(count)]
    expected = np.stack(xs, axis)
    assert_same_bits(prim.stack(xs, axis), expected)
    out = data.draw(outputs(expected.shape, np.dtype("float32")))
    assert prim.stack(xs, axis=axis, out=out) is out
    assert_same_bits(out, expected.astype("float32"))


def test_concat_wraps_integers_of_mixed_types():
    xs = [generate_values(9, np.dtype(name)) for name in ("int8", "uint8", "uint32", "int64")]
    expected = np.concatenate(xs, dtype="uint32", casting="unsafe")
    assert_same_bits(prim.concat(xs, dtype="u32"), expected)


@given(st.data(), shapes(min_rank=1), builtin_dtypes, builtin_dtypes)
def test_split(data, shape, source, target):
    x, axis = data.draw(arrays(shape, source)), data.draw(axes(len(shape)))
    indices = st.lists(st.integers(0, 6), max_size=3).map(sorted)
    sections = st.sampled_from([n for n in range(1, 6) if shape[axis] % n == 0])
    cuts = data.draw(indices | sections | st.just([-1]))
    with np.errstate(over="ignore"):
        expected = np.split(x.astype(target), cuts, axis)
    outs = [data.draw(outputs(part.shape, target)) for part in expected]
    prim.split(x, cuts, axis, out=outs)
    for parts in (outs, prim.split(x, cuts, axis, target)):
        for actual, part in zip(parts, expected, strict=True):
            assert_same_bits(actual, part)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap", "symmetric"])
@given(data=st.data(), shape=shapes(min_rank=1, min_extent=1), dtype=dtypes)
def test_pad(mode, data, shape, dtype):
    x, width = data.draw(arrays(shape, dtype)), st.integers(0, 7)
    pair = st.tuples(width, width)
    widths = data.draw(width | pair | st.tuples(*[pair] * len(shape)))
    value = data.draw(st.sampled_from([0, 1, 1.5]))
    options = {"constant_values": value} if mode == "constant" else {}
    assert_same_bits(prim.pad(x, widths, mode, **options), np.pad(x, widths, mode, **options))


@pytest.mark.parametrize("value", [-0.0, -np.inf, 0.1, np.float16(2)])
def test_pad_values(value):
    x = np.ones((2, 3))
    assert_same_bits(prim.pad(x, 1, constant_values=value), np.pad(x, 1, constant_values=value))


def test_negative_pad_widths_crop():
    x = generate_values((4, 5), np.dtype("int16"))
    assert_same_bits(prim.pad(x, [(-1, 0), (2, -2)]), np.pad(x[1:, :3], [(0, 0), (2, 0)]))


@given(st.data(), shapes(), dtypes, st.integers(0, 3) | st.lists(st.integers(0, 3), max_size=5))
def test_tile(data, shape, dtype, reps):
    x = data.draw(arrays(shape, dtype))
    assert_same_bits(prim.tile(x, reps), np.tile(x, reps))


def test_no_hidden_copy():
    x = np.ones((1024, 2048), "float32")[::-1, ::2].T
    out = np.empty((2048, 1024), "float16")
    tracemalloc.start()
    prim.concat([x, x], out=out)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 65536 and (out == 1).all()


class DlpackArray:
    """An array of some library that offers nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_dlpack_array():
    x, out = generate_values((3, 4), np.dtype("int32")).T, np.zeros((8, 3), "float64")
    assert_same_bits(prim.concat([DlpackArray(x), x]), np.concatenate([x, x]))
    prim.tile(x, (2, 1), out=DlpackArray(out))
    assert_same_bits(out, np.tile(x, (2, 1)).astype("float64"))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        prim.tile(x, (2, 1), out=DlpackArray(out))
