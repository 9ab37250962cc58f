"""The libraries that run from Python. Each is a module here with the functions of `Peer`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..buffers import Buffers

PYTORCH = "PyTorch"
# A peer of the CPU engine is given a number of threads, and one of the GPU engines a device.
MODULES = {PYTORCH: "pytorch", "ONNX Runtime": "onnx_runtime"}
DEVICE_MODULES = {PYTORCH: "torch_eager", "torch.compile": "torch_compile", "JAX": "xla"}

Where = TypeVar("Where", int, str, contravariant=True)
Run = Callable[[], object]
Forms = Iterator[tuple[str, Callable[[], Run]]]


@dataclass(frozen=True)
class DeviceRun:
    """A call on a device's copy of the buffers. Calling it fills the host's outputs too."""

    fill_outputs: Run
    microseconds: Callable[[int], float]  # of the work on the device, given a budget in ms

    def __call__(self) -> object:
        return self.fill_outputs()


class Peer(Protocol[Where]):
    def start(self, where: Where, /) -> str:
        """Sets the library up, and returns its version."""

    def forms(self, buffers: Buffers, where: Where, /) -> Forms:
        """Named ways to fill the outputs, each as a function that prepares the call.

        The fastest that gives the right result counts, so one may fail or be wrong.
        """
