"""Lets the libraries take turns, so that a slow spell of the machine hits them all."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import worker
from .benchdnn import Benchdnn
from .peers import DEVICE_MODULES, MODULES
from .problem import parse_name, parse_types
from .results import ONEDNN, OPENCL, PRIM, TRAFFIC, Results, Row


@dataclass(frozen=True)
class Contest:
    build_dir: Path
    batch: str
    match: re.Pattern[str]
    rounds: int
    ms: int
    engines: list[str]  # the first is judged, and gives the copy; a second is OpenCL
    peers: list[str]  # those that run from Python
    device: str  # theirs, beside a GPU engine

    @property
    def on_device(self) -> bool:
        return self.engines[0] != "cpu"


def measure(contest: Contest) -> Results:
    threads = len(os.sched_getaffinity(0))
    benchdnn, *beside = (Benchdnn(contest.build_dir, threads, e) for e in contest.engines)
    pattern = contest.match.pattern
    lines = [
        line
        for line in benchdnn.list_problems(contest.batch)
        if contest.match.search(parse_name(line))
    ]
    if not lines:
        sys.exit(f"compare-peers: no problem in {contest.batch} has a name like '{pattern}'")
    rows = [Row(parse_name(line), parse_types(line)) for line in lines]
    modules = DEVICE_MODULES if contest.on_device else MODULES
    where = contest.device if contest.on_device else threads
    trials = {peer: [worker.Trial(line) for line in lines] for peer in contest.peers}
    versions = {}

    for number in range(1, contest.rounds + 1):
        _say(f"Round {number} of {contest.rounds}: benchdnn-lite")
        for index, times in benchdnn.run_round(lines, contest.ms).items():
            rows[index].traffic = times.pop(TRAFFIC)
            for library, time in times.items():
                rows[index].record(library, time)
        for opencl in beside:
            for index, times in opencl.run_round(lines, contest.ms).items():
                rows[index].record(OPENCL, times[PRIM])
        for peer in contest.peers:
            _say(f"Round {number} of {contest.rounds}: {peer}")
            versions[peer], trials[peer] = worker.run_round(
                modules[peer], trials[peer], contest.ms, where
            )

    for index, row in enumerate(rows):
        _finish(row, {peer: trials[peer][index] for peer in trials}, contest.on_device)
    if not any(row.times.get(PRIM) for row in rows):
        sys.exit(f"compare-peers: prim ran no problem; is there a {contest.engines[0]} device?")
    onednn = {} if contest.on_device else {ONEDNN: benchdnn.onednn_version()}
    setup = {
        "Batch": Path(contest.batch).name + (f", matching {pattern}" if pattern else ""),
        **_machine(contest, threads),
        PRIM: f"{benchdnn.prim_version()} on {contest.engines[0]}",
        **onednn,
        **versions,
        "Time": f"the best of {contest.rounds} round(s), each a median over {contest.ms} ms",
    }
    rows = [row for row in rows if row.times.get(PRIM)]
    return Results(rows, setup, benchdnn.disturbed, (*onednn, *contest.peers), contest.on_device)


def _finish(row: Row, trials: dict[str, worker.Trial], on_device: bool) -> None:
    if not row.times.get(PRIM):
        _say(f"Left out, since prim did not run it: {row.name}")
    if not on_device and ONEDNN not in row.times:
        row.obstacles[ONEDNN] = "it refuses the problem, or is known to mishandle it"
    for peer, trial in trials.items():
        if trial.times:
            row.record(peer, min(trial.times.values()))
        else:
            row.obstacles[peer] = trial.obstacle


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _machine(contest: Contest, threads: int) -> dict[str, str]:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = found[1] if found else platform.machine()
    if not contest.on_device:
        return {"CPU": cpu, "Threads": str(threads)}
    if contest.device == "cpu":
        return {"Device": f"a rehearsal on {cpu}, which says nothing about a GPU"}
    query = [
        "nvidia-smi",
        "--id=0",
        "--query-gpu=name,driver_version,uuid",
        "--format=csv,noheader",
    ]
    name, driver, uuid = subprocess.check_output(query, encoding="utf-8").strip().split(", ")
    return {"Device": f"{name}, driver {driver}", "Card": uuid}
