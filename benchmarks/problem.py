"""Reads one of benchdnn-lite's canonical lines as a move between plain strided tensors."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import ml_dtypes
import numpy as np

from .layout import Dims, Layout, Unsupported, by_strides, by_tag

TYPES = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f8_e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "f8_e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    **{f"s{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
LARGEST_F8 = {"float8_e5m2": 57344, "float8_e4m3fn": 448}
DRIVERS = {"reorder", "slice", "concat", "stack", "split", "unstack"}
# Any other option would change the work, so a line that has one is left to prim and oneDNN.
OPTIONS = {
    *("sdt", "ddt", "stag", "dtag", "src-strides", "dst-strides", "axis", "begin", "step"),
    *("attr-scales", "attr-scratchpad", "runtime-dim-mask", "impl", "skip-impl"),
}
DEFAULT_SCALE = 0.75  # for a line that leaves the value open


@dataclass(frozen=True)
class Tensor:
    dtype: np.dtype[np.generic]
    shape: Dims
    strides: Dims  # in elements
    scale: float | None

    def limits(self) -> tuple[float, float] | None:
        """Where a conversion to this type saturates."""
        if self.dtype.kind in "iu":
            return np.iinfo(self.dtype.name).min, np.iinfo(self.dtype.name).max
        largest = LARGEST_F8.get(self.dtype.name)
        return (-largest, largest) if largest else None


@dataclass(frozen=True)
class Problem:
    """Stack is a concat, unstack a split, and reorder a slice of everything."""

    kind: Literal["concat", "split", "slice"]
    srcs: tuple[Tensor, ...]
    dsts: tuple[Tensor, ...]
    axis: int
    window: tuple[slice, ...]  # of a slice's source

    def is_bit_copy(self) -> bool:
        return all(t.dtype == self.srcs[0].dtype and not t.scale for t in self.srcs + self.dsts)


def dense_parent(tensor: Tensor) -> tuple[list[int], list[int]]:
    """The dense tensor that this is a corner of: its axes, outermost first, and their extents.

    Axis -1 stands for the gap between the elements of the innermost axis.
    """
    if min(tensor.strides) < 0:
        raise Unsupported("no negative strides")
    axes = [d for d, n in enumerate(tensor.shape) if n > 1 and tensor.strides[d]]
    axes.sort(key=lambda d: -tensor.strides[d])
    strides = [tensor.strides[d] for d in axes]
    extents = [tensor.shape[d] for d in axes[:1]]
    for d, (outer, inner) in zip(axes[1:], pairwise(strides), strict=True):
        if outer % inner or outer // inner < tensor.shape[d]:
            raise Unsupported("no dense tensor holds this view")
        extents.append(outer // inner)
    if axes and strides[-1] > 1:
        axes.append(-1)
        extents.append(strides[-1])
    # An axis without extent can lie anywhere; in its own place it needs no Transpose.
    for d in range(len(tensor.shape)):
        if d not in axes:
            place = axes.index(d - 1) + 1 if d else 0
            axes.insert(place, d)
            extents.insert(place, 1)
    return axes, extents


def parse_name(line: str) -> str:
    """The problem's name, or else the whole line."""
    name = line.split()[-1].partition("n")[2].strip('"') or line
    return "".join(c if c.isprintable() else "?" for c in name)


def parse_types(line: str) -> set[str]:
    options = _options(line)
    return {t for key in ("sdt", "ddt") for t in options.get(key, "f32").split(":")}


def parse(line: str) -> Problem:
    options = _options(line)
    driver = line.split()[0].removeprefix("--")
    if driver not in DRIVERS:
        raise Unsupported(f"the benchmark does not translate --{driver}")
    if unknown := options.keys() - OPTIONS:
        raise Unsupported(f"the benchmark does not translate --{min(unknown)}")
    parts = _shapes(line)
    rank = len(parts[0]) + (driver in ("stack", "unstack"))
    if rank == 0 or any(0 in part for part in parts):
        raise Unsupported("the benchmark does not translate scalars or empty tensors")
    axis = int(options.get("axis", 1)) % rank
    _settle_open_tag(driver, options)

    kind: Literal["concat", "split", "slice"]
    if driver in ("reorder", "slice"):
        kind, src_dims, dst_dims = "slice", parts[:1], parts[-1:]
    elif driver in ("concat", "stack"):
        parts, whole = _join(parts, axis, driver == "stack")
        kind, src_dims, dst_dims = "concat", parts, [whole]
    else:
        parts, whole = _join(parts, axis, driver == "unstack")
        kind, src_dims, dst_dims = "split", [whole], parts

    srcs = [_layout(options, "src", i, d, rank, axis) for i, d in enumerate(src_dims)]
    dsts = [_layout(options, "dst", i, d, rank, axis) for i, d in enumerate(dst_dims)]
    steps = [
        sorted({step for layout in srcs + dsts for step in layout.strides[d]}, reverse=True)
        for d in range(rank)
    ]
    problem = Problem(
        kind,
        tuple(_tensor(options, "src", i, layout, steps) for i, layout in enumerate(srcs)),
        tuple(_tensor(options, "dst", i, layout, steps) for i, layout in enumerate(dsts)),
        sum(map(len, steps[:axis])),
        _window(options, dst_dims[0], steps) if kind == "slice" else (),
    )
    return _in_memory_order(problem)


