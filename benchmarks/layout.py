"""Turns tags into strides, and blocked dimensions into several plain ones."""

import re
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, prod

Dims = tuple[int, ...]


class Unsupported(Exception):
    """A problem that a peer cannot run, and why."""


@dataclass(frozen=True)
class Layout:
    dims: Dims
    # For each dimension, the stride of each index step that has one: {1: s} where it is plain,
    # {16: s, 1: 1} where it is in blocks of 16.
    strides: tuple[dict[int, int], ...]

    def unblock(self, steps: list[list[int]]) -> tuple[Dims, Dims]:
        """The shape and strides with each dimension cut at these steps, largest first."""
        shape, strides = [], []
        for extent, own, cuts in zip(self.dims, self.strides, steps, strict=True):
            for outer, step in pairwise([extent, *cuts]):
                if outer % step:
                    raise Unsupported("no strided view describes a part of a block")
                base = max(known for known in own if known <= step)
                shape.append(outer // step)
                strides.append(own[base] * (step // base))
        return tuple(shape), tuple(strides)


def by_strides(dims: Dims, strides: Dims) -> Layout:
    return Layout(dims, tuple({1: stride} for stride in strides))


def by_tag(dims: Dims, tag: str) -> Layout:
    parts = re.fullmatch(r"([a-lA-Lx]+)((?:\d+[a-l])*)", tag)
    if not parts or "a" not in tag.lower():
        raise Unsupported(f"the benchmark does not translate the tag {tag}")
    rank = len(dims)
    before, _, after = ([_axis(c) for c in text] for text in parts[1].lower().partition("x"))
    rest = [d for d in range(rank) if d not in before + after]
    blocks = [(_axis(c), int(size)) for size, c in re.findall(r"(\d+)(.)", parts[2])]
    blocks = [(d, size) for d, size in blocks if d < rank]
    outer = [
        (d, ceil(dims[d] / prod(size for b, size in blocks if b == d)))
        for d in before + rest + after
        if d < rank
    ]
    strides: list[dict[int, int]] = [{} for _ in dims]
    steps = [1] * rank
    stride = 1
    for d, count in reversed(outer + blocks):
        strides[d][steps[d]] = stride
        steps[d] *= count
        stride *= count
    return Layout(dims, tuple(strides))


def _axis(letter: str) -> int:
    return ord(letter) - ord("a")
