"""Times a baseline and prim on one job, in interleaved rounds."""

from dataclasses import dataclass
from statistics import median, quantiles
from time import perf_counter
from timeit import Timer

from ..peers import Run

MIN_ROUNDS = 7
TURN_SECONDS = 0.002


@dataclass(frozen=True)
class Comparison:
    baseline_us: float
    prim_us: float
    speed_up: float  # the median of the rounds' ratios
    noise: float  # half the distance between those ratios' quartiles, over their median


def compare_runs(run_baseline: Run, run_prim: Run, seconds: float) -> Comparison:
    """Turns are short, and their order alternates, so that interference affects both sides."""
    timers = Timer(run_baseline), Timer(run_prim)
    for timer in timers:
        timer.timeit(2)  # the arena grows in the first run, and the second plans its memory
    calls = max(1, round(TURN_SECONDS / timers[0].timeit(1)))
    times: tuple[list[float], list[float]] = [], []
    end = perf_counter() + seconds
    while len(times[0]) < MIN_ROUNDS or perf_counter() < end:
        for side in (0, 1) if len(times[0]) % 2 else (1, 0):
            times[side].append(1e6 * timers[side].timeit(calls) / calls)
    low, middle, high = quantiles((a / b for a, b in zip(*times, strict=True)), method="inclusive")
    return Comparison(median(times[0]), median(times[1]), middle, (high - low) / 2 / middle)
