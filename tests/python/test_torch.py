"""PyTorch's tensors, on the CPU and, where there is a GPU, on CUDA."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import axes, shapes

import prim

torch = pytest.importorskip("torch")

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
PROMOTABLE_DTYPES = [
    *(torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.bool),
    *(torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64),
]
dtypes = st.sampled_from([*PROMOTABLE_DTYPES, torch.float8_e4m3fn, torch.float8_e5m2])


def generate_tensor(shape, dtype=torch.float32, device="cpu", seed=0):
    """Column-major, with values in [0, 100)."""
    values = np.random.default_rng(seed).integers(0, 400, shape[::-1]) / 4
    return torch.tensor(values).to(dtype).to(device).permute([*reversed(range(len(shape)))])


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.device == expected.device
    # contiguous() would keep the stride of a single element, which view() refuses.
    as_bytes = (
        t.cpu().flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)
        for t in (actual, expected)
    )
    assert not actual.numel() or torch.equal(*as_bytes)


@on_each_device
@given(shape=shapes(), source=dtypes, target=dtypes)
def test_copy(device, shape, source, target):
    x = generate_tensor(shape, source, device)
    actual = prim.copy(x, target)
    assert_same_bits(actual, x.to(target))
    assert actual.is_contiguous()


@on_each_device
@given(
    data=st.data(),
    shape=shapes(min_rank=1, min_extent=1),
    source_dtypes=st.lists(st.sampled_from(PROMOTABLE_DTYPES), min_size=1, max_size=3),
)
def test_concat_and_stack(device, data, shape, source_dtypes):
    axis = data.draw(axes(len(shape)))
    xs = [generate_tensor(shape, dtype, device, seed) for seed, dtype in enumerate(source_dtypes)]
    assert_same_bits(prim.concat(xs, axis), torch.cat(xs, axis))
    assert_same_bits(prim.stack(xs, axis), torch.stack(xs, axis))


@on_each_device
@settings(max_examples=30)
@given(data=st.data(), shape=shapes(min_rank=1, min_extent=1))
def test_split_pad_tile_take_put(device, data, shape):
    x, axis = generate_tensor(shape, torch.bfloat16, device), data.draw(axes(len(shape)))
    for actual, expected in zip(prim.split(x, [1], axis), x.tensor_split([1], axis), strict=True):
        assert_same_bits(actual, expected)
    expected = torch.nn.functional.pad(x, (1, 2) * x.ndim, value=0.5)
    assert_same_bits(prim.pad(x, (1, 2), constant_values=0.5), expected)
    assert_same_bits(prim.tile(x, (2, 3)), x.tile((2, 3)))
    indices = torch.tensor(data.draw(st.permutations(range(shape[axis]))), device=device)
    assert_same_bits(prim.take(x, indices, axis), x.index_select(axis, indices))
    out = torch.zeros_like(x)
    prim.put(out, indices, x, axis)
    assert_same_bits(out, torch.zeros_like(x).index_copy(axis, indices, x))


@on_each_device
@pytest.mark.parametrize("groups", [(1, 128), None])
def test_quantization_equals_that_of_numpy_arrays(device, groups):
    x = generate_tensor((5, 256), device=device) - 50
    for dtype, extent in (("f8_e4m3", 256), ("f4_e2m1", 128)):
        q, scales = prim.quantize(x, dtype, groups)
        assert q.shape == (5, extent) and q.device == scales.device == x.device
        expected = prim.dequantize(*prim.quantize(x.cpu().numpy(), dtype, groups), "f32", groups)
        actual = prim.dequantize(q, scales, torch.float32, groups)
        assert_same_bits(actual, torch.tensor(expected, device=device))


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
def test_float8_overflows_as_in_pytorch(dtype):
    x = torch.tensor([470, 1e6, float("inf")])
    assert_same_bits(prim.copy(x, dtype), x.to(dtype))


def test_the_first_input_gives_the_library():
    x = generate_tensor((2, 3))
    assert_same_bits(prim.concat([x, x.numpy()]), torch.cat([x, x]))
    assert np.array_equal(prim.concat([x.numpy(), x]), torch.cat([x, x]).numpy())
    assert type(prim.concat([x.numpy(), x])) is np.ndarray


def test_autograd_is_never_bypassed_silently():
    weight, x = torch.ones(3, requires_grad=True), torch.ones(3)
    with pytest.raises(RuntimeError, match="no gradients"):
        prim.copy(weight)
    with torch.no_grad():
        assert_same_bits(prim.copy(weight), x)
    loss = (weight * x).sum()
    prim.copy(torch.zeros(3), out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def run_every_function(x, cache, indices):
    joined = prim.concat([x, prim.copy(x, "bf16", scale=0.5)], axis=1)
    left, right = prim.split(prim.tile(joined, (1, 2)), 2, axis=1, dtype=torch.float16)
    padded = prim.pad(prim.stack([left, right], -1), 1, constant_values=2.5)
    prim.put([cache], indices, [x], scale=2.0)
    q, scales = prim.quantize(x, torch.int8, (1, 4))
    out = torch.empty_like(x)
    prim.dequantize(q, scales, torch.float32, (1, 4), out)
    return padded, prim.take(cache, indices, dtype="f32"), out


def create_arguments(device, row_count=3):
    cache = torch.zeros(6, 8, dtype=torch.int8, device=device)
    indices = torch.tensor([5, 0, 2, 1][:row_count], device=device)
    return generate_tensor((row_count, 8), device=device), cache, indices


@on_each_device
def test_compile_has_no_graph_break(device):
    prim.torch.register_ops()
    compiled = torch.compile(run_every_function, fullgraph=True, backend="aot_eager")
    for row_count in (3, 4):  # the second is compiled with dynamic shapes
        arguments, eager_arguments = (create_arguments(device, row_count) for _ in range(2))
        actual = *compiled(*arguments), arguments[1]
        expected = *run_every_function(*eager_arguments), eager_arguments[1]
        for pair in zip(actual, expected, strict=True):
            assert_same_bits(*pair)


def test_fake_implementations_match():
    prim.torch.register_ops()
    x, ops = generate_tensor((3, 8)), torch.ops.libprim
    for op, *arguments in [
        (ops.copy, x, torch.float16),
        (ops.concat, [x, x.double()], -1),
        (ops.stack, [x, x], -1),
        (ops.split, x, [3, 5], -1),
        (ops.pad, x, [1, 0], [2, -1], 1, None, None),
        (ops.tile, x, [2, 1, 3]),
        (ops.take, x, torch.tensor([[1, 7]]), -2, 2, 1, None, None),
        (ops.quantize, x, torch.uint8, [1, 5], False, 2, 0.0, None),
        (ops.dequantize, x.char(), torch.ones(3, 2), None, torch.float32, [1, 4]),
    ]:
        torch.library.opcheck(op, arguments, test_utils=("test_schema", "test_faketensor"))


@needs_cuda
def test_work_goes_to_the_current_stream():
    """The source is ready only after a long kernel, and only in that stream's order."""
    x = torch.zeros(1 << 20, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        prim.copy(x, "f16")
        torch.cuda._sleep(200_000_000)
        x.fill_(3)
        assert (prim.copy(x, "f16") == 3).all()


@needs_cuda
def test_graph_capture():
    arguments, graph = create_arguments("cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        actual = run_every_function(*arguments)
    arguments[0].add_(7)
    graph.replay()
    for pair in zip(actual, run_every_function(*arguments), strict=True):
        assert_same_bits(*pair)


@needs_cuda
def test_bad_index_is_reported_by_synchronize():
    x = torch.ones(4, 2, device="cuda")
    prim.take(x, torch.tensor([1, 9], device="cuda"))
    with pytest.raises(IndexError):
        prim.synchronize(x)
    prim.synchronize(x)


@needs_cuda
def test_devices_must_match():
    x = torch.ones(4, device="cuda")
    for xs in ([x, x.cpu()], [x.cpu(), x], [x, np.ones(4, "float32")]):
        with pytest.raises(ValueError, match=r"device|cuda"):
            prim.concat(xs)
