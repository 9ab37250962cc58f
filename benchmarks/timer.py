"""Times a call by benchdnn-lite's rules, so that figures from Python and from C compare."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from timeit import Timer

MIN_SAMPLES = 5
MAX_SAMPLES = 1000
MIN_SAMPLE_SECONDS = 2e-5
MAX_WARM_UP_SECONDS = 0.01
MIN_MS_FOR_THIRDS = 60


# The seconds that so many calls take.
Clock = Callable[[int], float]


def microseconds(run: Callable[[], object], ms: int) -> float:
    return microseconds_by(Timer(run).timeit, ms)


def microseconds_by(clock: Clock, ms: int) -> float:
    parts = 3 if ms >= MIN_MS_FOR_THIRDS else 1
    return 1e6 * min(_median(clock, 1e-3 * ms / parts) for _ in range(parts))


def _median(clock: Clock, seconds: float) -> float:
    start = perf_counter()
    calls = 1
    while True:
        if clock(calls) < MIN_SAMPLE_SECONDS:
            calls *= 2
        elif perf_counter() >= start + min(seconds / 10, MAX_WARM_UP_SECONDS):
            break
    samples: list[float] = []
    while len(samples) < MIN_SAMPLES or (
        len(samples) < MAX_SAMPLES and perf_counter() < start + seconds
    ):
        samples.append(clock(calls) / calls)
    return median(samples)
