"""quantize and dequantize against their definitions in NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_bits

import prim

LIMITS = {"int8": 127, "int4": 7, "float8_e4m3fn": 448, "float8_e5m2": 57344, "float4_e2m1fn": 6}


def generate_reals(shape):
    return np.random.default_rng(shape).normal(0, 3, shape).astype("float32")


def reduce_groups(function, x, groups):
    for axis, extent in zip((-2, -1), groups, strict=True):
        x = function.reduceat(x, range(0, x.shape[axis], extent), axis)
    return x


def expand_groups(values, groups, shape):
    return values.repeat(groups[0], -2).repeat(groups[1], -1)[..., : shape[-2], : shape[-1]]


@given(
    st.lists(st.integers(1, 40), min_size=2, max_size=3),
    st.tuples(st.sampled_from([1, 1, 4]), st.sampled_from([1, 7, 16, 128])),
    st.sampled_from(list(LIMITS)),
)
def test_absmax(shape, groups, name):
    x, dtype, limit = generate_reals(shape[::-1]).T, np.dtype(name), LIMITS[name]
    q, scales = prim.quantize(x, dtype, groups)
    assert_same_bits(scales, reduce_groups(np.maximum, abs(x), groups) / np.float32(limit))
    expanded = expand_groups(scales, groups, shape)
    expected = np.rint(x / expanded) if "int" in name else (x / expanded).clip(-limit, limit)
    assert_same_bits(q, expected.astype(dtype))
    assert_same_bits(prim.dequantize(q, scales, "f32", groups), q.astype("float32") * expanded)


def test_min_max_for_a_whole_tensor():
    x = generate_reals((9, 31))
    q, scale, zero_point = prim.quantize(x, "u8", None, "min_max")
    assert_same_bits(scale, (x.max() - x.min()) / np.float32(255))
    assert_same_bits(zero_point, np.rint(-x.min() / scale).astype("uint8"))
    assert_same_bits(q, (np.rint(x / scale) + zero_point).clip(0, 255).astype("uint8"))
    actual = prim.dequantize(q, scale, "f32", None, zero_points=zero_point)
    assert_same_bits(actual, (q.astype("float32") - zero_point) * scale)


def test_mx_scales():
    x = generate_reals((3, 64))
    _, scales = prim.quantize(x, "f8_e4m3", (1, 32), "mx_floor", "e8m0")
    exponents = np.floor(np.log2(reduce_groups(np.maximum, abs(x), (1, 32)))) - 8
    assert_same_bits(scales, np.exp2(exponents).astype(ml_dtypes.float8_e8m0fnu))


def test_outputs_of_any_layout():
    x = generate_reals((6, 256))
    q, scales = prim.quantize(x, "s8", scale_dtype="f16")
    outs = np.empty_like(q, order="F"), np.empty_like(scales, order="F")
    assert all(a is b for a, b in zip(prim.quantize(x, "s8", out=outs), outs, strict=True))
    assert_same_bits(outs[0], q)
    assert_same_bits(outs[1], scales)
    assert_same_bits(prim.dequantize(*outs, "f16"), prim.dequantize(q, scales, "f16"))


@pytest.mark.parametrize(
    ("shape", "groups", "scale_shape"),
    [((300,), (1, 128), (3,)), ((2, 3, 5), (-1,), (2, 3, 1)), ((0, 130), (1, 128), (0, 2))],
)
def test_scale_shapes(shape, groups, scale_shape):
    assert prim.quantize(generate_reals(shape), "s8", groups)[1].shape == scale_shape
