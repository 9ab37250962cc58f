"""ONNX's own test cases for the plugin's operators."""

import warnings

import numpy as np
import pytest
from onnx import TensorProto
from onnx.backend.test.case.node import collect_testcases
from running import as_array, assert_same, run_profiled

OPERATORS = {
    *("Concat", "Split", "Slice", "Transpose", "Expand", "Tile", "Pad", "DepthToSpace"),
    *("SpaceToDepth", "Cast", "QuantizeLinear", "DequantizeLinear"),
    *("Gather", "DynamicQuantizeLinear"),
}
NOT_IN_PRIM = {
    *(TensorProto.FLOAT8E4M3FNUZ, TensorProto.FLOAT8E5M2FNUZ),
    *(TensorProto.INT2, TensorProto.UINT2),
}

with warnings.catch_warnings(action="ignore"):  # other operators' cases overflow on purpose
    CASES = [
        case
        for case in collect_testcases(None)
        if len(case.model.graph.node) == 1
        and case.model.graph.node[0].op_type in OPERATORS
        and not case.name.endswith("_expanded")
    ]


def test_every_case_is_found():
    assert {case.model.graph.node[0].op_type for case in CASES} == OPERATORS
    assert len(CASES) == 159


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    graph = case.model.graph
    types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
    if TensorProto.FLOAT8E8M0 in types:
        pytest.skip("neither prim nor ONNX Runtime 1.32 has float8e8m0")
    if types & NOT_IN_PRIM and graph.node[0].op_type != "Cast" and "int2" in case.name:
        pytest.skip("neither prim nor ONNX Runtime 1.32 quantizes 2-bit integers at opset 28")
    for inputs, expected in case.data_sets:
        outputs, ran = run_profiled(case.model.SerializeToString(), *inputs)
        if types & NOT_IN_PRIM or "no_saturate" in case.name:
            assert ran == []
            continue
        assert ran == [graph.node[0].op_type]
        if case.name.startswith("test_cast") and case.name.endswith("INT4"):
            # ONNX wraps. It generates these with ml_dtypes, which from 0.7 on gives 0 instead.
            expected = [as_array(inputs[0]).astype("int64").astype(outputs[0].dtype)]
        if graph.output[0].type.tensor_type.elem_type == TensorProto.FLOAT4E2M1:
            # By value, as ONNX compares: its zeros have either sign, and one stands for NaN.
            np.testing.assert_array_equal(outputs[0], as_array(expected[0]), strict=True)
        else:
            assert_same(outputs, expected)
