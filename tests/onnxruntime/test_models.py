"""Whole models keep their optimized graphs and their outputs."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from running import assert_same

from benchmarks.plugin import models, optimized, sessions

ON_PRIM = {
    "llm.decode_4096": {"Concat", "Expand"},
    "recommender.ragged": {"Concat"},
    "detector.preprocess": {"Slice", "Pad", "Transpose", "Cast"},
    "detector.postprocess": {"Concat", "Transpose", "Split", "Cast"},
}


def check(model):
    stock, plugged = (sessions.create(model.serialized, plugin=p) for p in (False, True))
    assert_same(plugged.run(None, model.inputs), stock.run(None, model.inputs))
    claimed = sessions.list_claimed(plugged)
    # The largest models have nothing to claim, and writing their weights out would take long.
    if claimed:
        assert optimized.differences(model.serialized) == []
    return set(claimed)


def test_there_are_nine_light_models():
    assert len(models.LIGHT) == 9


@pytest.mark.parametrize("name", models.LIGHT)
def test_light_model(name):
    assert check(models.LIGHT[name]()) == ({"Transpose"} if name == "shufflenet" else set())


def test_shufflenet_with_weights_that_tell_its_channels_apart():
    """A light model's weights are all alike, which would hide a wrong shuffle."""
    light = models.LIGHT["shufflenet"]()
    model = onnx.load_from_string(light.serialized)
    model.ir_version = models.IR_VERSION
    graph = model.graph
    shapes = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    filters = {node.input[1] for node in graph.node if node.op_type in ("Conv", "Gemm")}
    for node in list(graph.node):
        if node.op_type == "ConstantOfShape" and node.output[0] in filters:
            shape = shapes[node.input[0]].tolist()
            weights = models.noise(*shape, scale=float(np.prod(shape[1:])) ** -0.5)
            graph.initializer.append(numpy_helper.from_array(weights, node.output[0]))
            graph.node.remove(node)
    graph.output.append(onnx.helper.make_empty_tensor_value_info(graph.node[-1].input[0]))
    varied = models.Model(model.SerializeToString(), light.inputs)
    assert check(varied) == {"Transpose"}
    logits = sessions.create(varied.serialized, plugin=True).run(None, varied.inputs)[-1]
    assert np.isfinite(logits).all() and len(np.unique(logits)) > 900


@pytest.mark.parametrize("name", models.MOVING)
def test_model_where_movement_matters(name):
    assert check(models.MOVING[name]()) == ON_PRIM[name]


def test_subgraphs_that_read_outer_values():
    model = models.parse("""(float[n, 2] x, int64 turns, bool go) => (float[m, 2] y) {
        y = Loop(turns, go, x) <body = body (int64 i, bool on, float[k, 2] kept)
                => (bool still, float[l, 2] longer) {
            still = Identity(on)
            longer = Concat<axis=0>(kept, x) }> }""")
    session = sessions.create(model, plugin=True, claim_all="1")
    assert sessions.list_claimed(session) == ["Concat"]
    x = models.noise(3, 2)
    outputs = session.run(None, {"x": x, "turns": np.array(4), "go": np.array(True)})
    assert_same(outputs, [np.tile(x, (5, 1))])
