"""Times indexed moves and scale rules from Python, against PyTorch and torch.compile on the CPU."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

import torch

import prim

from .results import figure
from .table import table
from .timer import microseconds

TABLE_BYTES = 256 << 20
MOVED_BYTES = 4 << 20
F8 = torch.float8_e4m3fn
F8_MAX = 448


@dataclass(frozen=True)
class Job:
    """Both calls write `outputs`, which are preallocated."""

    name: str
    outputs: list[torch.Tensor]
    run_prim: Callable[[], object]
    run_torch: Callable[[], object]


def create_gather(name: str, source: torch.Tensor, index_count: int, axis: int = 0) -> Job:
    indices = torch.randint(source.shape[axis], (index_count,))
    out = source.index_select(axis, indices)
    return Job(
        name,
        [out],
        partial(prim.take, source, indices, axis, out=out),
        lambda: torch.index_select(source, axis, indices, out=out),
    )


def create_scatter(name: str, out: torch.Tensor, index_count: int) -> Job:
    indices = torch.randperm(len(out))[:index_count].clone()
    source = torch.randn(index_count, *out.shape[1:]).to(out.dtype)
    run_prim = partial(prim.put, out, indices, source)
    return Job(name, [out], run_prim, lambda: out.index_copy_(0, indices, source))


def create_cache_write(name: str, token_count: int, dtype: torch.dtype) -> Job:
    """Into a paged cache in HND order."""
    cache = torch.zeros(4096, 8, 16, 128, dtype=dtype).transpose(1, 2)
    slots = torch.randperm(4096 * 16)[:token_count].clone()
    keys = torch.randn(token_count, 8, 128).bfloat16()
    scale = 0.3 if dtype == F8 else None

    def write_cache() -> None:
        values = (keys.float() / scale).clamp(-F8_MAX, F8_MAX).to(F8) if scale else keys
        cache[slots // 16, slots % 16] = values

    return Job(name, [cache], partial(prim.put, cache, slots, keys, (0, 1), scale), write_cache)


def create_quantization(
    name: str, shape: tuple[int, int], groups: tuple[int, int], dtype: str
) -> Job:
    source = torch.randn(shape, dtype=torch.bfloat16 if dtype == "f8_e4m3" else torch.float32)
    values, scales = prim.quantize(source, dtype, groups)
    limit = F8_MAX if dtype == "f8_e4m3" else 127

    def quantize() -> None:
        blocks = source.float().view(-1, groups[0], shape[1] // groups[1], groups[1])
        block_scales = blocks.abs().amax((1, 3), keepdim=True) / limit
        quotients = (blocks / block_scales).clamp(-limit, limit).view(shape)
        values.copy_(quotients if dtype == "f8_e4m3" else quotients.round())
        scales.copy_(block_scales.view(scales.shape))

    run_prim = partial(prim.quantize, source, dtype, groups, out=(values, scales))
    return Job(name, [values, scales], run_prim, quantize)


def generate_indexed_jobs() -> Iterator[Job]:
    elements = torch.rand(TABLE_BYTES // 4)
    for row_bytes in (4, 64, 2048, 32768):
        rows = elements.view(-1, row_bytes // 4)
        yield create_gather(f"gather, rows of {row_bytes} B", rows, MOVED_BYTES // row_bytes)
        yield create_scatter(f"scatter, rows of {row_bytes} B", rows, MOVED_BYTES // row_bytes)
    yield create_gather("gather of columns", torch.rand(512, 8192), 2048, axis=1)
    yield create_cache_write("HND cache write, bf16", 2048, torch.bfloat16)
    yield create_cache_write("HND cache write, bf16 to f8", 2048, F8)
    yield create_cache_write("HND cache write, one token", 1, torch.bfloat16)


def generate_quantization_jobs() -> Iterator[Job]:
    yield create_quantization("f8, per tensor", (512, 4096), (512, 4096), "f8_e4m3")
    yield create_quantization("f8, per row", (512, 4096), (1, 4096), "f8_e4m3")
    yield create_quantization("f8, groups of 128", (512, 7168), (1, 128), "f8_e4m3")
    yield create_quantization("f8, 128x128 blocks", (4096, 4096), (128, 128), "f8_e4m3")
    yield create_quantization("f8, one token", (1, 7168), (1, 128), "f8_e4m3")
    yield create_quantization("s8, per row", (512, 4096), (1, 4096), "s8")
    yield create_quantization("s8, per column", (4096, 4096), (4096, 1), "s8")
    yield create_quantization("s8, groups of 32", (1024, 4096), (1, 32), "s8")


def compute_bits(job: Job, run: Callable[[], object]) -> list[torch.Tensor]:
    views = [output.view(torch.uint8) for output in job.outputs]
    for view in views:
        view.zero_()
    run()
    return [view.clone() for view in views]


def time_job(job: Job, ms: int) -> list[float]:
    """The microseconds of prim, PyTorch and torch.compile: each the best of three turns."""
    torch.compiler.reset()  # past a few compilations of one function, it would run eagerly
    runs = [job.run_prim, job.run_torch, torch.compile(job.run_torch, dynamic=False)]
    runs[-1]()
    turns = [[microseconds(run, ms) for run in runs] for _ in range(3)]
    if not all(map(torch.equal, compute_bits(job, job.run_prim), compute_bits(job, job.run_torch))):
        raise SystemExit(f"prim's result on '{job.name}' differs from PyTorch's")
    return [min(times) for times in zip(*turns, strict=True)]


def report_jobs(title: str, jobs: Iterator[Job], ms: int) -> None:
    rows, speed_ups = [], []
    for job in jobs:
        times = time_job(job, ms)
        speed_ups.append(min(times[1:]) / times[0])
        rows.append([job.name, *map(figure, times), f"{speed_ups[-1]:.2f}x"])
    header = ["Job", "prim, us", "PyTorch", "torch.compile", "Speed-up"]
    print(f"## {title}\n\n{table(header, rows)}\n")
    print(f"Over the faster peer: {geometric_mean(speed_ups):.2f}x by geometric mean.\n")


def main() -> None:
    parser = argparse.ArgumentParser("compare-indices-and-scales", description=__doc__)
    parser.add_argument("--ms", type=int, default=60, help="for each turn; default 60")
    ms = parser.parse_args().ms
    torch.manual_seed(0)
    print(f"# prim {prim.__version__} from Python, and PyTorch {torch.__version__}\n")
    report_jobs("Indexed moves", generate_indexed_jobs(), ms)
    report_jobs("Scale rules", generate_quantization_jobs(), ms)


if __name__ == "__main__":
    main()
