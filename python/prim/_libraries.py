"""What differs between array libraries: type names, allocation, streams and DLPack export."""

import functools
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

# prim's name of each type, and the name that NumPy, ml_dtypes and PyTorch share.
DTYPE_NAMES = {
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"s{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (4, 8, 16, 32, 64)},
    "bf16": "bfloat16",
    "f8_e5m2": "float8_e5m2",
    "f8_e4m3": "float8_e4m3fn",
    "f4_e2m1": "float4_e2m1fn",
    "e8m0": "float8_e8m0fnu",
    "bool": "bool",
}
_TYPE_NAMES = {
    **{dtype_name: name for name, dtype_name in DTYPE_NAMES.items()},
    **{name: name for name in DTYPE_NAMES},
    "float4_e2m1fn_x2": "f4_e2m1",
}
_DLPACK_VERSION = (1, 1)
_DLPACK_CUDA_DEVICES = (2, 13)  # device memory and managed memory
_LEGACY_CUDA_STREAM = 1


def get_type_name(dtype: Any) -> str:
    """prim's name for a dtype. A string is first looked up as prim's, so "u8" has 8 bits."""
    name = str(dtype).rpartition(".")[2]
    if name not in _TYPE_NAMES and not name.startswith("complex"):
        name = str(np.dtype(dtype))
    if name not in _TYPE_NAMES:
        raise TypeError(f"prim does not support dtype {dtype}")
    return _TYPE_NAMES[name]


def get_numpy_dtype(type_name: str) -> np.dtype[Any]:
    name = DTYPE_NAMES[type_name]
    package = np if hasattr(np, name) else import_module("ml_dtypes")
    dtype: np.dtype[Any] = np.dtype(getattr(package, name))
    return dtype


def clear_high_nibbles(array: np.ndarray[Any, Any]) -> None:
    """prim writes only the low half of each byte, but ml_dtypes reads any bit in the high half of
    a float4 as its sign. Only uninitialized memory has such bits."""
    codes = array.view(np.uint8)
    np.bitwise_and(codes, 0xF, out=codes)


class Library:
    """Any library with DLPack. Results come from its array API namespace, or else from NumPy."""

    saturates_e4m3 = False

    def get_device(self, array: Any) -> tuple[int, int] | None:
        """The CUDA device's ordinal and the handle of its current stream, or None for the CPU."""
        device_type, ordinal = array.__dlpack_device__()
        if device_type not in _DLPACK_CUDA_DEVICES:
            return None
        return ordinal, self.get_stream(ordinal)

    def get_stream(self, ordinal: int) -> int:
        return 0

    def export(self, array: Any, is_output: bool) -> object:
        """A DLPack capsule, whose data is ready on this library's current stream."""
        _check_array(type(array))
        device = Library.get_device(self, array)
        stream = device and (device[1] or _LEGACY_CUDA_STREAM)
        try:
            return array.__dlpack__(stream=stream, max_version=_DLPACK_VERSION)
        except TypeError:  # DLPack prescribes this fallback for producers before version 1.0
            return array.__dlpack__(stream=stream)

    def get_namespace(self, array: Any) -> Any:
        if hasattr(array, "__array_namespace__"):
            return array.__array_namespace__()
        if self.get_device(array):
            raise TypeError(f"prim cannot allocate a {type(array).__name__} on CUDA: pass out")
        return np

    def allocate(self, like: Any, shape: tuple[int, ...], type_name: str) -> Any:
        namespace = self.get_namespace(like)
        if namespace is np:
            return np.zeros(shape, get_numpy_dtype(type_name))
        dtype = getattr(namespace, DTYPE_NAMES[type_name], None)
        if dtype is None:
            raise TypeError(f"{namespace.__name__} has no dtype for {type_name}")
        return namespace.empty(shape, dtype=dtype, device=like.device)

    def promote_types(self, arrays: Sequence[Any]) -> Any:
        namespace = self.get_namespace(arrays[0])
        return namespace.result_type(*(array.dtype for array in arrays))

    def upload(self, values: np.ndarray[Any, Any], like: Any) -> Any:
        return self.get_namespace(like).asarray(values, device=like.device)

    def convert_parameter(self, value: Any, like: Any, integer_type: str, real_type: str) -> Any:
        """An array on the device of `like`. Python's numbers take one of the two types."""
        if not isinstance(value, np.ndarray | np.generic):
            if hasattr(value, "__dlpack__"):
                return value
            value = np.asarray(value)
            if value.dtype.kind not in "biuf":
                raise TypeError(f"expected numbers or an array, not {value.tolist()!r:.80}")
            is_real = value.dtype.kind == "f" and value.size
            if value.dtype.kind != "u":  # which holds only what int64 cannot
                value = np.array(
                    value.tolist(), DTYPE_NAMES[real_type if is_real else integer_type]
                )
        values = np.asarray(value)
        return self.upload(values, like) if self.get_device(like) else values


