"""What the GPU engines aim for, and whether a run meets it."""

import subprocess
from collections.abc import Callable
from math import ceil
from statistics import geometric_mean, median

from .benchdnn import Benchdnn
from .peers import DEVICE_MODULES, PYTORCH
from .results import COPY, FASTEST, PRIM, TRAFFIC, Results, copy_ratios, figure, speed_ups
from .rounds import Contest
from .table import table

LARGE_BYTES = 16e6
SWEEP_MS = 10
MANY_SOURCES = "--stack --axis=0 17*1000"


def measure(contest: Contest, sweep: int) -> dict[str, float]:
    """The figures that no row of a batch shows."""
    engine = contest.engines[0]
    benchdnn = Benchdnn(contest.build_dir, 1, engine)
    program = contest.build_dir.resolve() / "bin/prim-call-cost"
    lines = subprocess.check_output([program, engine], encoding="utf-8").splitlines()
    figures = {name: float(us) for name, us in (line.split(": ") for line in lines)}
    figures["stack"] = benchdnn.run_round([MANY_SOURCES], contest.ms)[0][PRIM]
    rows = benchdnn.sweep(sweep, SWEEP_MS).values()
    ratios = sorted(row[PRIM] / row[COPY] for row in rows if row[TRAFFIC] >= LARGE_BYTES)
    if ratios:
        figures["sweep rows"] = len(ratios)
        figures["sweep median"] = median(ratios)
        figures["sweep tail"] = ratios[ceil(0.95 * len(ratios)) - 1]
    return figures


def report(results: Results) -> str:
    rows, figures = results.rows, results.figures
    large = [row for row in rows if row.traffic >= LARGE_BYTES]
    # The fastest of some peers would flatter prim.
    contested = [r for r in rows if DEVICE_MODULES.keys() <= r.times.keys() | r.obstacles.keys()]
    over_fastest = speed_ups(contested, FASTEST)
    sweep = f"Sweep, {figures.get('sweep rows', 0):.0f} rows from 16 MB"
    cells = [
        _over_rows("Time over a copy's, mean", copy_ratios(rows, PRIM), geometric_mean, most=1.12),
        _over_rows("The same from 16 MB, worst", copy_ratios(large, PRIM), max, most=1.5),
        _over_rows("Speed-up over PyTorch, mean", speed_ups(rows, PYTORCH), geometric_mean, 2.3),
        _over_rows("Speed-up over the fastest peer, mean", over_fastest, geometric_mean, 1.1),
        _over_rows("The same, worst", over_fastest, min, least=0.9),
        _judge("A small call, host included, us", figures.get("call"), most=4),
        _judge("What a new shape adds, us", figures.get("new shape"), most=3),
        _judge("A stack of 1,000 small sources, us", figures.get("stack"), most=5),
        _judge(f"{sweep}: time over a copy's, median", figures.get("sweep median"), most=1.2),
        _judge("The same, 95th percentile", figures.get("sweep tail"), most=2),
    ]
    header = ["Figure", "Target", "Measured", "Verdict"]
    return f"\n## Targets\n\nMeans are geometric.\n\n{table(header, cells)}\n"


def _over_rows(
    name: str,
    ratios: list[tuple[float, str]],
    reduce: Callable[[list[float]], float],
    least: float = 0,
    most: float = 0,
) -> list[str]:
    value = reduce([ratio for ratio, _ in ratios]) if ratios else None
    return _judge(f"{name} of {len(ratios)} rows", value, least, most)


def _judge(name: str, value: float | None, least: float = 0, most: float = 0) -> list[str]:
    target = f"at most {most:g}" if most else f"at least {least:g}"
    if value is None:
        return [name, target, "-", "not measured"]
    is_met = value <= most if most else value >= least
    return [name, target, figure(value), "met" if is_met else "**missed**"]