def _options(line: str) -> dict[str, str]:
    pairs = (token.removeprefix("--").partition("=") for token in line.split()[1:-1])
    return {key: value for key, _, value in pairs}


def _dims(text: str) -> Dims:
    return () if text in ("", "scalar") else tuple(map(int, text.split("x")))


def _shapes(line: str) -> list[Dims]:
    text = line.split()[-1].partition("n")[0].removesuffix("_")
    items = (item.partition("*") for item in text.split(":"))
    return [_dims(dims) for dims, _, count in items for _ in range(int(count or 1))]


def _settle_open_tag(driver: str, options: dict[str, str]) -> None:
    tag = options.get("dtag", "any" if driver == "concat" else "abx")
    if tag == "undef" or (driver == "concat" and "ddt" not in options and "dtag" not in options):
        options["ddt"] = options.get("sdt", "f32").split(":")[0]
    if tag in ("undef", "any"):
        options["dtag"] = options.get("stag", "abx") if driver == "concat" else "abx"
        if driver == "concat" and (":" in options["dtag"] or "src-strides" in options):
            raise Unsupported("the benchmark cannot tell which layout prim chooses")


def _join(parts: list[Dims], axis: int, new_axis: bool) -> tuple[list[Dims], Dims]:
    first = parts[0]
    if new_axis:
        return parts, (*first[:axis], len(parts), *first[axis:])
    parts = [part + (1,) * (len(first) - len(part)) for part in parts]
    return parts, (*first[:axis], sum(part[axis] for part in parts), *first[axis + 1 :])


def _pick(values: str, index: int) -> str:
    """An option has one value for all of a side's tensors, or one each."""
    return values.split(":")[index] if ":" in values else values


def _layout(
    options: dict[str, str], side: str, index: int, dims: Dims, rank: int, axis: int
) -> Layout:
    strides = _dims(_pick(options.get(f"{side}-strides", ""), index))
    tag = _pick(options.get(f"{side[0]}tag", "abx"), index)
    layout = by_strides(dims, strides) if strides else by_tag(dims, tag)
    if len(dims) == rank:
        return layout
    return Layout(
        (*dims[:axis], 1, *dims[axis:]), (*layout.strides[:axis], {1: 1}, *layout.strides[axis:])
    )


def _tensor(
    options: dict[str, str], side: str, index: int, layout: Layout, steps: list[list[int]]
) -> Tensor:
    type_name = _pick(options.get(f"{side[0]}dt", "f32"), index)
    if type_name not in TYPES:
        raise Unsupported(f"the benchmark does not translate {type_name}")
    scale = None
    for entry in filter(None, options.get("attr-scales", "").split("+")):
        arg, policy, *rest = entry.split(":")
        if arg in (side, f"m{side}{index}"):
            if policy not in ("common", "0") or any(field in TYPES for field in rest):
                raise Unsupported("the benchmark translates only one f32 scale for a tensor")
            scale = float(np.float32(rest[0] if rest else DEFAULT_SCALE))
    return Tensor(TYPES[type_name], *layout.unblock(steps), scale)


def _window(options: dict[str, str], box: Dims, steps: list[list[int]]) -> tuple[slice, ...]:
    begins = _dims(options.get("begin", "")) or (0,) * len(box)
    strides = _dims(options.get("step", "")) or (1,) * len(box)
    window = []
    for begin, stride, extent, cuts in zip(begins, strides, box, steps, strict=True):
        block = cuts[0]
        if stride == 0 or begin % block or (block > 1 and stride != 1):
            raise Unsupported("no strided view describes this slice")
        end = (begin + extent * stride) // block
        window.append(slice(begin // block, end if end >= 0 else None, stride))
        window += [slice(None)] * (len(cuts) - 1)
    return tuple(window)


def _in_memory_order(problem: Problem) -> Problem:
    """Peers keep their fast paths for row-major tensors, so NHWC is given to them as that."""
    guide = problem.srcs[0] if problem.kind == "split" else problem.dsts[0]
    order = sorted(range(len(guide.shape)), key=lambda d: -abs(guide.strides[d]))

    def permute(tensor: Tensor) -> Tensor:
        shape = tuple(tensor.shape[d] for d in order)
        return replace(tensor, shape=shape, strides=tuple(tensor.strides[d] for d in order))

    return Problem(
        problem.kind,
        tuple(map(permute, problem.srcs)),
        tuple(map(permute, problem.dsts)),
        order.index(problem.axis),
        tuple(problem.window[d] for d in order) if problem.window else (),
    )
