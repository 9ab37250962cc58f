"""PyTorch in eager mode, writing through strided views of the preallocated outputs."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ..buffers import Array, Buffers, Move, bits
from ..layout import Unsupported
from . import Forms, Run

SHORT_AXIS = 4
QUANTIZED = {"int8": "qint8", "uint8": "quint8"}

View = Callable[[Array], torch.Tensor]  # the tensor that stands for a view of the buffers


def start(threads: int) -> str:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    warnings.filterwarnings("ignore", message=".*quantize.*deprecated")
    return f"{torch.__version__} ({torch.backends.cpu.get_cpu_capability()})"


def forms(buffers: Buffers, threads: int) -> Forms:
    yield from forms_through(host_tensor, buffers)
    moves = buffers.moves()
    if all(map(_is_quantization, moves)):
        yield "quantized copy_", lambda: _chain([_quantize(move) for move in moves])


def forms_through(view: View, buffers: Buffers) -> Forms:
    """The forms that any device has."""
    problem, moves = buffers.problem, buffers.moves()
    if any(1 < move.dst_view.shape[-1] <= SHORT_AXIS for move in moves):
        # copy_ loops over the output's innermost axis, which is slow where that is short.
        yield (
            "copy_ by lane",
            partial(_copy, view, [lane for move in moves for lane in _lanes(move)]),
        )
    yield "copy_", partial(_copy, view, moves)
    if any(move.dst.dtype.name.startswith("float8") for move in moves):
        # Whether the cast itself saturates depends on the version.
        yield "copy_ unclamped", partial(_copy, view, moves, clamp=False)
    if problem.is_bit_copy() and any(_reversed_axes(move.src_view) for move in moves):
        yield "flip", lambda: _chain([_flip(view, move) for move in moves])
    if problem.kind != "slice" and not any(t.scale for t in problem.srcs + problem.dsts):
        yield problem.kind, partial(_cat if problem.kind == "concat" else _split, view, buffers)
        yield "_foreach_copy_", partial(_foreach_copy, view, moves)


def _cat(view: View, buffers: Buffers) -> Run:
    srcs = [view(src) for src in buffers.srcs]
    return partial(torch.cat, srcs, buffers.problem.axis, out=view(buffers.dsts[0]))


def _split(view: View, buffers: Buffers) -> Run:
    axis, dsts = buffers.problem.axis, [view(dst) for dst in buffers.dsts]
    sizes = [dst.shape[axis] for dst in dsts]
    return partial(torch.split_with_sizes_copy, view(buffers.srcs[0]), sizes, axis, out=dsts)


def _foreach_copy(view: View, moves: list[Move]) -> Run:
    dsts = [view(move.dst_view) for move in moves]
    return partial(torch._foreach_copy_, dsts, [view(move.src_view) for move in moves])


def _copy(view: View, moves: list[Move], clamp: bool = True) -> Run:
    return _chain([step for move in moves for step in _convert(view, move, clamp)])


def host_tensor(array: Array) -> torch.Tensor:
    if _reversed_axes(array):
        raise Unsupported("no negative strides")
    return torch.from_numpy(bits(array)).view(getattr(torch, array.dtype.name))


def _chain(steps: list[Run]) -> Run:
    def run() -> None:
        for step in steps:
            step()

    return steps[0] if len(steps) == 1 else run


def _lanes(move: Move) -> list[Move]:
    if move.dst_view.shape[-1] > SHORT_AXIS:
        return [move]
    return [
        replace(move, src_view=move.src_view[..., i], dst_view=move.dst_view[..., i])
        for i in range(move.dst_view.shape[-1])
    ]


def _reversed_axes(array: Array) -> tuple[int, ...]:
    return tuple(axis for axis, stride in enumerate(array.strides) if stride < 0)


def _flip(view: View, move: Move) -> Run:
    axes = _reversed_axes(move.src_view)
    src = view(np.flip(move.src_view, axes))
    return partial(torch.ops.aten.flip.out, src, axes, out=view(move.dst_view))


def _is_quantization(move: Move) -> bool:
    return move.src.dtype == np.float32 and not move.src.scale and move.dst.dtype.name in QUANTIZED


def _quantize(move: Move) -> Run:
    dst = host_tensor(move.dst_view)
    dtype = getattr(torch, QUANTIZED[move.dst.dtype.name])
    alias = torch.quantize_per_tensor(torch.empty(0), move.dst.scale or 1.0, 0, dtype)
    alias.set_(dst.untyped_storage(), 0, dst.shape, dst.stride())
    return partial(alias.copy_, host_tensor(move.src_view))


def _convert(view: View, move: Move, clamp: bool) -> list[Run]:
    src, dst = view(move.src_view), view(move.dst_view)
    scaled = bool(move.src.scale or move.dst.scale)
    limits = move.dst.limits() if clamp and (scaled or src.dtype != dst.dtype) else None
    if not scaled and not limits:
        return [partial(dst.copy_, src)]

    real = torch.float64 if torch.float64 in (src.dtype, dst.dtype) else torch.float32
    work = dst if dst.dtype == real else torch.empty(dst.shape, dtype=real, device=dst.device)
    steps: list[Run] = []
    if src.dtype != real:
        steps.append(partial(work.copy_, src))
        src = work
    operations: list[Callable[..., object]] = []
    if move.src.scale:
        operations.append(partial(torch.mul, other=move.src.scale))
    if move.dst.scale:
        operations.append(partial(torch.div, other=move.dst.scale))
    if not dst.is_floating_point():
        operations.append(torch.round)
    if limits:
        operations.append(partial(torch.clamp, min=float(limits[0]), max=float(limits[1])))
    for operation in operations:
        steps.append(partial(operation, src, out=work))
        src = work
    return steps if work is dst else [*steps, partial(dst.copy_, work)]
