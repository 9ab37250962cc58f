"""Importing this registers the operators, and routes traced calls of prim's functions to them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from . import _core, _functions
from ._libraries import DTYPE_NAMES, TorchLibrary, get_type_name

_library = TorchLibrary()
_DTYPES = {
    name: _library.get_dtype(type_name)
    for type_name, dtype_name in DTYPE_NAMES.items()
    if type_name not in ("s4", "u4")
    for name in (type_name, dtype_name)
}
_PACKED_DTYPE = _DTYPES["f4_e2m1"]


def _get_shape(x: Tensor) -> tuple[int, ...]:
    """In elements, of which a packed dtype has two."""
    return (*x.shape[:-1], 2 * x.shape[-1]) if x.dtype == _PACKED_DTYPE else tuple(x.shape)


def _allocate_fake(x: Tensor, shape: Sequence[int], dtype: torch.dtype | None) -> Tensor:
    result: Tensor = _library.allocate(x, tuple(shape), get_type_name(dtype or x.dtype))
    return result


def _define_op(name: str, mutates_args: Sequence[str] = ()) -> Any:
    """PyTorch reserves the namespace `prim`, and fails on an argument named `mode`."""
    return torch.library.custom_op(f"libprim::{name}", mutates_args=mutates_args)


@_define_op("copy")
def copy_op(
    x: Tensor,
    dtype: torch.dtype | None = None,
    scale: Tensor | None = None,
    zero_point: Tensor | None = None,
) -> Tensor:
    return _functions.copy(x, dtype, None, scale, zero_point)


@copy_op.register_fake
def _(x: Tensor, dtype: Any = None, scale: Any = None, zero_point: Any = None) -> Tensor:
    return _allocate_fake(x, _get_shape(x), dtype)


@_define_op("concat")
def concat_op(xs: Sequence[Tensor], axis: int = 0, dtype: torch.dtype | None = None) -> Tensor:
    return _functions.concat(xs, axis, dtype)


@concat_op.register_fake
def _(xs: Sequence[Tensor], axis: int = 0, dtype: Any = None) -> Tensor:
    shape = list(_get_shape(xs[0]))
    shape[axis] = sum(_get_shape(x)[axis] for x in xs)
    return _allocate_fake(xs[0], shape, dtype or _library.promote_types(xs))


@_define_op("stack")
def stack_op(xs: Sequence[Tensor], axis: int = 0, dtype: torch.dtype | None = None) -> Tensor:
    return _functions.stack(xs, axis, dtype)


@stack_op.register_fake
def _(xs: Sequence[Tensor], axis: int = 0, dtype: Any = None) -> Tensor:
    shape = list(_get_shape(xs[0]))
    shape.insert(axis % (len(shape) + 1), len(xs))
    return _allocate_fake(xs[0], shape, dtype or _library.promote_types(xs))


@_define_op("split")
def split_op(
    x: Tensor, sizes: Sequence[int], axis: int = 0, dtype: torch.dtype | None = None
) -> list[Tensor]:
    return _core.split(x, tuple(sizes), axis, dtype, None)


@split_op.register_fake
def _(x: Tensor, sizes: Sequence[int], axis: int = 0, dtype: Any = None) -> list[Tensor]:
    shape = _get_shape(x)
    axis %= len(shape)
    return [_allocate_fake(x, (*shape[:axis], n, *shape[axis + 1 :]), dtype) for n in sizes]


@_define_op("pad")
def pad_op(
    x: Tensor,
    before: Sequence[int],
    after: Sequence[int],
    pad_mode: int,
    value: Tensor | None,
    dtype: torch.dtype | None,
) -> Tensor:
    result: Tensor = _core.pad(x, tuple(before), tuple(after), pad_mode, value, dtype, None)
    return result


@pad_op.register_fake
def _(x: Tensor, before: Any, after: Any, pad_mode: int, value: Any, dtype: Any) -> Tensor:
    shape = [sum(terms) for terms in zip(_get_shape(x), before, after, strict=True)]
    return _allocate_fake(x, shape, dtype)


@_define_op("tile")
def tile_op(x: Tensor, reps: Sequence[int], dtype: torch.dtype | None = None) -> Tensor:
    return _functions.tile(x, reps, dtype)


@tile_op.register_fake
def _(x: Tensor, reps: Sequence[int], dtype: Any = None) -> Tensor:
    shape = (*[1] * (len(reps) - x.ndim), *_get_shape(x))
    repeats = (*[1] * (x.ndim - len(reps)), *reps)
    return _allocate_fake(x, [n * r for n, r in zip(shape, repeats, strict=True)], dtype)


@_define_op("take")
def take_op(
    x: Tensor,
    indices: Tensor,
    axis: int,
    axis_count: int,
    index_mode: int,
    dtype: torch.dtype | None,
    scale: Tensor | None,
) -> Tensor:
    result: Tensor = _core.take(indices, axis, axis_count, index_mode, x, dtype, None, scale)
    return result


@take_op.register_fake
def _(
    x: Tensor, indices: Tensor, axis: int, axis_count: int, index_mode: int, dtype: Any, scale: Any
) -> Tensor:
    shape = _get_shape(x)
    axis %= len(shape)
    return _allocate_fake(x, (*shape[:axis], *indices.shape, *shape[axis + axis_count :]), dtype)


@_define_op("put", mutates_args=["outs"])
def put_op(
    outs: Sequence[Tensor],
    indices: Tensor,
    xs: Sequence[Tensor],
    axis: int,
    axis_count: int,
    index_mode: int,
    scales: Sequence[Tensor | None],
) -> None:
    _core.put(indices, axis, axis_count, index_mode, tuple(outs), tuple(xs), tuple(scales))


@_define_op("quantize")
def quantize_op(
    x: Tensor,
    dtype: torch.dtype,
    groups: Sequence[int],
    is_per_tensor: bool,
    rule: int,
    min_amax: float,
    scale_dtype: torch.dtype | None,
) -> list[Tensor]:
    options = tuple(groups), is_per_tensor, rule, min_amax, scale_dtype
    return list(_core.quantize(x, dtype, *options, None, None, None))


@quantize_op.register_fake
def _(
    x: Tensor,
    dtype: torch.dtype,
    groups: Sequence[int],
    is_per_tensor: bool,
    rule: int,
    min_amax: float,
    scale_dtype: Any,
) -> list[Tensor]:
    shape = _get_shape(x)
    counts = [] if is_per_tensor else [(n + g - 1) // g for n, g in zip(shape, groups, strict=True)]
    results = [
        _allocate_fake(x, shape, dtype),
        _allocate_fake(x, counts, scale_dtype or torch.float32),
    ]
    if rule == _functions.SCALE_RULES["min_max"]:
        results.append(_allocate_fake(x, counts, dtype if dtype.itemsize <= 2 else torch.int32))
    return results


@_define_op("dequantize")
def dequantize_op(
    q: Tensor, scales: Tensor, zero_points: Tensor | None, dtype: torch.dtype, groups: Sequence[int]
) -> Tensor:
    result: Tensor = _core.dequantize(q, scales, zero_points, dtype, tuple(groups), None)
    return result


@dequantize_op.register_fake
def _(q: Tensor, scales: Any, zero_points: Any, dtype: Any, groups: Any) -> Tensor:
    return _allocate_fake(q, _get_shape(q), dtype)


def _resolve_dtype(dtype: Any, out: Tensor | None) -> Any:
    if dtype is None:
        return None if out is None else out.dtype
    dtype = _DTYPES[dtype] if isinstance(dtype, str) else dtype
    if out is not None and out.dtype != dtype:
        raise TypeError(f"dtype is {dtype}, but out has type {out.dtype}")
    return dtype


def _convert_to_tensor(value: Any, like: Tensor, dtype: torch.dtype | None = None) -> Any:
    if value is None or isinstance(value, Tensor):
        return value
    return torch.as_tensor(value, dtype=dtype, device=like.device)


def _store(result: Tensor, out: Tensor | None) -> Tensor:
    return result if out is None else out.copy_(result)


class TracedCore:
    """_core's interface over the operators. An `out` receives a copy of their result."""

    get_shape = staticmethod(_get_shape)

    def copy(self, x: Any, dtype: Any, out: Any, scale: Any, zero_point: Any) -> Any:
        parameters = _convert_to_tensor(scale, x), _convert_to_tensor(zero_point, x)
        x = x if out is None else x.expand(out.shape)
        return _store(copy_op(x, _resolve_dtype(dtype, out), *parameters), out)

    def concat(self, xs: Any, axis: int, dtype: Any, out: Any) -> Any:
        return _store(concat_op(list(xs), axis, _resolve_dtype(dtype, out)), out)

    def stack(self, xs: Any, axis: int, dtype: Any, out: Any) -> Any:
        return _store(stack_op(list(xs), axis, _resolve_dtype(dtype, out)), out)

    def split(self, x: Any, sizes: Any, axis: int, dtype: Any, outs: Any) -> Any:
        outs = outs or [None] * len(sizes)
        results = split_op(x, sizes, axis, _resolve_dtype(dtype, outs[0]))
        return [_store(result, out) for result, out in zip(results, outs, strict=True)]

    def pad(
        self, x: Any, before: Any, after: Any, mode: int, value: Any, dtype: Any, out: Any
    ) -> Any:
        value = _convert_to_tensor(value, x, torch.float64 if isinstance(value, float) else None)
        return _store(pad_op(x, before, after, mode, value, _resolve_dtype(dtype, out)), out)

    def tile(self, x: Any, repeats: Any, dtype: Any, out: Any) -> Any:
        return _store(tile_op(x, repeats, _resolve_dtype(dtype, out)), out)

    def take(self, indices: Any, *arguments: Any) -> Any:
        *options, x, dtype, out, scale = arguments
        indices, scale = _convert_to_tensor(indices, x), _convert_to_tensor(scale, x)
        return _store(take_op(x, indices, *options, _resolve_dtype(dtype, out), scale), out)

    def put(self, indices: Any, *arguments: Any) -> None:
        *options, outs, xs, scales = arguments
        scales = [_convert_to_tensor(scale, outs[0]) for scale in scales]
        put_op(list(outs), _convert_to_tensor(indices, outs[0]), list(xs), *options, scales)

    def quantize(self, x: Any, dtype: Any, *arguments: Any) -> Any:
        *options, scale_dtype, q, scales, zero_points = arguments
        results = quantize_op(
            x, _resolve_dtype(dtype, q), *options, _resolve_dtype(scale_dtype, scales)
        )
        outs = q, scales, zero_points
        return tuple([_store(result, outs[i]) for i, result in enumerate(results)])

    def dequantize(
        self, q: Any, scales: Any, zero_points: Any, dtype: Any, groups: Any, out: Any
    ) -> Any:
        parameters = _convert_to_tensor(scales, q), _convert_to_tensor(zero_points, q)
        dtype = _resolve_dtype(dtype, out) or torch.float32
        return _store(dequantize_op(q, *parameters, dtype, groups), out)


class Dispatcher:
    """Eager calls still go straight to the extension."""

    def __init__(self) -> None:
        self.traced_core = TracedCore()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.traced_core if is_dynamo_compiling() else _core, name)


_functions.backend = Dispatcher()  # type: ignore[assignment]
