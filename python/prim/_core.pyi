"""The extension module. Its arguments are positional, and normalized by _functions.py."""

from collections.abc import Iterable
from typing import Any

Dims = tuple[int, ...]

VERSION: str

def copy(x: Any, dtype: Any, out: Any, scale: Any, zero_point: Any, /) -> Any: ...
def concat(xs: Iterable[Any], axis: int, dtype: Any, out: Any, /) -> Any: ...
def stack(xs: Iterable[Any], axis: int, dtype: Any, out: Any, /) -> Any: ...
def split(
    x: Any, sizes: Dims, axis: int, dtype: Any, outs: tuple[Any, ...] | None, /
) -> list[Any]: ...
def pad(
    x: Any, before: Dims, after: Dims, mode: int, value: Any, dtype: Any, out: Any, /
) -> Any: ...
def tile(x: Any, repeats: Dims, dtype: Any, out: Any, /) -> Any: ...
def take(
    indices: Any, axis: int, axis_count: int, mode: int, x: Any, dtype: Any, out: Any, scale: Any, /
) -> Any: ...
def put(
    indices: Any,
    axis: int,
    axis_count: int,
    mode: int,
    outs: tuple[Any, ...],
    xs: tuple[Any, ...],
    scales: tuple[Any, ...],
    /,
) -> None: ...
def quantize(
    x: Any,
    dtype: Any,
    groups: Dims,
    is_per_tensor: bool,
    rule: int,
    min_amax: float,
    scale_dtype: Any,
    out: Any,
    scales: Any,
    zero_points: Any,
    /,
) -> tuple[Any, ...]: ...
def dequantize(
    q: Any, scales: Any, zero_points: Any, dtype: Any, groups: Dims, out: Any, /
) -> Any: ...
def get_shape(x: Any, /) -> Dims: ...
def synchronize(x: Any, /) -> None: ...
def set_num_threads(thread_count: int, /) -> None: ...
