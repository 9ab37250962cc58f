"""Graphs that no rule of the policy was written for come out of the optimizer unchanged."""

import random
import re

import numpy as np

from benchmarks.plugin import optimized, sessions
from benchmarks.plugin.models import noise, parse

GRAPHS = 200
CONSTANTS = {
    **{"w": noise(32, 32, 1, 1), "w64": noise(32, 64, 1, 1), "m": noise(32, 32), "g": noise(32)},
    **{"qw": np.ones((32, 32, 1, 1), "int8"), "qm": np.ones((32, 32), "int8")},
    **{"s": np.float32(0.1), "square": np.float32(2), "z": np.uint8(0), "sz": np.int8(0)},
    **{f"i{n}": [n] for n in (0, 1, 2, 3, 16, 32)},
    **{"repeats": [1, 1, 1, 2], "pads": [0, 0, 1, 0, 0, 0, -1, 0], "whole": [1, 32, 32, 32]},
    **{"flat": [-1, 32], "back": [-1, 32, 32, 32], "zoom": np.array([1, 1, 2, 2], "float32")},
}
# Each takes A and B and gives Y, all of one shape. The other capitals are its own.
REAL_STEPS = [
    *["Y = Conv(A, w)"] * 4,
    *(f"Y = {op}(A)" for op in ("Relu", "Sigmoid", "HardSigmoid", "Softmax")),
    *(f"Y = {op}(A, B)" for op in ("Add", "Mul", "MatMul")),
    *(f"Y = {op}<kernel_shape=[1, 1]>(A)" for op in ("MaxPool", "AveragePool")),
    *(f"Y = Transpose<perm=[0, {p}]>(A)" for p in ("2, 3, 1", "3, 1, 2", "1, 3, 2", "2, 1, 3")),
    *("Y = Clip(A, s, square)", "Y = Div(A, s)", "Y = MatMul(A, m)", "Y = Pad(A, pads)"),
    *("Y = BatchNormalization(A, g, g, g, g)", "Y = LayerNormalization(A, g)"),
    "P = Resize(A, , zoom)  Y = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(P)",
    "P = Concat<axis=1>(A, B)  Y = Conv(P, w64)",
    "P = Concat<axis=1>(A, B)  Y = Slice(P, i0, i32, i1)",
    "P, Q = Split<axis=1>(A)  Y = Concat<axis=1>(Q, P)",
    "P = Slice(A, i0, i16, i1)  Q = Slice(A, i16, i32, i1)  Y = Concat<axis=1>(Q, P)",
    "P = Slice(A, i0, i16, i3)  Y = Tile(P, repeats)",
    "P = Slice(A, i0, i1, i2)  Y = Expand(P, whole)",
    "P = DepthToSpace<blocksize=2>(A)  Y = SpaceToDepth<blocksize=2>(P)",
    "P = Reshape(A, flat)  Q = Transpose(P)  R = Gemm<transA=1>(Q, m)  Y = Reshape(R, back)",
    "P = Cast<to=10>(A)  Q = Pad(P, pads)  R = Tanh(Q)  Y = Cast<to=1>(R)",
    "P = Cast<to=11>(A)  Q = Neg(P)  Y = Cast<to=1>(Q)",
    "P = Pow(A, square)  Q = ReduceMean<axes=[-1]>(P)  R = Add(Q, s)  S = Sqrt(R)  Y = Div(A, S)",
]
QUANTIZED_STEPS = [
    "P = QuantizeLinear(A, s, z)  Y = DequantizeLinear(P, s, z)",
    "P = QuantizeLinear(A, square, sz)  Y = DequantizeLinear(P, square, sz)",
    "P = DequantizeLinear(qw, s, sz)  Y = Conv(A, P)",
    "P = DequantizeLinear(qm, s, sz)  Y = MatMul(A, P)",
    "P = QuantizeLinear(A, s, z)  Q = MaxPool<kernel_shape=[1, 1]>(P)  Y = Cast<to=1>(Q)",
    "P = QuantizeLinear(A, s, z)  Q = QLinearConv(P, s, z, qw, s, sz, s, z)  Y = Cast<to=1>(Q)",
    "Y = DequantizeLinear(u, s, z)",
]


def draw(seed):
    dice = random.Random(seed)
    steps = REAL_STEPS + QUANTIZED_STEPS * dice.choice([0, 1, 4])
    values, body = ["x"], ""
    for number in range(dice.randint(2, 10)):
        step = re.sub(r"\b[PQRSY]\b", rf"\g<0>{number}", dice.choice(steps))
        step = re.sub(r"\bA\b", dice.choice(values[-2:] + values[-1:] * 3), step)
        body += re.sub(r"\bB\b", dice.choice(values), step) + "\n"
        values.append(f"Y{number}")
    words = re.findall(r"\w+", body)
    outputs = ", ".join(name for name in values[1:] if words.count(name) == 1)
    graph = f"(float[n, 32, 32, 32] x, uint8[n, 32, 32, 32] u) => ({outputs}) {{ {body} }}"
    return graph, parse(graph, **{name: c for name, c in CONSTANTS.items() if name in words})


def test_no_fusion_is_lost():
    with_claims = 0
    for graph, model in map(draw, range(GRAPHS)):
        assert optimized.differences(model) == [], graph
        with_claims += bool(sessions.list_claimed(sessions.create(model, plugin=True)))
    assert with_claims > GRAPHS / 3


def test_claiming_everything_would_lose_some():
    assert any(optimized.differences(draw(seed)[1], claim_all="1") for seed in range(GRAPHS))
