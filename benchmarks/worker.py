"""Runs a round of one peer in a process of its own: a pool's spinning threads slow the next."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing import get_context
from typing import Any, cast

from . import timer
from .buffers import Buffers
from .layout import Unsupported
from .peers import DeviceRun, Peer, Run
from .problem import parse
from .reference import Reference

# After the first round, only forms that noise alone could have put behind are timed again.
CONTENDER_RATIO = 2


@dataclass
class Trial:
    """What a peer has done on one problem so far."""

    line: str
    times: dict[str, float] = field(default_factory=dict)  # of the verified forms, in us
    obstacle: str = ""  # why there are none


def run_round(
    module: str, trials: list[Trial], ms: int, where: int | str
) -> tuple[str, list[Trial]]:
    """Returns the peer's version and the updated trials."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_round, module, trials, ms, where).result()


def _round(module: str, trials: list[Trial], ms: int, where: int | str) -> tuple[str, list[Trial]]:
    peer = cast(Peer[Any], import_module(f"{__package__}.peers.{module}"))
    version = peer.start(where)
    for trial in trials:
        if trial.times:
            _repeat(peer, trial, ms, where)
        elif not trial.obstacle:
            _explore(peer, trial, ms, where)
    return version, trials


def _explore(peer: Peer[Any], trial: Trial, ms: int, where: int | str) -> None:
    try:
        buffers = Buffers(parse(trial.line))
        forms = list(peer.forms(buffers, where))
    except Unsupported as error:
        trial.obstacle = str(error)
        return
    reference = Reference(buffers)
    obstacles = []
    for form, prepare in forms:
        try:
            trial.times[form] = _verify_and_time(prepare(), reference, ms)
        except Exception as error:  # the libraries' refusals have no narrower base in common
            obstacles.append(_describe(error))
    trial.obstacle = "" if trial.times else obstacles[0]


def _verify_and_time(run: Run, reference: Reference, ms: int) -> float:
    if not reference.accepts(run):
        raise Unsupported("its result differs from NumPy's")
    return _time(run, ms)


def _time(run: Run, ms: int) -> float:
    return run.microseconds(ms) if isinstance(run, DeviceRun) else timer.microseconds(run, ms)


def _repeat(peer: Peer[Any], trial: Trial, ms: int, where: int | str) -> None:
    limit = CONTENDER_RATIO * min(trial.times.values())
    for form, prepare in peer.forms(Buffers(parse(trial.line)), where):
        if form in trial.times and trial.times[form] <= limit:
            trial.times[form] = min(trial.times[form], _time(prepare(), ms))


def _describe(error: Exception) -> str:
    if isinstance(error, Unsupported):
        return str(error)
    return f"{type(error).__name__}: {error}".splitlines()[0]
