"""Nodes that ONNX Runtime's optimizer would rewrite are declined, and others are claimed."""

import platform

import numpy as np
import pytest

from benchmarks.plugin import optimized, sessions
from benchmarks.plugin.models import noise, parse

CONSTANTS = {
    "w": noise(32, 32, 1, 1),
    "w2": noise(32, 32, 3, 3),
    "w64": noise(32, 64, 1, 1),
    "m": noise(8, 8),
    "gain": noise(8),
    "qw": np.ones((32, 32, 1, 1), "int8"),
    "qm": np.ones((8, 8), "int8"),
    "s": np.float32(0.1),
    "s2": np.float32(0.2),
    "square": np.float32(2),
    "z": np.uint8(0),
    "sz": np.int8(0),
    "border": [0, 0, 1, 1] * 2,
    **{"zero": [0], "two": [2], "three": [3], "four": [4], "eight": [8]},
}
PORTS = {
    "x": "float[n, 32, 8, 8]",
    "nhwc": "float[n, 8, 8, 32]",
    "u": "uint8[n, 32, 8, 8]",
    "v": "uint8[n, 32, 8, 8]",
    "small": "float[4, 8]",
    "rows": "float[n, 16]",
    "wide": "float[n, 512, 384]",
    "h": "float16[n, 32, 8, 8]",
}
BLOCKED = {
    "concat between convolutions": """a = Conv(x, w)  b = Conv<pads=[1, 1, 1, 1]>(x, w2)
        r = Relu(b)  c = Concat<axis=1>(a, r)  y = Conv(c, w64)""",
    "concat of a concat": """a = Conv(x, w)  p = MaxPool<kernel_shape=[1, 1]>(a)
        c = Concat<axis=1>(a, p)  d = Concat<axis=1>(c, a)  y = GlobalAveragePool(d)""",
    "transpose after a convolution": "a = Conv(x, w)  y = Transpose<perm=[0, 2, 3, 1]>(a)",
    "transpose before a convolution": "a = Transpose<perm=[0, 3, 1, 2]>(nhwc)  y = Conv(a, w)",
}
FUSED = {
    "concat between quantize nodes": """a = DequantizeLinear(u, s, z)
        b = DequantizeLinear(v, s2, z)  c = Concat<axis=1>(a, b)  y = QuantizeLinear(c, s, z)""",
    "split between quantize nodes": """a = DequantizeLinear(u, s, z)  b, c = Split<axis=1>(a)
        d = QuantizeLinear(b, s, z)  e = QuantizeLinear(c, s, z)  y = Max(d, e)""",
    "relu before quantize": "r = Relu(x)  y = QuantizeLinear(r, s, z)",
    "pad between quantized convolutions": """a = QLinearConv(u, s, z, qw, s, sz, s, z)
        b = Pad(a, border)  y = QLinearConv(b, s, z, qw, s, sz, s, z)""",
    "slices that make a split": """a = Slice(x, zero, four, three)
        b = Slice(x, four, eight, three)  y = Sub(a, b)""",
    "f16 operators": "a = Sigmoid(h)  b = Concat<axis=1>(a, a)  y = Tanh(b)",
}
# Fusions that ONNX Runtime attempts whoever has the node, and nodes that would not gain.
OTHERS = {
    "quantized sum": """a = DequantizeLinear(u, s, z)  b = DequantizeLinear(v, s2, z)
        c = Add(a, b)  r = Relu(c)  y = QuantizeLinear(r, s, z)""",
    "quantized product": """a = DequantizeLinear(u, s, z)  b = DequantizeLinear(qm, s, sz)
        y = MatMul(a, b)""",
    "integer product": "a = MatMulInteger(u, qm)  b = Cast<to=1>(a)  y = Mul(b, s)",
    "transposed operand": "t = Transpose<perm=[0, 1, 3, 2]>(x)  y = MatMul(x, t)",
    "transposed and scaled operand": """t = Transpose<perm=[0, 1, 3, 2]>(x)  a = Mul(t, s)
        y = MatMul(x, a)""",
    "cast before an f16 operator": "a = Cast<to=10>(x)  y = Sigmoid(a)",
    "casts that cancel": "a = Cast<to=11>(x)  b = Cast<to=1>(a)  y = Neg(b)",
    "constant weights": "a = DequantizeLinear(qm, s, sz)  y = Add(x, a)",
    "small and inside": "a = Neg(small)  b = Concat<axis=0>(a, small)  y = Abs(b)",
    "index arithmetic of unknown size": """a = NonZero(small)  b = Transpose(a)  y = Neg(b)""",
    "small at the edge": "y = Concat<axis=0>(small, small)",
    "small for a plausible batch": "y = Concat<axis=1>(rows, rows)",
    "cast that is undefined out of range": "y = Cast<to=12>(x)",
    "cast that ONNX Runtime vectorizes": "y = Cast<to=10>(x)",
    "dynamic quantization in the cache": "a, b, c = DynamicQuantizeLinear(x)  y = Max(a, u)",
    "dynamically quantized product": """a, b, c = DynamicQuantizeLinear(x)
        d = MatMulInteger(a, qm, c, sz)  e = Cast<to=1>(d)  f = Mul(b, s)  y = Mul(e, f)""",
}
DECLINED = BLOCKED | FUSED | OTHERS
CLAIMED = {
    "a = Conv(x, w)  y = Concat<axis=2>(a, a)": ["Concat"],
    "a = Conv(x, w)  b, c = Split<axis=1>(a)  d = Concat<axis=1>(b, c, a)  y = Conv(d, w64)": [
        "Concat",
        "Split",
    ],
    "a = Conv(x, w)  y = DepthToSpace<blocksize=2>(a)": ["DepthToSpace"],
    "a = Sigmoid(x)  y = QuantizeLinear(a, s, z)": ["QuantizeLinear"],
    "a = Transpose<perm=[0, 2, 1, 3]>(nhwc)  y = MatMul(m, a)": ["Transpose"],
    "a = DequantizeLinear(u, s, z)  y = Sigmoid(a)": ["DequantizeLinear"],
    "y = Cast<to=16>(x)": ["Cast"],
    "a = Transpose<perm=[0, 1, 3, 2]>(u)  b = Cast<to=1>(a)  y = Neg(b)": ["Cast", "Transpose"],
    "y = Gather<axis=3>(x, border)": ["Gather"],
    "a, b, c = DynamicQuantizeLinear(wide)  y = Max(a, z)": ["DynamicQuantizeLinear"],
    "a = Sigmoid(h)  y = Concat<axis=2>(h, a)": ["Concat"],
    "a = MatMul(x, m)  y = Transpose<perm=[0, 2, 1, 3]>(a)": ["Transpose"],
    "a = Slice(x, zero, eight, three, two)  b = Slice(x, two, eight, two)  y = MatMul(b, a)": [
        "Slice"
    ],
    """a = Shape(x)  b = Slice(a, zero, two)  c = Concat<axis=0>(b, eight, eight)
        y = Expand(s, c)""": ["Expand"],
}


