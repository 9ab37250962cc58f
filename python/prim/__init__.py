"""Tensor moves for NumPy and PyTorch, with layout, type and quantization changes in one pass."""

from . import onnxruntime as onnxruntime
from . import torch as torch
from ._core import VERSION as __version__
from ._functions import (
    concat,
    copy,
    dequantize,
    pad,
    put,
    quantize,
    set_num_threads,
    split,
    stack,
    synchronize,
    take,
    tile,
)

__all__ = [
    "__version__",
    "concat",
    "copy",
    "dequantize",
    "pad",
    "put",
    "quantize",
    "set_num_threads",
    "split",
    "stack",
    "synchronize",
    "take",
    "tile",
]
