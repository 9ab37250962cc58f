"""The public functions. They normalize their arguments, and the extension does the rest."""

from collections.abc import Sequence
from itertools import pairwise
from math import copysign
from operator import index
from typing import Any, Literal, SupportsIndex, TypeVar

from numpy.exceptions import AxisError

from . import _core

Array = TypeVar("Array")
DType = Any
Parameter = Any  # a number, a nested list of numbers, or an array
Axes = SupportsIndex | Sequence[SupportsIndex]
Groups = Sequence[SupportsIndex] | None
PadMode = Literal["constant", "edge", "reflect", "wrap", "symmetric"]
IndexMode = Literal["strict", "from_end", "skip_negative"]
ScaleRule = Literal["absmax", "min_max", "mx_floor", "mx_ceil", "signed_max"]

# The values of the enumerations in prim.h.
PAD_MODES = {"constant": 0, "edge": 1, "reflect": 2, "wrap": 3, "symmetric": 4}
INDEX_MODES = {"strict": 0, "from_end": 1, "skip_negative": 2}
SCALE_RULES = {"absmax": 1, "min_max": 2, "mx_floor": 3, "mx_ceil": 4, "signed_max": 5}
MAX_TENSORS = 1 << 20

# prim.torch.register_ops replaces this with an object that torch.compile can trace.
backend = _core


def copy(
    x: Array,
    dtype: DType = None,
    out: Array | None = None,
    scale: Parameter = None,
    zero_point: Parameter = None,
) -> Array:
    """Copies `x` to a new contiguous array, or broadcasts it to `out`.

    `scale` and `zero_point` broadcast too. With either, a result of a floating-point type of 16
    bits or more is `(x - zero_point) * scale`. Any other is quantized: `round(x / scale) +
    zero_point`, saturated.
    """
    result: Array = backend.copy(x, dtype, out, scale, zero_point)
    return result


def concat(
    xs: Sequence[Array], axis: int = 0, dtype: DType = None, out: Array | None = None
) -> Array:
    """Joins arrays along an axis that they have, as `numpy.concatenate`."""
    result: Array = backend.concat(xs, axis, dtype, out)
    return result


def stack(
    xs: Sequence[Array], axis: int = 0, dtype: DType = None, out: Array | None = None
) -> Array:
    """Joins arrays of one shape along a new axis, as `numpy.stack`."""
    result: Array = backend.stack(xs, axis, dtype, out)
    return result


def split(
    x: Array,
    indices_or_sections: SupportsIndex | Sequence[SupportsIndex],
    axis: int = 0,
    dtype: DType = None,
    out: Sequence[Array] | None = None,
) -> list[Array]:
    """Copies `x` to equal sections, or to the parts between indices, as `numpy.split`."""
    shape = backend.get_shape(x)
    if not -len(shape) <= axis < len(shape):
        raise AxisError(axis, len(shape))
    sizes = _get_split_sizes(indices_or_sections, shape[axis])
    if out is not None and len(out) != len(sizes):
        raise ValueError(f"out has {len(out)} arrays, but the split has {len(sizes)} parts")
    return backend.split(x, sizes, axis, dtype, None if out is None else tuple(out))


def pad(
    x: Array,
    pad_width: Any,
    mode: PadMode = "constant",
    constant_values: Parameter = 0,
    dtype: DType = None,
    out: Array | None = None,
) -> Array:
    """Adds borders, as `numpy.pad`. A negative width crops. `constant_values` is one scalar."""
    before, after = _get_pad_widths(pad_width, len(backend.get_shape(x)))
    is_zero = isinstance(constant_values, (int, float)) and (
        constant_values == 0 and copysign(1, constant_values) > 0
    )
    if mode != "constant" and not is_zero:
        raise ValueError(f"constant_values is {constant_values!r}, but mode is {mode!r}")
    value = None if is_zero else constant_values
    mode_code = _look_up_option("mode", mode, PAD_MODES)
    result: Array = backend.pad(x, before, after, mode_code, value, dtype, out)
    return result


def tile(x: Array, reps: Axes, dtype: DType = None, out: Array | None = None) -> Array:
    """Repeats `x` along each axis, as `numpy.tile`."""
    repeats = _convert_to_integers(reps)
    if min((0, *repeats)) < 0:
        raise ValueError(f"reps is {repeats}, but must not be negative")
    repeats = (1,) * (len(backend.get_shape(x)) - len(repeats)) + repeats
    result: Array = backend.tile(x, repeats, dtype, out)
    return result


def take(
    x: Array,
    indices: Parameter,
    axis: Axes = 0,
    dtype: DType = None,
    out: Array | None = None,
    mode: IndexMode = "from_end",
    *,
    scale: Parameter = None,
) -> Array:
    """Gathers along an axis, as `numpy.take`. `scale` is as in `copy`.

    `axis` may be a tuple of adjacent axes, over which an index counts in row-major order. A
    negative index is an error ("strict"), counts from the end, or gives zeros ("skip_negative").
    """
    first_axis, axis_count = _get_axis_range(axis)
    mode_code = _look_up_option("mode", mode, INDEX_MODES)
    result: Array = backend.take(indices, first_axis, axis_count, mode_code, x, dtype, out, scale)
    return result


