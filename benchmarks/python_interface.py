"""Times the Python package against NumPy and against the C call, and prints Markdown tables."""

import argparse
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import prim

from . import problem
from .benchdnn import Benchdnn
from .buffers import Array, Buffers
from .layout import Unsupported
from .plugin.comparison import compare_runs
from .reference import Reference
from .results import figure
from .table import table

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "tests/benchdnn-lite/inputs/models_cpu"
LARGE_BYTES = 1 << 20
Run = Callable[[], object]


def create_runs(buffers: Buffers) -> tuple[Run, Run]:
    """NumPy's call and prim's, both into preallocated outputs."""
    moves, kind, axis = buffers.moves(), buffers.problem.kind, buffers.problem.axis
    is_plain = not any(move.src.scale or move.dst.scale or move.dst.limits() for move in moves)
    if not is_plain and not buffers.problem.is_bit_copy():
        raise Unsupported("NumPy has no one call that scales or saturates")
    if kind == "concat":
        srcs, dst = buffers.srcs, buffers.dsts[0]
        return partial(np.concatenate, srcs, axis, dst), partial(prim.concat, srcs, axis, None, dst)
    pairs: list[tuple[Array, Array]] = [(move.dst_view, move.src_view) for move in moves]

    def run_numpy() -> None:
        for dst, src in pairs:
            np.copyto(dst, src, "unsafe")

    if kind == "slice":
        return run_numpy, partial(prim.copy, pairs[0][1], None, pairs[0][0])
    indices = np.cumsum([dst.shape[axis] for dst in buffers.dsts[:-1]]).tolist()
    return run_numpy, partial(prim.split, buffers.srcs[0], indices, axis, None, buffers.dsts)


def time_c_call(build_dir: Path, line: str, seconds: float) -> float:
    """The median in microseconds, from benchdnn-lite."""
    options = ["--mode=P", f"--max-ms-per-prb={1000 * seconds:.0f}", "--perf-template=ms=%median%"]
    command = [f"{build_dir}/bin/benchdnn-lite", *options, *line.replace('"', "").split()]
    output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    return 1000 * float(re.findall(r"^ms=(.*)$", output, re.MULTILINE)[-1])


def report_small_concats(seconds: float) -> None:
    rows = []
    for shape, count, axis in (((4,), 2, 0), ((4, 8), 2, 1), ((1, 32, 1, 64), 2, 3), ((17,), 8, 0)):
        xs = [np.ones(shape, "float32") for _ in range(count)]
        runs = partial(np.concatenate, xs, axis), partial(prim.concat, xs, axis)
        result = compare_runs(*runs, seconds)
        times = figure(result.baseline_us), figure(result.prim_us), f"{1 / result.speed_up:.2f}x"
        rows.append([f"{count} of {'x'.join(map(str, shape))}", *times])
    header = ["Concat, with its allocation", "NumPy, us", "prim, us", "prim / NumPy"]
    print(f"## Small concats\n\n{table(header, rows)}\n")


def report_model_rows(build_dir: Path, seconds: float) -> None:
    benchdnn = Benchdnn(build_dir, 1)
    rows, speed_ups, overheads = [], [], []
    for line in benchdnn.list_problems(str(WORKLOADS)):
        try:
            buffers = Buffers(problem.parse(line))
            run_numpy, run_prim = create_runs(buffers)
        except Unsupported:
            continue
        name = problem.parse_name(line)
        if not Reference(buffers).accepts(run_prim):
            raise SystemExit(f"compare-python: prim's result on {name} differs from NumPy's")
        result = compare_runs(run_numpy, run_prim, seconds)
        speed_ups.append(result.speed_up)
        overhead = "-"
        if sum(dst.nbytes for dst in buffers.dsts) >= LARGE_BYTES:
            # Alone, as the C call is: after NumPy's turn the threads sleep and the caches are cold.
            python_us = compare_runs(run_prim, run_prim, seconds / 2).prim_us
            c_us = time_c_call(build_dir, line, seconds / 2)
            overheads.append(python_us / c_us)
            overhead = f"{overheads[-1]:.2f}x"
        times = figure(result.baseline_us), figure(result.prim_us), f"{result.speed_up:.2f}x"
        rows.append([name, *times, overhead])
    header = ["Problem", "NumPy, us", "prim, us", "Speed-up", "Python / C"]
    print(f"## Model rows\n\n{table(header, rows)}\n")
    print(f"Speed-up over NumPy: {geometric_mean(speed_ups):.2f}x on {len(rows)} rows.")
    print(f"Python over C: {geometric_mean(overheads):.2f}x on {len(overheads)} rows from 1 MiB.")


def main() -> None:
    parser = argparse.ArgumentParser("compare-python", description=__doc__)
    add = parser.add_argument
    add("--seconds", type=float, default=0.1, help="for each row; default 0.1")
    add("--build-dir", type=Path, default=ROOT / "build", metavar="DIR", help="default build")
    args = parser.parse_args()
    print(f"# prim {prim.__version__} from Python, and NumPy {np.__version__}\n")
    report_small_concats(args.seconds)
    report_model_rows(args.build_dir, args.seconds)


if __name__ == "__main__":
    main()
