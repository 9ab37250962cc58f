"""The kernels against ONNX Runtime's own, or NumPy, on shapes that are known only at run time."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from running import assert_same, element_type, one_node, run, run_node

from benchmarks.plugin import sessions
from benchmarks.plugin.models import parse

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NIBBLES = [ml_dtypes.int4, ml_dtypes.uint4]
FLOATS = ["float64", "float32", "float16", ml_dtypes.bfloat16]
ROUNDS = 60


@pytest.fixture
def random():
    return np.random.default_rng(0)


def tensor(random, shape, dtype="float32"):
    return random.integers(-100, 100, shape).astype(dtype)


def generate_shape(random, smallest=0):
    return random.integers(smallest, 6, random.integers(1, 5))


def check(op, arrays, opset=21, noutputs=1, **attributes):
    expected = run_node(op, arrays, opset, noutputs, plugin=False, **attributes)
    assert_same(run_node(op, arrays, opset, noutputs, **attributes), expected)


def check_many(op, draw, opset=21, noutputs=1, **attributes):
    """One pair of sessions takes every shape that `draw` gives."""
    model = one_node(op, draw(), opset, noutputs, **attributes)
    stock, plugged = (
        sessions.create(model, plugin=plugin, claim_all="1") for plugin in (False, True)
    )
    assert sessions.list_claimed(plugged) == [op]
    for _ in range(ROUNDS):
        arrays = [array for array in draw() if array is not None]
        assert_same(run(plugged, *arrays), run(stock, *arrays))


@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("axis", [0, -1])
def test_concat(random, opset, axis):
    def draw():
        shapes = np.tile(generate_shape(random), (3, 1))
        shapes[:, axis] = random.integers(0, 4, 3)
        return [tensor(random, shape) for shape in shapes]

    check_many("Concat", draw, opset, axis=axis)


def test_concat_ignores_the_shape_of_an_input_that_adds_nothing(random):
    check("Concat", [tensor(random, (1, 0, 1)), tensor(random, (2, 3, 4))], axis=1)


def test_concat_of_a_thousand_inputs(random):
    check("Concat", [tensor(random, (3, 1 + i % 5)) for i in range(1000)], axis=1)


def test_split(random):
    def draw():
        sizes = random.integers(0, 5, 3)
        return [tensor(random, (*generate_shape(random), sizes.sum())), sizes]

    check_many("Split", draw, noutputs=3, axis=-1)
    check_many("Split", lambda: [tensor(random, (3 * random.integers(5), 2))], 13, 3)
    check_many("Split", lambda: [tensor(random, random.integers(5, 40))], 18, 3, num_outputs=3)


@pytest.mark.parametrize("index_type", ["int32", "int64"])
def test_slice(random, index_type):
    limits = np.iinfo(index_type)
    bounds = np.array([*range(-7, 8), limits.min, limits.max], index_type)

    def draw():
        shape = generate_shape(random, 1)
        axes = random.permutation(len(shape))[: random.integers(1, 3)]
        axes -= len(shape) * random.integers(2, size=len(axes))
        steps = random.choice([-3, -2, -1, 1, 1, 2, 9], len(axes))
        lists = [*random.choice(bounds, (2, len(axes))), axes, steps]
        return [tensor(random, shape), *(values.astype(index_type) for values in lists)]

    check_many("Slice", draw)


def test_slice_with_steps_and_no_axes(random):
    check("Slice", [tensor(random, (5, 6)), [4, 0], [0, 6], None, [-1, 2]])


def test_transpose(random):
    check_many("Transpose", lambda: [tensor(random, generate_shape(random))])
    for perm in itertools.permutations(range(4)):
        check("Transpose", [tensor(random, (2, 3, 4, 5))], perm=perm)


def test_expand(random):
    for _ in range(ROUNDS):
        whole = generate_shape(random)
        held, asked = (np.where(random.integers(2, size=len(whole)), whole, 1) for _ in range(2))
        x, asked = tensor(random, held[random.integers(2) :]), asked[random.integers(2) :]
        expected = np.broadcast_to(x, np.broadcast_shapes(x.shape, asked))
        assert_same(run_node("Expand", [x, asked]), [expected])


def test_tile(random):
    def draw():
        shape = generate_shape(random)
        return [tensor(random, shape), random.integers(0, 4, len(shape))]

    check_many("Tile", draw)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad(random, mode):
    extra = {"constant_values": 7} if mode == "constant" else {}
    for _ in range(ROUNDS):
        x = tensor(random, 2 + generate_shape(random, 1))
        pads = random.integers(-1, 9, (2, x.ndim))
        kept = (slice(max(-a, 0), n + min(b, 0)) for a, b, n in zip(*pads, x.shape, strict=True))
        expected = np.pad(x[tuple(kept)], np.maximum(pads.T, 0), mode, **extra)
        assert_same(run_node("Pad", [x, pads.ravel(), np.float32(7)], mode=mode), [expected])


@pytest.mark.parametrize("pads", [[-4, 1, 2, 0], [0, 7, 0, -6], [-5, 9, 9, -5], [-3, 0, 1, 0]])
def test_pad_that_crops_all_of_its_input(random, pads):
    check("Pad", [tensor(random, (3, 4)), pads, np.float32(7)])


def test_pad_with_optional_inputs(random):
    check("Pad", [tensor(random, (2, 3)), [1, 2], None, np.array([-1], "int32")])
    check("Pad", [tensor(random, (0, 3)), [1, 0, 1, 2], np.array([5], "float32")])


@pytest.mark.parametrize("block", [1, 2, 3])
def test_depth_and_space(random, block):
    def draw(*factors):
        return lambda: [tensor(random, random.integers(1, 4, 4) * factors)]

    for mode in ("DCR", "CRD"):
        check_many("DepthToSpace", draw(1, block**2, 1, 1), blocksize=block, mode=mode)
    check_many("SpaceToDepth", draw(1, 1, block, block), blocksize=block)
    check("DepthToSpace", [tensor(random, (0, block**2, 2, 2))], blocksize=block)


@pytest.mark.parametrize(
    ("op", "opset", "noutputs", "attributes"),
    [
        ("Slice", 9, 1, {"starts": [1, -3], "ends": [1000, -1], "axes": [0, 3]}),
        ("Slice", 9, 1, {"starts": [1], "ends": [2]}),
        ("Split", 7, 2, {"split": [1, 3], "axis": 1}),
        ("Split", 11, 2, {"split": [4, 2], "axis": -1}),
        ("Split", 11, 2, {}),
        ("Pad", 7, 1, {"pads": [0, 1, 2, -1, 1, 0, 0, 3], "value": 1.5}),
        ("Pad", 10, 1, {"pads": [0, 0, 1, 2, 0, 0, 2, 1], "mode": "reflect"}),
        ("Transpose", 7, 1, {"perm": [0, 2, 3, 1]}),
        ("DepthToSpace", 7, 1, {"blocksize": 2}),
        ("SpaceToDepth", 7, 1, {"blocksize": 2}),
        ("Cast", 7, 1, {"to": element_type("int32")}),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_old_opsets(random, op, opset, noutputs, attributes, dtype):
    check(op, [tensor(random, (2, 4, 4, 6), dtype)], opset, noutputs, **attributes)


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS, "bool"])
def test_moves_take_every_type(random, dtype):
    x = tensor(random, (3, 5), dtype)
    assert_same(run_node("Concat", [x, x], axis=1), [np.hstack([x, x])])
    assert_same(run_node("Tile", [x, [2, 3]]), [np.tile(x, (2, 3))])


@pytest.mark.parametrize("dtype", NIBBLES)
def test_moves_of_nibbles(random, dtype):
    x = tensor(random, (3, 5), dtype)
    assert_same(run_node("Transpose", [x]), [x.T])
    assert_same(
        run_node("Pad", [x, [1, 1, 0, 1]], mode="edge"), [np.pad(x, [(1, 0), (1, 1)], "edge")]
    )


@pytest.mark.parametrize("source", [*INTEGERS, *NIBBLES])
def test_casts_between_integers_wrap(random, source):
    x = random.integers(-(2**63), 2**63, 101).astype(source)
    for target in (*INTEGERS, *NIBBLES, "bool", "float32"):
        if target != source:
            check("Cast", [x], to=element_type(target))


@pytest.mark.parametrize("source", [*FLOATS, "bool"])
def test_casts_from_reals_truncate(random, source):
    x = (random.integers(0, 500, (7, 11)) / 4).astype(source)
    for target in (*INTEGERS, *FLOATS, "bool"):
        if target != source:
            check("Cast", [x], to=element_type(target))
    check("Cast", [-x.astype("float32")], to=element_type("int8"))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
@pytest.mark.parametrize("target", ["float16", "int8", ml_dtypes.int4])
def test_casts_of_scalars_and_of_nothing(shape, target):
    check("Cast", [np.full(shape, 3, "float32")], to=element_type(target))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", *NIBBLES])
@pytest.mark.parametrize(
    ("scale_shape", "attributes"),
    [
        ((), {}),
        ((1,), {"axis": 7}),
        ((3,), {"axis": 0}),
        ((7,), {}),
        ((5,), {"axis": -1}),
        ((3, 2, 5), {"block_size": 4}),
        ((3, 7, 3), {"block_size": 2, "axis": 2}),
    ],
)
def test_quantization(random, dtype, scale_shape, attributes):
    scale = np.asarray(random.uniform(0.5, 9, scale_shape), "float32")
    zero_point = np.asarray(random.integers(0, 7, scale_shape)).astype(dtype)
    real = random.uniform(-300, 300, (3, 7, 5)).astype("float32")
    check("QuantizeLinear", [real, scale, zero_point], **attributes)
    for optional in ([zero_point], [np.zeros_like(zero_point)], []):
        x = tensor(random, real.shape, dtype)
        check("DequantizeLinear", [x, scale, *optional], **attributes)


@pytest.mark.parametrize("opset", [10, 13, 19])
def test_quantization_in_old_opsets(random, opset):
    scale = np.float32(0.3)
    check_many("QuantizeLinear", lambda: [tensor(random, generate_shape(random)), scale], opset)
    check("DequantizeLinear", [tensor(random, 9, "int32"), scale, np.int32(0)], opset)


def test_quantization_of_f16(random):
    scale, zero_point = np.float16(0.37), np.int8(3)
    x = tensor(random, 99, "float16")
    expected = np.clip(np.rint(x / np.float32(scale)) + 3, -128, 127).astype("int8")
    actual = run_node("QuantizeLinear", [x, scale, zero_point], 23, precision=element_type("f4"))
    assert_same(actual, [expected])
    check("DequantizeLinear", [tensor(random, 99, "int8"), scale, zero_point])


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_a_zero_point_of_negative_zero(dtype):
    x, scale, zero_point = np.array([1, -3, 8], "float32"), np.float32(2), np.array(-0.0, dtype)
    expected = (x / scale).astype(dtype)
    assert_same(run_node("QuantizeLinear", [x, scale, zero_point]), [expected])
    assert_same(run_node("DequantizeLinear", [expected, scale, zero_point]), [x])


@pytest.mark.parametrize(
    ("op", "arrays", "attributes"),
    [
        # ONNX divides in f16 here, which gives 2; f32 gives 3.
        ("QuantizeLinear", [np.float16(0.25), np.float16(0.1)], {}),
        ("Cast", [np.float32("-nan")], {"to": element_type("float8_e4m3fn"), "saturate": 0}),
        ("Cast", [np.float32("-nan")], {"to": element_type("float8_e5m2"), "saturate": 0}),
    ],
)
def test_nodes_whose_result_would_differ_are_never_claimed(op, arrays, attributes):
    model = one_node(op, arrays, 21, **attributes)
    assert sessions.list_claimed(sessions.create(model, plugin=True, claim_all="1")) == []


@pytest.mark.parametrize("count", [1, 2047, 2048, 1 << 20])
@pytest.mark.parametrize("target", ["uint32", "uint8", "int32"])
def test_out_of_range_casts_do_not_depend_on_size(count, target):
    to = element_type(target)
    model = parse(f"(float16[{count}] x) => (y) {{ y = Cast<to={to}>(x) }}")
    x = np.resize(np.array([-1.5, np.inf, np.nan], "float16"), count)
    assert_same(*(run(sessions.create(model, plugin=plugin), x) for plugin in (True, False)))


@pytest.mark.parametrize("index_type", ["int32", "int64"])
@pytest.mark.parametrize("axis", [0, -1])
def test_gather(random, index_type, axis):
    def draw():
        shape = generate_shape(random, 1)
        indices = random.integers(-shape[axis], shape[axis], generate_shape(random)[1:], index_type)
        return [tensor(random, shape), indices]

    check_many("Gather", draw, axis=axis)


def test_dynamic_quantization(random):
    def draw():
        x = random.normal(random.choice([-9, 0, 0, 9]), 2, generate_shape(random, 1))
        return [(x * (random.random() < 0.9)).astype("float32")]

    check_many("DynamicQuantizeLinear", draw, noutputs=3)


def test_types_and_ranks_that_prim_lacks_stay_with_onnx_runtime():
    words = np.array(["a", "b"], object)
    session = sessions.create(one_node("Concat", [words, words], 21, axis=0), plugin=True)
    assert sessions.list_claimed(session) == []
    assert session.run(None, {"x0": words, "x1": words})[0].tolist() == ["a", "b", "a", "b"]

    dims = "1," * 32 + "2"
    model = parse(f"(float[{dims}] x) => (float[2,{dims[:-2]}] y) {{ y = Transpose(x) }}")
    assert sessions.list_claimed(sessions.create(model, plugin=True)) == []
