"""The MX formats have torchao's bytes, and NVFP4 its scales and accuracy."""

import ml_dtypes
import numpy as np
import pytest

from formats import QuantizedMatrix
from samples import compute_row_errors, generate_matrix

mx = pytest.importorskip("torchao.prototype.mx_formats.mx_tensor")
nvfp4 = pytest.importorskip("torchao.prototype.mx_formats.nvfp4_tensor")
torch = pytest.importorskip("torch")

FLOOR, RCEIL = mx.ScaleCalculationMode.FLOOR, mx.ScaleCalculationMode.RCEIL
MX_FORMATS = {
    "mxfp8": (torch.float8_e4m3fn, FLOOR),
    "mxfp8_e5m2": (torch.float8_e5m2, FLOOR),
    "mxfp8_ceil": (torch.float8_e4m3fn, RCEIL),
    "mxfp4": (torch.float4_e2m1fn_x2, FLOOR),
    "mxfp4_ceil": (torch.float4_e2m1fn_x2, RCEIL),
}


def convert_to_tensor(values):
    tensor = torch.from_numpy(values.astype(np.float32))
    return tensor if values.dtype == np.float32 else tensor.to(torch.bfloat16)


def get_bytes(tensor):
    return tensor.contiguous().view(torch.uint8).numpy().ravel()


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
@pytest.mark.parametrize("name", MX_FORMATS)
def test_mx_bytes_are_equal(name, dtype):
    values = generate_matrix((130, 1056), dtype, max_exponent=60)
    values[3, :64] = 0
    element_type, mode = MX_FORMATS[name]
    scales, data = mx.to_mx(convert_to_tensor(values), element_type, 32, mode)
    actual = QuantizedMatrix(name, values.shape).quantize(values)
    np.testing.assert_array_equal(actual.scales, get_bytes(scales))
    np.testing.assert_array_equal(actual.data, get_bytes(data))
    expected = mx.to_dtype(data, scales, element_type, 32, torch.float32)
    np.testing.assert_array_equal(actual.dequantize(), expected.numpy())


@pytest.mark.parametrize("name", MX_FORMATS)
def test_a_nan_in_any_lane_gives_a_nan_scale(name):
    values = np.where(np.eye(32), np.nan, 1).astype(np.float32)
    element_type, mode = MX_FORMATS[name]
    scales, _ = mx.to_mx(convert_to_tensor(values), element_type, 32, mode)
    actual = QuantizedMatrix(name, values.shape).quantize(values)
    np.testing.assert_array_equal(actual.scales, get_bytes(scales))
    assert (actual.scales == 255).all()


@pytest.mark.parametrize("shape", [(1, 32), (3, 160), (128, 128), (160, 1056)])
def test_swizzled_scales_are_equal_with_their_padding(shape):
    values = generate_matrix(shape)
    scales, data = mx.to_mx(convert_to_tensor(values), torch.float8_e4m3fn, 32, RCEIL, True)
    actual = QuantizedMatrix("mxfp8_swizzled", shape).quantize(values)
    np.testing.assert_array_equal(actual.scales, get_bytes(scales))
    np.testing.assert_array_equal(actual.data, get_bytes(data))


def test_nvfp4_has_equal_scales_and_no_more_error():
    """torchao multiplies by a reciprocal, so a code beside a tie may differ."""
    values, global_scale = generate_matrix((64, 1024), max_exponent=1), 2.0**-4
    scales, data = nvfp4.nvfp4_quantize(convert_to_tensor(values), 16, torch.tensor(global_scale))
    actual = QuantizedMatrix("nvfp4", values.shape, global_scale).quantize(values)
    np.testing.assert_array_equal(actual.scales, get_bytes(scales))
    assert np.mean(actual.data != get_bytes(data)) < 1e-3
    errors = compute_row_errors(actual.dequantize(), values)
    assert (errors < 0.15 * np.linalg.norm(values, axis=1)).all()
    actual.data[:] = get_bytes(data)
    assert (errors <= (1 + 1e-6) * compute_row_errors(actual.dequantize(), values)).all()
