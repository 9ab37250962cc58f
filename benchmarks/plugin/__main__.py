"""Times ONNX Runtime with and without prim's plugin, and prints the tables as Markdown. Both sides
share one pool, with a thread for each core that this process may use; taskset narrows them."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from .. import problem
from ..benchdnn import Benchdnn
from ..buffers import Buffers
from ..layout import Unsupported
from ..peers import Run
from ..peers.onnx_graph import graphs
from ..peers.onnx_runtime import bind_buffers
from ..reference import Reference
from ..results import figure
from ..table import table
from . import models, sessions
from .comparison import compare_runs
from .hub_models import HUB
from .node_times import measure_node_times

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests/benchdnn-lite/inputs/models_cpu"
HEADER = ["Graph", "On prim", "Stock, us", "With prim, us", "Speed-up", "Noise"]
PROFILE_HEADER = ["Moves' share", "Its nodes, stock, us", "With prim, us", "Speed-up"]


class Case(NamedTuple):
    name: str
    claimed: list[str]
    stock: Run
    plugged: Run
    model_to_profile: models.Model | None = None


def create_sessions(model: bytes) -> tuple[InferenceSession, InferenceSession]:
    def create(plugin: bool) -> InferenceSession:
        options = sessions.create_shared_pool_options()
        return sessions.create(model, plugin=plugin, threads=0, options=options)

    return create(False), create(True)


def load_models(
    makers: dict[str, Callable[[], models.Model]], profiles: bool = False
) -> Iterator[Case]:
    for name, make in makers.items():
        model = make()
        stock, plugged = create_sessions(model.serialized)
        runs = [partial(session.run, None, model.inputs) for session in (stock, plugged)]
        if not all(map(np.array_equal, runs[0](), runs[1]())):
            sys.exit(f"compare-onnxruntime: the plugin changes the outputs of {name}")
        claimed = sessions.list_claimed(plugged)
        yield Case(name, claimed, runs[0], runs[1], model if profiles else None)


def load_workloads(build_dir: Path) -> Iterator[Case]:
    """Each as the first of its ONNX forms, on preallocated buffers."""
    for line in Benchdnn(build_dir, 1).list_problems(str(WORKLOADS)):
        name = problem.parse_name(line)
        try:
            buffers = Buffers(problem.parse(line))
            _, graph = next(graphs(buffers.problem))
            stock, plugged = create_sessions(graph.serialize())
        except (Unsupported, NoKernel) as error:
            print(f"Left out {name}: {error}", file=sys.stderr)
            continue
        runs = [bind_buffers(session, graph, buffers) for session in (stock, plugged)]
        if not Reference(buffers).accepts(runs[1]):
            sys.exit(f"compare-onnxruntime: the plugin's result on {name} differs from NumPy's")
        yield Case(name, sessions.list_claimed(plugged), runs[0], runs[1])


def report(title: str, cases: Iterator[Case], seconds: float) -> None:
    header, rows, speed_ups = HEADER, [], []
    for case in cases:
        result = compare_runs(case.stock, case.plugged, seconds)
        nodes = ", ".join(f"{count} {op}" for op, count in Counter(case.claimed).items())
        times = figure(result.baseline_us), figure(result.prim_us), f"{result.speed_up:.2f}x"
        rows.append([case.name, nodes or "nothing", *times, f"{result.noise:.1%}"])
        speed_ups.append(result.speed_up)
        if case.model_to_profile:
            header = HEADER + PROFILE_HEADER
            node_times = measure_node_times(case.model_to_profile)
            before, after = node_times.stock_us, node_times.plugged_us
            ratio = f"{before / after:.2f}x" if after else "-"
            rows[-1] += [f"{node_times.move_share:.1%}", f"{before:.0f}", f"{after:.0f}", ratio]
    print(f"\n## {title}\n\n{table(header, rows)}\n")
    print(f"Geometric mean {geometric_mean(speed_ups):.2f}x, lowest {min(speed_ups):.2f}x.")


def main() -> None:
    parser = argparse.ArgumentParser("compare-onnxruntime", description=__doc__)
    add = parser.add_argument
    add("--only", choices=("light", "nodes", "models", "hub"), help="one table in place of all")
    add(
        "--duration-factor",
        type=float,
        default=1,
        metavar="X",
        help="time each row X times as long",
    )
    add("--build-dir", type=Path, default=ROOT / "build", metavar="DIR", help="default build")
    args = parser.parse_args()
    threads = len(os.sched_getaffinity(0))
    onnxruntime.set_global_thread_pool_sizes(threads, 1)
    sessions.silence_log()
    print(f"# ONNX Runtime {onnxruntime.__version__} with and without prim, on {threads} threads\n")
    print("The speed-up is the median of the rounds' ratios; noise is half their quartiles' range.")
    print("Times include Python's call.")
    tables = {
        "light": ("The light models", load_models(models.LIGHT), 1.0),
        "nodes": ("Single moves", load_workloads(args.build_dir), 0.2),
        "models": ("Graphs where movement matters", load_models(models.MOVING), 1.0),
        "hub": ("Models from Hugging Face", load_models(HUB, profiles=True), 5.0),
    }
    for key, (title, cases, seconds) in tables.items():
        if args.only in (None, key):
            report(title, cases, seconds * args.duration_factor)


if __name__ == "__main__":
    main()
