"""formats.h for NumPy arrays. PRIM_FORMATS_LIBRARY names a library other than build/lib's."""

import ctypes
import functools
import os
from ctypes import byref, c_bool, c_char_p, c_float, c_int64, c_size_t, c_uint8, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DEFAULT_LIBRARY = Path(__file__).resolve().parents[2] / "build/lib/libexample-formats.so"
# Values of prim_data_type_t and prim_engine_kind_t.
DATA_TYPES = {"float64": 1, "float32": 2, "float16": 3, "bfloat16": 4}
CPU_ENGINE = 0


@functools.cache
def load_library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ.get("PRIM_FORMATS_LIBRARY", str(DEFAULT_LIBRARY)))
    library.find_format.restype = c_void_p
    library.format_fits_dims.restype = c_bool
    library.prim_last_error.restype = c_char_p
    return library


def check_status(status: int) -> None:
    if status != 0:
        raise RuntimeError(load_library().prim_last_error().decode())


@functools.cache
def get_stream() -> c_void_p:
    engine, stream = c_void_p(), c_void_p()
    check_status(load_library().prim_engine_create(byref(engine), CPU_ENGINE, c_size_t(0)))
    check_status(load_library().prim_stream_create(byref(stream), engine))
    return stream


class MatrixStruct(ctypes.Structure):
    _fields_ = (
        ("format", c_void_p),
        ("row_count", c_int64),
        ("column_count", c_int64),
        ("data", c_void_p),
        ("scales", c_void_p),
        ("zero_point", c_uint8),
        ("inverse_global_scale", c_float),
    )


class QuantizedMatrix:
    """The buffers of one matrix in one format. `data` and `scales` are bytes."""

    def __init__(self, name: str, shape: tuple[int, ...], global_scale: float = 1.0) -> None:
        library = load_library()
        self.shape = row_count, column_count = shape
        self.struct = MatrixStruct(library.find_format(name.encode()), row_count, column_count)
        self.struct.inverse_global_scale = 1 / global_scale
        if not self.struct.format:
            raise ValueError(f"there is no format named {name!r}")
        if not library.format_fits_dims(byref(self.struct)):
            raise ValueError(f"{name} cannot hold a matrix of {row_count}x{column_count}")
        sizes = c_size_t(), c_size_t()
        check_status(library.get_buffer_sizes(byref(self.struct), *map(byref, sizes)))
        # Written once here, so that a timed call does not pay for page faults.
        self.data, self.scales = (np.full(size.value, 0xFF, np.uint8) for size in sizes)
        self.struct.data, self.struct.scales = self.data.ctypes.data, self.scales.ctypes.data

    def quantize(self, values: NDArray[Any]) -> "QuantizedMatrix":
        if values.shape != self.shape:
            raise ValueError(f"values has shape {values.shape}, not {self.shape}")
        self._convert(load_library().quantize_matrix, np.ascontiguousarray(values))
        return self

    def dequantize(self) -> NDArray[np.float32]:
        values = np.empty(self.shape, np.float32)
        self._convert(load_library().dequantize_matrix, values)
        return values

    def _convert(self, function: Any, values: NDArray[Any]) -> None:
        data_type, address = DATA_TYPES[values.dtype.name], c_void_p(values.ctypes.data)
        check_status(function(get_stream(), data_type, address, byref(self.struct)))
