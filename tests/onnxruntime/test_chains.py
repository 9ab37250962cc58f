"""Chains of moves run as one node, and give what ONNX Runtime's own kernels give."""

import random

import numpy as np
import pytest
from running import assert_same

from benchmarks.plugin import sessions
from benchmarks.plugin.models import noise, parse

CHAIN_COUNT = 150
OPEN_END = np.iinfo("int64").max


def check(model, inputs, **options):
    """Returns the groups of nodes that the plugin ran."""
    stock, plugged = (sessions.create(model, plugin=p, **options) for p in (False, True))
    assert_same(plugged.run(None, inputs), stock.run(None, inputs))
    return sessions.list_claimed_groups(plugged)


def test_all_five_operators_fuse_by_default():
    model = parse(
        """(uint8[1, h, w, 3] top, uint8[1, k, w, 3] bottom) => (y) {
        image = Concat<axis=1>(top, bottom)
        rgb = Slice(image, last, before_first, last, last)
        planes = Transpose<perm=[0, 3, 1, 2]>(rgb)
        real = Cast<to=1>(planes)
        y = QuantizeLinear(real, scale, zero_point) }""",
        last=[-1],
        before_first=[-4],
        scale=np.float32(0.7),
        zero_point=np.int8(-100),
    )
    pixels = np.random.default_rng(0).integers(256, size=(1, 50, 31, 3), dtype=np.uint8)
    groups = check(model, {"top": pixels[:, :20], "bottom": pixels[:, 20:]})
    assert groups == [["Cast", "Concat", "QuantizeLinear", "Slice", "Transpose"]]


class TreeGenerator:
    """Builds a random tree of moves from its output's shape toward its inputs."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.inputs, self.constants = [], {}, {}

    def add_node(self, op, *inputs):
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {op}({', '.join(inputs)})")
        return name

    def add_constant(self, value):
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def generate(self, shape, depth):
        kinds = (self.generate_transpose, self.generate_slice, self.generate_concat)
        return self.random.choice(kinds)(shape, depth - 1) if depth else self.generate_input(shape)

    def generate_input(self, shape):
        name, is_cast = f"x{len(self.inputs)}", self.random.random() < 0.3
        values = noise(*shape, scale=40) + len(self.inputs)
        self.inputs[name] = values.astype("int16" if is_cast else "float32")
        return self.add_node("Cast<to=1>", name) if is_cast else name

    def generate_transpose(self, shape, depth):
        perm = self.random.sample(range(3), 3)
        source = self.generate([shape[perm.index(d)] for d in range(3)], depth)
        return self.add_node(f"Transpose<perm={perm}>", source)

    def generate_slice(self, shape, depth):
        axis, step = self.random.randrange(3), self.random.choice([1, 2, 3, -1, -2])
        margin = self.random.randint(0, 3) + (shape[axis] == 0)
        source_shape = list(shape)
        source_shape[axis] = shape[axis] * abs(step) + margin
        start, end = (margin, OPEN_END) if step > 0 else (-1 - margin, -OPEN_END)
        if not shape[axis]:
            start = end = 0
        lists = (self.add_constant([value]) for value in (start, end, axis, step))
        return self.add_node("Slice", self.generate(source_shape, depth), *lists)

    def generate_concat(self, shape, depth):
        axis = self.random.randrange(3)
        cuts = [0, *sorted(self.random.choices(range(shape[axis] + 1), k=2)), shape[axis]]
        parts = ([*shape[:axis], n, *shape[axis + 1 :]] for n in np.diff(cuts).tolist())
        sources = [self.generate(part, self.random.randint(0, depth)) for part in parts]
        return self.add_node(f"Concat<axis={axis - 3}>", *sources)

    def generate_model(self):
        result = self.generate(self.random.choices(range(1, 7), k=3), self.random.randint(2, 4))
        if self.random.random() < 0.3:
            parameters = map(self.add_constant, (np.float32(0.6), np.uint8(120)))
            result = self.add_node("QuantizeLinear", result, *parameters)
        types = {"int16": "int16", "float32": "float"}
        ports = ", ".join(f"{types[x.dtype.name]}[?, ?, ?] {n}" for n, x in self.inputs.items())
        return parse(f"({ports}) => ({result}) {{ {' '.join(self.lines)} }}", **self.constants)


def test_random_trees():
    fused_count = 0
    for generator in map(TreeGenerator, range(CHAIN_COUNT)):
        groups = check(generator.generate_model(), generator.inputs, claim_all="1")
        fused_count += any(len(group) > 1 for group in groups)
    assert fused_count > CHAIN_COUNT / 2


@pytest.mark.parametrize(
    "tail",
    [
        "(y, t) { t = Transpose(x)  y = Concat<axis=0>(t, x) }",
        "(y) { t = Transpose(x)  y = Concat<axis=0>(t, t) }",
        """(y, float[?, ?] z) { t = Transpose(x)  y = Concat<axis=0>(t, x)
            z = If(flag) <then_branch = a () => (float[?, ?] p) { p = Neg(t) },
                          else_branch = b () => (float[?, ?] q) { q = Abs(t) }> }""",
    ],
)
def test_a_value_with_another_use_is_materialized(tail):
    model = parse(f"(float[n, n] x, bool flag) => {tail}")
    groups = check(model, {"x": noise(3, 3), "flag": np.array(True)}, claim_all="1")
    assert groups == [["Concat"], ["Transpose"]]


def test_two_casts_round_twice():
    model = parse(
        "(float[n] x) => (y) { a = Cast<to=10>(x)  t = Transpose(a)  y = Cast<to=11>(t) }"
    )
    x = noise(99)
    actual = sessions.create(model, plugin=True, claim_all="1").run(None, {"x": x})
    assert_same(actual, [x.astype("float16").astype("float64")])


def test_mismatched_shapes_are_refused_before_slicing():
    graph = "(float[?, ?] a, float[?, ?] b) => (y) { c = Concat<axis=0>(a, b)  y = Transpose(c) }"
    session = sessions.create(parse(graph), plugin=True, claim_all="1")
    with pytest.raises(Exception, match="dimension 1 of input 1 of Concat is 2, not 3"):
        session.run(None, {"a": noise(2, 3), "b": noise(2, 2)})
