"""Runs models on tensors of any ONNX type, NumPy's or not."""

import ctypes
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import OrtValue, SessionOptions

from benchmarks.plugin import sessions
from prim.onnxruntime import PROVIDER_NAME


def as_array(tensor):
    return numpy_helper.to_array(tensor) if isinstance(tensor, TensorProto) else np.asarray(tensor)


def run(session, *arrays):
    ports = session.get_inputs()
    feeds = {port.name: _to_value(array) for port, array in zip(ports, arrays, strict=True)}
    return [_to_array(value) for value in session.run_with_ort_values(None, feeds)]


def run_profiled(model, *arrays):
    """The outputs, and the operators that the profiler saw run on the plugin."""
    with TemporaryDirectory() as directory:
        options = SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(directory, "profile"))
        session = sessions.create(model, plugin=True, options=options, claim_all="1")
        outputs = run(session, *arrays)
        events = json.loads(Path(session.end_profiling()).read_text())
    nodes = (event["args"] for event in events if event["cat"] == "Node")
    return outputs, [n["op_name"] for n in nodes if n.get("provider") == PROVIDER_NAME]


def one_node(op, arrays, opset, noutputs=1, **attributes):
    """A model that knows its inputs' types but not their shapes. None is an absent input."""
    names = ["" if array is None else f"x{i}" for i, array in enumerate(arrays)]
    results = [f"y{i}" for i in range(noutputs)]
    ports = [
        helper.make_tensor_value_info(name, element_type(as_array(array).dtype), None)
        for name, array in zip(names, arrays, strict=True)
        if name
    ]
    node = helper.make_node(op, names, results, **attributes)
    graph = helper.make_graph([node], op, ports, map(helper.make_empty_tensor_value_info, results))
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def run_node(op, arrays, opset=21, noutputs=1, *, plugin=True, **attributes):
    model = one_node(op, arrays, opset, noutputs, **attributes)
    session = sessions.create(model, plugin=plugin, claim_all="1")
    assert sessions.list_claimed(session) == [op] * plugin
    return run(session, *(array for array in arrays if array is not None))


def assert_same(outputs, expected):
    """Bit for bit, except that a NaN is any NaN."""
    for actual, reference in zip(outputs, map(as_array, expected), strict=True):
        assert (actual.dtype, actual.shape) == (reference.dtype, reference.shape)
        with np.errstate(invalid="ignore"):
            is_nan = reference != reference
            np.testing.assert_array_equal(actual != actual, is_nan)
        assert actual[~is_nan].tobytes() == reference[~is_nan].tobytes(), (
            f"{actual} is not {reference}"
        )


def element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _to_value(array):
    tensor = numpy_helper.from_array(as_array(array))
    value = OrtValue.ortvalue_from_shape_and_type(list(tensor.dims), tensor.data_type)
    if data := tensor.raw_data:
        assert len(data) == value.tensor_size_in_bytes()
        ctypes.memmove(value.data_ptr(), data, len(data))
    return value


def _to_array(value):
    size = value.tensor_size_in_bytes()
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    return as_array(TensorProto(dims=value.shape(), data_type=value.element_type(), raw_data=data))
