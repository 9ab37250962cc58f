"""PyTorch's clock on a device."""

from functools import cache

import torch

from .. import timer
from . import Run

# As in benchdnn-lite: a graph's own launch is spread over this many calls at least.
MIN_GRAPH_CALLS = 16


def start(device: str) -> str:
    torch.set_grad_enabled(False)
    return f"{torch.__version__} on {torch.empty(0, device=device).device}"


def microseconds(run: Run, device: str, ms: int) -> float:
    """The call has run before, so that capturing it compiles and loads nothing."""
    if device == "cpu":
        return timer.microseconds(run, ms)

    @cache
    def capture(calls: int) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(calls):
                run()
        return graph

    def clock(calls: int) -> float:
        timed = max(calls, MIN_GRAPH_CALLS)
        graph = capture(timed)
        begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # hides the host's time to launch the second
        begin.record()
        graph.replay()
        end.record()
        end.synchronize()
        return 1e-3 * float(begin.elapsed_time(end)) * calls / timed

    clock(1)  # the first capture is not part of the budget
    return timer.microseconds_by(clock, ms)
