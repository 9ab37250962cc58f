"""GGUF blocks decode as the gguf package decodes them, and encode with no more error."""

import numpy as np
import pytest

from formats import QuantizedMatrix
from samples import compute_row_errors, generate_matrix

gguf = pytest.importorskip("gguf")

SHAPE = (192, 1024)
pytestmark = pytest.mark.parametrize("name", ["q8_0", "q4_0", "mxfp4"])


def get_gguf_type(name):
    return gguf.GGMLQuantizationType[name.upper()]


def test_their_blocks_decode_alike(name):
    blocks = gguf.quantize(generate_matrix(SHAPE), get_gguf_type(name))
    matrix = QuantizedMatrix(f"gguf_{name}", SHAPE)
    matrix.data[:] = blocks.ravel()
    np.testing.assert_array_equal(matrix.dequantize(), gguf.dequantize(blocks, get_gguf_type(name)))


def test_our_blocks_are_valid_and_no_less_accurate(name):
    values, gguf_type = generate_matrix(SHAPE), get_gguf_type(name)
    expected_blocks = gguf.quantize(values, gguf_type)
    matrix = QuantizedMatrix(f"gguf_{name}", SHAPE).quantize(values)
    blocks = matrix.data.reshape(expected_blocks.shape)
    decoded = gguf.dequantize(blocks, gguf_type)
    np.testing.assert_array_equal(matrix.dequantize(), decoded)
    their_errors = compute_row_errors(gguf.dequantize(expected_blocks, gguf_type), values)
    assert (compute_row_errors(decoded, values) <= their_errors).all()

    block_bytes, scale_bytes = gguf.GGML_QUANT_SIZES[gguf_type][1], 1 if name == "mxfp4" else 2
    scales, expected_scales = (
        b.reshape(-1, block_bytes)[:, :scale_bytes] for b in (blocks, expected_blocks)
    )
    np.testing.assert_array_equal(scales, expected_scales)


def test_zero_and_tiny_blocks_decode_to_about_zero(name):
    values = np.zeros((2, 32), np.float32)
    values[1, 5] = 1e-38
    matrix = QuantizedMatrix(f"gguf_{name}", values.shape).quantize(values)
    decoded = gguf.dequantize(matrix.data.reshape(2, -1), get_gguf_type(name))
    np.testing.assert_allclose(decoded, values, rtol=0, atol=1.1e-38)
