"""A problem as a function from dense arrays to new ones, for the libraries that compile it."""

from collections.abc import Sequence
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..buffers import Array, Buffers
from ..layout import Unsupported
from ..problem import Problem, Tensor, dense_parent

Value = Any  # a library's array, with NumPy's indexing and arithmetic


class Library(Protocol):
    """What the libraries spell differently. Names and arguments are NumPy's."""

    def transpose(self, value: Value, order: Sequence[int], /) -> Value: ...
    def broadcast_to(self, value: Value, shape: Sequence[int], /) -> Value: ...
    def flip(self, value: Value, axes: Sequence[int], /) -> Value: ...
    def concatenate(self, values: Sequence[Value], axis: int, /) -> Value: ...
    def astype(self, value: Value, dtype: np.dtype[np.generic], /) -> Value: ...


def inputs(buffers: Buffers) -> list[Array]:
    """The dense arrays that the sources are corners of."""
    return [_parent(*pair) for pair in zip(buffers.problem.srcs, buffers.srcs, strict=True)]


def outputs(buffers: Buffers) -> list[Array]:
    """Where the function's results belong."""
    parents = [_parent(*pair) for pair in zip(buffers.problem.dsts, buffers.dsts, strict=True)]
    if any(parent.size != dst.size for parent, dst in zip(parents, buffers.dsts, strict=True)):
        raise Unsupported("an output cannot have gaps")
    return parents


def evaluate(library: Library, problem: Problem, *parents: Value) -> list[Value]:
    values = [_view(library, *pair) for pair in zip(problem.srcs, parents, strict=True)]
    srcs, dsts = problem.srcs, problem.dsts
    if problem.kind == "concat":
        parts = [_convert(library, v, src, dsts[0]) for v, src in zip(values, srcs, strict=True)]
        values = [library.concatenate(parts, problem.axis)]
    else:
        windows = [problem.window] if problem.kind == "slice" else _split_windows(problem)
        values = [
            _convert(library, _cut(library, values[0], window), srcs[0], dst)
            for window, dst in zip(windows, dsts, strict=True)
        ]
    return [library.transpose(v, dense_parent(d)[0]) for v, d in zip(values, dsts, strict=True)]


def _parent(tensor: Tensor, array: Array) -> Array:
    _, extents = dense_parent(tensor)
    flat: Array = as_strided(array.view(f"u{array.itemsize}"), [prod(extents)], [array.itemsize])
    return flat.view(array.dtype).reshape(extents)


def _view(library: Library, tensor: Tensor, parent: Value) -> Value:
    axes, _ = dense_parent(tensor)
    corner = parent[tuple(slice(tensor.shape[d]) if d >= 0 else 0 for d in axes)]
    axes = [d for d in axes if d >= 0]
    value = library.transpose(corner, [axes.index(d) for d in sorted(axes)])
    return library.broadcast_to(value, tensor.shape)


def _split_windows(problem: Problem) -> list[tuple[slice, ...]]:
    windows, begin = [], 0
    for dst in problem.dsts:
        end = begin + dst.shape[problem.axis]
        windows.append((*[slice(None)] * problem.axis, slice(begin, end)))
        begin = end
    return windows


def _cut(library: Library, value: Value, window: tuple[slice, ...]) -> Value:
    """PyTorch takes no negative step."""
    ranges = [range(n)[cut] for n, cut in zip(value.shape, window, strict=False)]
    backwards = [d for d, r in enumerate(ranges) if r.step < 0]
    forwards = [r[::-1] if r.step < 0 else r for r in ranges]
    value = value[tuple(slice(r.start, r.stop, r.step) for r in forwards)]
    return library.flip(value, backwards) if backwards else value


def _convert(library: Library, value: Value, src: Tensor, dst: Tensor) -> Value:
    limits = dst.limits()
    if not src.scale and not dst.scale and (src.dtype == dst.dtype or not limits):
        return library.astype(value, dst.dtype)
    is_wide = np.dtype(np.float64) in (src.dtype, dst.dtype)
    value = library.astype(value, np.dtype("float64" if is_wide else "float32"))
    if src.scale:
        value = value * src.scale
    if dst.scale:
        value = value / dst.scale
    if dst.dtype.kind in "iu":
        value = value.round()
    if limits:
        value = value.clip(float(limits[0]), float(limits[1]))
    return library.astype(value, dst.dtype)