def put(
    out: Array | Sequence[Array],
    indices: Parameter,
    x: Array | Sequence[Array],
    axis: Axes = 0,
    scale: Parameter = None,
    mode: IndexMode = "from_end",
) -> None:
    """Scatters `x` into `out`, the inverse of `take`. Of equal indices the last wins.

    `out` and `x` may be lists, which move in one launch; `scale` may then be a list too.
    """
    first_axis, axis_count = _get_axis_range(axis)
    mode_code = _look_up_option("mode", mode, INDEX_MODES)
    if not isinstance(out, (list, tuple)):
        backend.put(indices, first_axis, axis_count, mode_code, (out,), (x,), (scale,))
        return
    if not isinstance(x, (list, tuple)):
        raise TypeError(f"out is a list, but x is a {type(x).__name__}")
    scales = tuple(scale) if isinstance(scale, (list, tuple)) else (scale,) * len(out)
    if len(x) != len(out) or len(scales) != len(out):
        raise ValueError(f"out has {len(out)} entries, x has {len(x)} and scale has {len(scales)}")
    if len({entry is None for entry in scales}) > 1:  # rounding is one setting for the launch
        raise ValueError("scale must be given for every entry of out, or for none")
    backend.put(indices, first_axis, axis_count, mode_code, tuple(out), tuple(x), scales)


def quantize(
    x: Array,
    dtype: DType,
    groups: Groups = (1, 128),
    rule: ScaleRule = "absmax",
    scale_dtype: DType = None,
    out: Array | Sequence[Array | None] | None = None,
    *,
    min_amax: float = 0.0,
) -> tuple[Array, ...]:
    """Computes a scale for each group, and quantizes with it. Returns `(q, scales)`, or under the
    rule "min_max" `(q, scales, zero_points)`. `out` is `q`, or such a tuple.

    `groups` gives a group's extents in the last axes, with -1 for a whole axis. None gives one
    scale, of rank 0. `scale_dtype` defaults to that of the scales in `out`, or else to f32.
    """
    rule_code = _look_up_option("rule", rule, SCALE_RULES)
    outs = tuple(out) if isinstance(out, (list, tuple)) else (out,)
    if len(outs) > 2 + (rule == "min_max"):
        raise ValueError(f"out has {len(outs)} arrays, more than the rule {rule!r} returns")
    q, scales, zero_points = (*outs, None, None, None)[:3]
    extents = _get_group_extents(groups, backend.get_shape(x))
    return backend.quantize(
        x, dtype, extents, groups is None, rule_code, min_amax, scale_dtype, q, scales, zero_points
    )


def dequantize(
    q: Array,
    scales: Parameter,
    dtype: DType,
    groups: Groups = (1, 128),
    out: Array | None = None,
    *,
    zero_points: Parameter = None,
) -> Array:
    """Returns `(q - zero_points) * scales`, with the `groups` of `quantize`."""
    extents = _get_group_extents(groups, backend.get_shape(q))
    result: Array = backend.dequantize(q, scales, zero_points, dtype, extents, out)
    return result


def set_num_threads(n: int) -> None:
    """Limits each later call on the CPU to `n` threads. 0, the default, allows one for each CPU."""
    _core.set_num_threads(n)


def synchronize(x: object) -> None:
    """Waits for the current stream of the device of `x`, and raises IndexError if `take` or `put`
    met a bad index there. On the CPU those calls raise it themselves."""
    _core.synchronize(x)


def _look_up_option(parameter: str, name: str, options: dict[str, int]) -> int:
    if name not in options:
        raise ValueError(f"{parameter} is {name!r}, but must be one of {', '.join(options)}")
    return options[name]


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, (list, tuple, range)) and not getattr(value, "ndim", 0)


def _convert_to_integers(value: Any) -> tuple[int, ...]:
    return (index(value),) if _is_scalar(value) else tuple([index(entry) for entry in value])


def _get_axis_range(axis: Axes) -> tuple[int, int]:
    """The first axis, and the number of axes."""
    if isinstance(axis, int):
        return axis, 1
    axes = _convert_to_integers(axis)
    if not axes or axes != tuple(range(axes[0], axes[0] + len(axes))):
        raise ValueError(f"axis is {axes}, but must be adjacent axes in ascending order")
    return axes[0], len(axes)


def _get_split_sizes(indices_or_sections: Any, extent: int) -> tuple[int, ...]:
    if _is_scalar(indices_or_sections):
        count = index(indices_or_sections)
        if not 1 <= count <= MAX_TENSORS or extent % count:
            raise ValueError(f"an axis of {extent} does not split into {count} equal sections")
        return (extent // count,) * count
    indices = _convert_to_integers(indices_or_sections)
    bounds = [0, *(max(i + extent, 0) if i < 0 else min(i, extent) for i in indices), extent]
    sizes = tuple([end - start for start, end in pairwise(bounds)])
    if min(sizes) < 0:
        raise ValueError(f"the indices {indices} are not ascending on an axis of {extent}")
    return sizes


def _get_pad_widths(pad_width: Any, rank: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The widths before and after each axis: `pad_width` broadcasts to rank x 2."""
    is_nested = not _is_scalar(pad_width) and not (len(pad_width) and _is_scalar(pad_width[0]))
    pairs = [_convert_to_integers(pair) for pair in (pad_width if is_nested else [pad_width])]
    if len(pairs) not in (1, rank) or any(len(pair) not in (1, 2) for pair in pairs):
        raise ValueError(f"pad_width is {pad_width}, which does not broadcast to ({rank}, 2)")
    pairs = pairs * rank if len(pairs) == 1 else pairs
    return tuple([pair[0] for pair in pairs]), tuple([pair[-1] for pair in pairs])


def _get_group_extents(groups: Groups, shape: Sequence[int]) -> tuple[int, ...]:
    """A group's extent in each dimension."""
    rank = len(shape)
    extents = (-1,) * rank if groups is None else (1,) * rank + _convert_to_integers(groups)
    excess, extents = extents[: len(extents) - rank], extents[len(extents) - rank :]
    if any(extent != 1 for extent in excess):
        raise ValueError(f"groups is {groups}, but the array has rank {rank}")
    return tuple([max(n, 1) if g == -1 else g for g, n in zip(extents, shape, strict=True)])
