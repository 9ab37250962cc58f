"""A problem's memory, as NumPy views that the peers share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .problem import Problem, Tensor

Array = NDArray[Any]
ALIGNMENT = 64
PATTERN_LENGTH = 65521  # a prime, so that no misplaced row or plane meets its own values


@dataclass(frozen=True)
class Move:
    src: Tensor
    dst: Tensor
    src_view: Array
    dst_view: Array


class Buffers:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        random = np.random.default_rng(0)
        self.srcs = [_allocate(t, _pattern(t, random)) for t in problem.srcs]
        self.dsts = [_allocate(t, np.zeros(PATTERN_LENGTH, t.dtype)) for t in problem.dsts]

    def moves(self) -> list[Move]:
        """Each part, as two views of one shape."""
        problem = self.problem
        if problem.kind == "slice":
            view = self.srcs[0][problem.window]
            return [Move(problem.srcs[0], problem.dsts[0], view, self.dsts[0])]
        parts = problem.srcs if problem.kind == "concat" else problem.dsts
        cuts = np.cumsum([part.shape[problem.axis] for part in parts[:-1]], dtype=int)
        if problem.kind == "concat":
            views = zip(parts, self.srcs, np.split(self.dsts[0], cuts, problem.axis), strict=True)
            return [Move(part, problem.dsts[0], src, dst) for part, src, dst in views]
        views = zip(parts, np.split(self.srcs[0], cuts, problem.axis), self.dsts, strict=True)
        return [Move(problem.srcs[0], part, src, dst) for part, src, dst in views]


def bits(array: Array) -> Array:
    return array.view(f"uint{8 * array.itemsize}")


def _pattern(tensor: Tensor, random: np.random.Generator) -> Array:
    """Wide enough that a peer must round and saturate, and free of slow or special values."""
    values = random.uniform(0 if tensor.dtype.kind == "u" else -600, 600, PATTERN_LENGTH)
    if limits := tensor.limits():
        values *= min(1, limits[1] / 600)
    return values.astype(tensor.dtype)


def _allocate(tensor: Tensor, pattern: Array) -> Array:
    size = tensor.dtype.itemsize
    axes = [(n, stride) for n, stride in zip(tensor.shape, tensor.strides, strict=True) if n > 1]
    before = sum((1 - n) * stride for n, stride in axes if stride < 0)
    span = 1 + sum((n - 1) * abs(stride) for n, stride in axes)
    # A peer without strides reads a view out of its whole parent.
    count = max([span, *(n * abs(stride) for n, stride in axes)])
    # From 4 MiB on, NumPy's allocator asks for huge pages, as benchdnn-lite does.
    raw = np.empty(count * size + ALIGNMENT, np.uint8)
    memory = raw[-raw.ctypes.data % ALIGNMENT :][: count * size]
    memory[:] = np.resize(pattern.view(np.uint8), memory.size)
    strides = [stride * size for stride in tensor.strides]
    return np.ndarray(tensor.shape, tensor.dtype, memory, before * size, strides)
