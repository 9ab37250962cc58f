"""Compares what ONNX Runtime's optimizer makes of a model with and without the plugin."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnxruntime import SessionOptions

from . import sessions

Nodes = Counter[tuple[str, int]]


def differences(model: bytes, **provider_options: str) -> list[str]:
    """Empty when both sessions run the same nodes, with the same attributes and edges."""
    stock = nodes(model, plugin=False)
    plugged = nodes(model, plugin=True, **provider_options)
    sides = {"only without the plugin": stock - plugged, "only with it": plugged - stock}
    return [f"{side}: {op}" for side, extra in sides.items() for op, _ in extra.elements()]


def nodes(model: bytes, plugin: bool, **provider_options: str) -> Nodes:
    """Each node's operator, and a hash of all that leads to it. The optimizer's names vary."""
    provider_options["fuse"] = "0"  # ONNX Runtime cannot save a model that has fused nodes
    with TemporaryDirectory() as directory:
        options = SessionOptions()
        options.optimized_model_filepath = path = str(Path(directory, "optimized.onnx"))
        sessions.create(model, plugin=plugin, threads=1, options=options, **provider_options)
        graph = onnx.load(path).graph
    values = {port.name: hash(port.name) for port in graph.input}
    values |= {t.name: hash((t.data_type, *t.dims)) for t in graph.initializer}
    found = Nodes()
    for node in graph.node:
        attributes = sorted(a.SerializeToString() for a in node.attribute if not a.HasField("g"))
        inputs = (values.get(name) for name in node.input)
        digest = hash((node.domain, node.op_type, *attributes, *inputs))
        values |= {name: hash((digest, i)) for i, name in enumerate(node.output) if name}
        found[node.op_type, digest] += 1
    return found
