"""Whole models, with their inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import numpy_helper, parser

from ..buffers import Array

IR_VERSION = 10


@dataclass(frozen=True)
class Model:
    serialized: bytes
    inputs: dict[str, Array]


def parse(graph: str, opset: int = 17, **constants: ArrayLike) -> bytes:
    """A model from ONNX's text syntax, from the graph's inputs on."""
    model = parser.parse_model(f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}]> g {graph}')
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return bytes(model.SerializeToString())


def noise(*shape: int, scale: float = 1) -> Array:
    return scale * np.random.default_rng(shape).standard_normal(shape, np.float32)


def light(path: Path) -> Model:
    graph = onnx.load(path).graph
    weights = {tensor.name for tensor in graph.initializer}
    ports = (port for port in graph.input if port.name not in weights)
    inputs = {p.name: noise(*(d.dim_value for d in p.type.tensor_type.shape.dim)) for p in ports}
    return Model(path.read_bytes(), inputs)


def llm_decode(layers: int = 4, past: int = 4096) -> Model:
    """One token through layers of SmolLM2-135M's sizes, as exported without fused attention."""
    heads, kv_heads, depth, inner = 9, 3, 64, 1536
    width, kv_width = heads * depth, kv_heads * depth
    ports, results, body = [], [], ""
    inputs = {"x0": noise(1, 1, width), "cos": noise(depth), "sin": noise(depth)}
    weights: dict[str, Array] = {}
    for i in range(layers):
        shapes = {"qkv": (width, width + 2 * kv_width), "out": (width, width)}
        shapes |= {"up": (width, 2 * inner), "down": (inner, width)}
        weights |= {f"w_{name}{i}": noise(*s, scale=0.02 + i / 1e3) for name, s in shapes.items()}
        body += f"""
            n{i} = LayerNormalization(x{i}, gain)
            qkv{i} = MatMul(n{i}, w_qkv{i})
            q{i}, k{i}, v{i} = Split<axis=2>(qkv{i}, qkv_sizes)"""
        for t in (f"q{i}", f"k{i}", f"v{i}"):
            body += f"\n{t}_heads = Reshape({t}, by_head)"
        for t in (f"q{i}", f"k{i}"):
            body += f"""
                {t}_low = Slice({t}_heads, zero, half, last)
                {t}_high = Slice({t}_heads, half, whole, last)
                {t}_minus = Neg({t}_high)
                {t}_turned = Concat<axis=3>({t}_minus, {t}_low)
                {t}_cos = Mul({t}_heads, cos)
                {t}_sin = Mul({t}_turned, sin)
                {t}_placed = Add({t}_cos, {t}_sin)"""
        for t, new in ((f"k{i}", "placed"), (f"v{i}", "heads")):
            ports.append(f"float[1, {kv_heads}, past, {depth}] {t}_past")
            results.append(f"float[1, {kv_heads}, total, {depth}] {t}_present")
            inputs[f"{t}_past"] = noise(1, kv_heads, past, depth)
            body += f"""
                {t}_present = Concat<axis=2>({t}_past, {t}_{new})
                {t}_single = Unsqueeze({t}_present, two)
                {t}_repeated = Expand({t}_single, repeats)
                {t}_all = Reshape({t}_repeated, all_heads)"""
        body += f"""
            keys{i} = Transpose<perm=[0, 1, 3, 2]>(k{i}_all)
            products{i} = MatMul(q{i}_placed, keys{i})
            scores{i} = Mul(products{i}, softness)
            shares{i} = Softmax(scores{i})
            mixed{i} = MatMul(shares{i}, v{i}_all)
            joined{i} = Reshape(mixed{i}, by_token)
            attended{i} = MatMul(joined{i}, w_out{i})
            y{i} = Add(x{i}, attended{i})
            m{i} = LayerNormalization(y{i}, gain)
            both{i} = MatMul(m{i}, w_up{i})
            gate{i}, up{i} = Split<axis=2>(both{i})
            open{i} = Sigmoid(gate{i})
            silu{i} = Mul(gate{i}, open{i})
            gated{i} = Mul(silu{i}, up{i})
            down{i} = MatMul(gated{i}, w_down{i})
            x{i + 1} = Add(y{i}, down{i})"""
    graph = f"""(float[1, 1, {width}] x0, float[{depth}] cos, float[{depth}] sin,
        {", ".join(ports)}) => (float[1, 1, {width}] x{layers}, {", ".join(results)}) {{{body}}}"""
    constants: dict[str, ArrayLike] = {
        **weights,
        "gain": np.ones(width, np.float32),
        "softness": np.float32(depth**-0.5),
        "qkv_sizes": [width, kv_width, kv_width],
        "by_head": [1, -1, 1, depth],
        "by_token": [1, 1, width],
        "all_heads": [1, heads, -1, depth],
        "repeats": [1, 1, heads // kv_heads, 1, 1],
        **{"zero": [0], "two": [2], "half": [depth // 2], "whole": [depth], "last": [-1]},
    }
    return Model(parse(graph, 17, **constants), inputs)


def recommender(features: int = 200, batch: int = 256) -> Model:
    """Embeddings of many widths, joined and ranked by a small perceptron."""
    widths = np.random.default_rng(0).choice([1, 3, 4, 8, 12, 16, 24, 32], features).tolist()
    inputs = {f"f{i}": noise(batch, width) + i / features for i, width in enumerate(widths)}
    ports = ", ".join(f"float[batch, {width}] f{i}" for i, width in enumerate(widths))
    graph = f"""({ports}) => (float[batch, 1] score) {{
        joined = Concat<axis=1>({", ".join(inputs)})
        hidden = MatMul(joined, w_hidden)
        active = Relu(hidden)
        logit = MatMul(active, w_score)
        score = Sigmoid(logit) }}"""
    w_hidden = noise(sum(widths), 64, scale=0.02)
    return Model(parse(graph, w_hidden=w_hidden, w_score=noise(64, 1)), inputs)


def detector_input(height: int = 480, width: int = 640) -> Model:
    """A camera's BGR frame becomes letterboxed RGB planes of floats."""
    graph = """(uint8[1, h, w, 3] frame, int64[8] border) => (float[1, 3, side, side] image) {
        rgb = Slice(frame, last, before_first, last, last)
        boxed = Pad(rgb, border, grey)
        planes = Transpose<perm=[0, 3, 1, 2]>(boxed)
        real = Cast<to=1>(planes)
        image = Div(real, white) }"""
    frame = np.random.default_rng(0).integers(256, size=(1, height, width, 3), dtype=np.uint8)
    model = parse(graph, last=[-1], before_first=[-4], grey=np.uint8(114), white=np.float32(255))
    return Model(model, {"frame": frame, "border": np.array([0, (width - height) // 2, 0, 0] * 2)})


def detector_output(side: int = 640) -> Model:
    """YOLO's three heads become a row for each box: two corners, a score and a class."""
    classes, cells = 80, [side // stride for stride in (8, 16, 32)]
    inputs = {f"head{i}": noise(1, 4 + classes, n, n) for i, n in enumerate(cells)}
    ports = ", ".join(f"float[1, {4 + classes}, n{i}, n{i}] head{i}" for i in range(3))
    graph = f"""({ports}) => (float[1, boxes, 6] detections) {{
        flat0 = Reshape(head0, flat)
        flat1 = Reshape(head1, flat)
        flat2 = Reshape(head2, flat)
        columns = Concat<axis=2>(flat0, flat1, flat2)
        rows = Transpose<perm=[0, 2, 1]>(columns)
        centre, size, logits = Split<axis=2>(rows, fields)
        reach = Mul(size, half)
        low = Sub(centre, reach)
        high = Add(centre, reach)
        best = ReduceMax<axes=[2]>(logits)
        score = Sigmoid(best)
        index = ArgMax<axis=2>(logits)
        label = Cast<to=1>(index)
        detections = Concat<axis=2>(low, high, score, label) }}"""
    model = parse(graph, flat=[1, 4 + classes, -1], fields=[2, 2, classes], half=np.float32(0.5))
    return Model(model, inputs)


LIGHT: dict[str, Callable[[], Model]] = {
    path.stem.removeprefix("light_"): partial(light, path)
    for path in sorted(Path(onnx.__file__).parent.glob("backend/test/data/light/*.onnx"))
}
MOVING: dict[str, Callable[[], Model]] = {
    "llm.decode_4096": llm_decode,
    "recommender.ragged": recommender,
    "detector.preprocess": detector_input,
    "detector.postprocess": detector_output,
}
