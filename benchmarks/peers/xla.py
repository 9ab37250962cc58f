"""JAX, compiled for each problem's own shapes. With no graph to replay, a loop is timed."""

from functools import partial
from time import perf_counter

import jax
import numpy as np

from .. import timer
from ..buffers import Buffers
from ..layout import Unsupported
from . import DeviceRun, Forms, Run, functional

MOST_TENSORS = 256  # more take minutes to compile
MIN_CALLS = 32  # over which the wait for the last is spread


def start(device: str) -> str:
    jax.config.update("jax_enable_x64", True)
    return f"{jax.__version__} on {jax.devices(device)[0].device_kind}"


def forms(buffers: Buffers, device: str) -> Forms:
    if max(len(buffers.srcs), len(buffers.dsts)) > MOST_TENSORS:
        raise Unsupported(f"the benchmark compiles at most {MOST_TENSORS} tensors")
    yield "jit", partial(_compile, buffers, device)


def _compile(buffers: Buffers, device: str) -> Run:
    outputs = functional.outputs(buffers)
    inputs = jax.device_put(functional.inputs(buffers), jax.devices(device)[0])
    run = partial(jax.jit(partial(functional.evaluate, jax.numpy, buffers.problem)), *inputs)
    run()

    def fill_outputs() -> None:
        for output, value in zip(outputs, run(), strict=True):
            output[...] = np.asarray(value)

    def clock(calls: int) -> float:
        timed = max(calls, MIN_CALLS)
        begin = perf_counter()
        for _ in range(timed - 1):
            run()
        jax.block_until_ready(run())
        return (perf_counter() - begin) * calls / timed

    return DeviceRun(fill_outputs, partial(timer.microseconds_by, clock))
