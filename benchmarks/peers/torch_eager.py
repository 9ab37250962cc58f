"""The forms of pytorch.py, on a device's copy of the buffers."""

from collections.abc import Callable
from functools import partial

import torch
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from ..buffers import Array, Buffers, bits
from . import DeviceRun, Forms, Run
from .pytorch import forms_through, host_tensor
from .torch_device import microseconds
from .torch_device import start as start


class Mirror:
    """One tensor's memory, from its lowest element to its highest, on the host and on a device."""

    def __init__(self, array: Array, device: str) -> None:
        self.first, self.end = byte_bounds(array)
        lowest = bits(array)[tuple(slice(None, None, -1 if s < 0 else 1) for s in array.strides)]
        size = array.itemsize
        flat = as_strided(lowest, [(self.end - self.first) // size], [size])
        self.host = torch.from_numpy(flat.view("uint8"))
        self.device = self.host.to(device, copy=True)


def forms(buffers: Buffers, device: str) -> Forms:
    srcs, dsts = ([Mirror(a, device) for a in side] for side in (buffers.srcs, buffers.dsts))

    def view(array: Array) -> torch.Tensor:
        model, address = host_tensor(array), array.ctypes.data
        mirror = next(m for m in (*dsts, *srcs) if m.first <= address < m.end)
        offset = (address - mirror.first) // array.itemsize
        return mirror.device.view(model.dtype).as_strided(model.shape, model.stride(), offset)

    def bind(prepare: Callable[[], Run]) -> Run:
        run = prepare()

        def fill_outputs() -> None:
            for dst in dsts:
                dst.device.copy_(dst.host)  # as the check has spoiled it
            run()
            for dst in dsts:
                dst.host.copy_(dst.device)

        return DeviceRun(fill_outputs, partial(microseconds, run, device))

    for name, prepare in forms_through(view, buffers):
        yield name, partial(bind, prepare)
