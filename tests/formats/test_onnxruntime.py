"""PRIM_SCALES_MIN_MAX gives the bytes of ONNX Runtime's DynamicQuantizeLinear."""

import numpy as np
import pytest

from formats import QuantizedMatrix
from samples import generate_matrix

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
quantize (float[M, N] x) => (uint8[M, N] y, float scale, uint8 zero_point) {
    y, scale, zero_point = DynamicQuantizeLinear(x)
}
"""
VARIANTS = {
    "mixed": lambda x: x,
    "positive": lambda x: abs(x) + 1,
    "negative": lambda x: -abs(x) - 1,
    "zero": lambda x: 0 * x,
    "tiny": lambda x: x * np.float32(1e-30),
    # The scale is 1, and the odd zero point 3 follows the rounding.
    "ties": lambda x: np.resize(np.float32([-3, 252, 0.5, 1.5, 2.5, -0.5, -1.5]), x.shape),
}


@pytest.fixture(scope="module")
def session():
    model = onnx.parser.parse_model(MODEL).SerializeToString()
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (3, 1001), (384, 1536)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_bytes_are_equal(session, variant, shape):
    values = VARIANTS[variant](generate_matrix(shape, max_exponent=1))
    codes, scale, zero_point = session.run(None, {"x": values})
    actual = QuantizedMatrix("dynamic_u8", shape).quantize(values)
    assert actual.scales.tobytes() == scale.tobytes()
    assert actual.struct.zero_point == zero_point
    np.testing.assert_array_equal(actual.data, codes.ravel())
