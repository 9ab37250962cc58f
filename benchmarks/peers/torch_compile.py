"""torch.compile, for each problem's own shapes. A graph's replay does not allocate the outputs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from ..buffers import Buffers
from ..layout import Unsupported
from . import DeviceRun, Forms, Run, functional
from .pytorch import host_tensor
from .torch_device import microseconds
from .torch_device import start as start

MOST_TENSORS = 64  # more take minutes to compile


class Torch:
    transpose = staticmethod(torch.permute)
    broadcast_to = staticmethod(torch.broadcast_to)
    flip = staticmethod(torch.flip)

    def concatenate(self, values: Sequence[torch.Tensor], axis: int) -> torch.Tensor:
        return torch.cat(list(values), axis)

    def astype(self, value: torch.Tensor, dtype: np.dtype[np.generic]) -> torch.Tensor:
        return value.to(getattr(torch, dtype.name))


def forms(buffers: Buffers, device: str) -> Forms:
    if max(len(buffers.srcs), len(buffers.dsts)) > MOST_TENSORS:
        raise Unsupported(f"the benchmark compiles at most {MOST_TENSORS} tensors")
    yield "compiled", partial(_compile, buffers, device)


def _compile(buffers: Buffers, device: str) -> Run:
    outputs = [host_tensor(array) for array in functional.outputs(buffers)]
    inputs = [host_tensor(array).to(device, copy=True) for array in functional.inputs(buffers)]

    def move(*parents: torch.Tensor) -> list[torch.Tensor]:
        # A view would move nothing.
        values = functional.evaluate(Torch(), buffers.problem, *parents)
        return [value.clone(memory_format=torch.contiguous_format) for value in values]

    torch.compiler.reset()  # past a few compilations of one function, it would run eagerly
    # Tracing first leaves the compiler nothing but operators.
    run = partial(torch.compile(make_fx(move)(*inputs), dynamic=False, fullgraph=True), *inputs)
    run()

    def fill_outputs() -> None:
        sources = {tensor.untyped_storage().data_ptr() for tensor in inputs}
        for output, value in zip(outputs, run(), strict=True):
            if value.untyped_storage().data_ptr() in sources or not value.is_contiguous():
                raise Unsupported("the compiled function does not lay its result out")
            output.copy_(value)

    return DeviceRun(fill_outputs, partial(microseconds, run, device))