def build_policy_model(body):
    words = body.replace("(", " ").replace(")", " ").replace(",", " ").split()
    ports = ", ".join(f"{kind} {name}" for name, kind in PORTS.items() if name in words)
    constants = {name: value for name, value in CONSTANTS.items() if name in words}
    return parse(f"({ports}) => (y) {{ {body} }}", **constants)


@pytest.mark.parametrize("name", DECLINED)
def test_declined(name):
    model = build_policy_model(DECLINED[name])
    assert sessions.list_claimed(sessions.create(model, plugin=True)) == []
    assert optimized.differences(model) == []


@pytest.mark.parametrize("name", BLOCKED | FUSED)
def test_claiming_would_lose_a_fusion(name):
    if name in BLOCKED and platform.machine() != "x86_64":
        pytest.skip("ONNX Runtime blocks its convolutions only on x86")
    assert optimized.differences(build_policy_model(DECLINED[name]), claim_all="1")


@pytest.mark.parametrize("body", CLAIMED)
def test_claimed(body):
    model = build_policy_model(body)
    assert sessions.list_claimed(sessions.create(model, plugin=True)) == CLAIMED[body]
    assert optimized.differences(model) == []


def test_attention_still_fuses_over_claimed_transposes():
    """BERT's pattern takes in the transposes that split and join its heads."""
    projections = "".join(
        f"""{t}1 = MatMul(n, m{t})  {t}2 = Add({t}1, gain)  {t}3 = Reshape({t}2, heads)
            {t} = Transpose<perm={perm}>({t}3)\n"""
        for t, perm in (("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3]))
    )
    graph = f"""(float[b, l, 128] x, int64[b, l] mask) => (y) {{
        n = LayerNormalization(x, gain, gain)  {projections}
        m1 = Unsqueeze<axes=[1]>(mask)  m2 = Unsqueeze<axes=[2]>(m1)  m3 = Cast<to=1>(m2)
        m4 = Sub(one, m3)  m5 = Mul(m4, low)
        s1 = MatMul(q, k)  s2 = Div(s1, root)  s3 = Add(s2, m5)  s4 = Softmax<axis=3>(s3)
        o1 = MatMul(s4, v)  o2 = Transpose<perm=[0, 2, 1, 3]>(o1)  o3 = Reshape(o2, whole)
        o4 = MatMul(o3, mo)  o5 = Add(o4, gain)  o6 = Add(o5, n)
        y = LayerNormalization(o6, gain, gain) }}"""
    weights = {f"m{t}": noise(128, 128) + i for i, t in enumerate("qkvo")}
    scalars = {"one": np.float32(1), "low": np.float32(-10000), "root": np.float32(8)}
    lists = {"heads": [0, 0, 2, 64], "whole": [0, 0, 128]}
    model = parse(graph, 12, gain=noise(128), **weights, **scalars, **lists)
    assert "Transpose" in sessions.list_claimed(sessions.create(model, plugin=True))
    assert "Attention" in {op for op, _ in optimized.nodes(model, plugin=True)}
    assert optimized.differences(model) == []
