"""Runs prim on any objects that have __dlpack__, through bridge.c."""

import ctypes
import os

library = ctypes.CDLL(os.environ["PRIM_DLPACK_BRIDGE"])
library.prim_last_error.restype = ctypes.c_char_p
parse_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Capsule(ctypes.Structure):
    _fields_ = (("pointer", ctypes.c_void_p), ("is_versioned", ctypes.c_int))


class RefusedError(Exception):
    pass


def _move(tensors, n, axis, versioned):
    # Each capsule is only borrowed, so it calls its tensor's deleter when it goes.
    capsules = [t.__dlpack__(max_version=(1, 1) if versioned else None) for t in tensors]
    name = b"dltensor_versioned" if versioned else b"dltensor"
    assert all(parse_name(capsule) == name for capsule in capsules)
    array = (Capsule * len(capsules))(*((pointer_of(c, name), versioned) for c in capsules))
    if library.bridge_move(array, n, axis) != 0:
        raise RefusedError(library.prim_last_error().decode())
    return tensors[0]


def reorder(src, dst, versioned=True):
    return _move([dst, src], -1, 0, versioned)


def concat(srcs, dst, axis):
    return _move([dst, *srcs], len(srcs), axis, True)
