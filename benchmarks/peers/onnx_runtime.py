"""ONNX Runtime's CPU provider, with inputs and outputs bound to the preallocated buffers."""

from functools import partial

import onnxruntime

from ..buffers import Buffers
from . import Forms, Run
from .onnx_graph import Graph, graphs

FATAL_ONLY = 4  # a failure arrives as an exception too


def start(threads: int) -> str:
    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    return str(onnxruntime.__version__)


def forms(buffers: Buffers, threads: int) -> Forms:
    for name, graph in graphs(buffers.problem):
        yield name, partial(_bind, graph, buffers, threads)


def _bind(graph: Graph, buffers: Buffers, threads: int) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = FATAL_ONLY
    session = onnxruntime.InferenceSession(graph.serialize(), options, ["CPUExecutionProvider"])
    return bind_buffers(session, graph, buffers)


def bind_buffers(session: onnxruntime.InferenceSession, graph: Graph, buffers: Buffers) -> Run:
    binding = session.io_binding()
    for bind, ports, arrays in (
        (binding.bind_input, graph.inputs, buffers.srcs),
        (binding.bind_output, graph.outputs, buffers.dsts),
    ):
        for port, array in zip(ports, arrays, strict=True):
            bind(port.name, "cpu", 0, port.element_type, port.shape, array.ctypes.data)
    return partial(session.run_with_iobinding, binding)