class TorchLibrary(Library):
    def __init__(self) -> None:
        self.torch = torch = sys.modules["torch"]
        self.to_dlpack = torch.utils.dlpack.to_dlpack
        # Older releases give NaN.
        overflowed = torch.tensor(1000.0, device="cpu").to(torch.float8_e4m3fn)
        self.saturates_e4m3 = overflowed.item() == 448

    def get_device(self, array: Any) -> tuple[int, int] | None:
        if not array.is_cuda:
            return None
        ordinal = array.get_device()
        return ordinal, self.get_stream(ordinal)

    def get_stream(self, ordinal: int) -> int:
        return int(self.torch.cuda.current_stream(ordinal).cuda_stream)

    def export(self, array: Any, is_output: bool) -> object:
        torch = self.torch
        if not isinstance(array, torch.Tensor):
            return super().export(array, is_output)
        if array.requires_grad and torch.is_grad_enabled():
            raise RuntimeError("prim has no gradients: detach the tensor, or use torch.no_grad()")
        if array.is_neg():
            raise ValueError("the tensor is a lazily negated view: call resolve_neg() first")
        if is_output:
            torch.autograd.graph.increment_version(array)
        # Unlike __dlpack__, this synchronizes no streams, and so is valid under graph capture.
        return self.to_dlpack(array)

    @functools.cache  # noqa: B019 (the instance is never freed)
    def get_dtype(self, type_name: str) -> Any:
        if type_name in ("s4", "u4"):
            raise TypeError(f"PyTorch has no packed dtype for {type_name}")
        return getattr(self.torch, DTYPE_NAMES[type_name] + "_x2" * (type_name == "f4_e2m1"))

    def allocate(self, like: Any, shape: tuple[int, ...], type_name: str) -> Any:
        if type_name == "f4_e2m1":
            if not shape or shape[-1] % 2:
                raise ValueError(f"shape {shape} of a float4_e2m1fn_x2 must end in an even extent")
            shape = (*shape[:-1], shape[-1] // 2)
        return like.new_empty(shape, dtype=self.get_dtype(type_name))

    def promote_types(self, arrays: Sequence[Any]) -> Any:
        dtypes = (self.get_dtype(get_type_name(array.dtype)) for array in arrays)
        return functools.reduce(self.torch.promote_types, dtypes)

    def upload(self, values: np.ndarray[Any, Any], like: Any) -> Any:
        if values.size != 1:
            return self.torch.tensor(values, device=like.device)
        # A fill can be captured in a graph, which a copy from the host cannot.
        dtype = self.get_dtype(get_type_name(values.dtype))
        return like.new_full(values.shape, values.item(), dtype=dtype)


class CupyLibrary(Library):
    def get_stream(self, ordinal: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr)

    def allocate(self, like: Any, shape: tuple[int, ...], type_name: str) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, get_numpy_dtype(type_name))

    def promote_types(self, arrays: Sequence[Any]) -> Any:
        return np.result_type(*(array.dtype for array in arrays))

    def upload(self, values: np.ndarray[Any, Any], like: Any) -> Any:
        with like.device:
            return sys.modules["cupy"].asarray(values)


def _check_array(array_type: type) -> None:
    if not hasattr(array_type, "__dlpack__"):
        raise TypeError(f"expected an array that supports DLPack, not {array_type.__name__}")


@functools.cache
def _create_library(array_type: type) -> Library:
    _check_array(array_type)
    packages = {base.__module__.partition(".")[0] for base in array_type.__mro__}
    if "torch" in packages:
        return TorchLibrary()
    return CupyLibrary() if "cupy" in packages else Library()


def find_library(array: object) -> Library:
    array_type: type = type(array)
    return _create_library(array_type)
