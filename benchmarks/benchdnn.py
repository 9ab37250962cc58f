"""Runs benchdnn-lite, which reads the batch file and times prim, the copy and oneDNN."""

import os
import re
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

from .results import COPY, ONEDNN, PRIM, TRAFFIC

TEMPLATE = "row,%idx%,%impl%,%median%,%copy%,%peer%,%iobytes%"
UNITS = {PRIM: 1e3, COPY: 1e3, ONEDNN: 1e3, TRAFFIC: 1}  # for the template's figures, in order


class Benchdnn:
    def __init__(self, build_dir: Path, threads: int, engine: str = "cpu") -> None:
        self.implementations: set[str] = set()
        self.disturbed = False
        self._build_dir = build_dir
        self._threads = str(threads)
        self._engine = engine

    def list_problems(self, batch: str) -> list[str]:
        """One canonical line a problem, with the driver first."""
        output = self._run("--mode=L", f"--batch={batch}")
        lines = re.findall(r"^\d+:LISTED .*?__REPRO: (.*)$", output, re.MULTILINE)
        return [line.replace("--mode=L ", "", 1) for line in lines]

    def run_round(self, lines: list[str], ms: int) -> dict[int, dict[str, float]]:
        """Microseconds by library, and the traffic, by the index of the line."""
        with NamedTemporaryFile("w", encoding="utf-8") as batch:
            batch.writelines(f"--reset {line}\n" for line in lines)
            batch.flush()
            times = self._time(ms, f"--batch={batch.name}")
            if self._engine == "cpu":
                # A second process, so that prim, like each other library, is timed with no other
                # thread pool beside it.
                for index, row in self._time(
                    ms, "--compare=onednn", f"--batch={batch.name}"
                ).items():
                    times[index] = row | times[index]
            return times

    def sweep(self, count: int, ms: int) -> dict[int, dict[str, float]]:
        """Likewise, on random problems."""
        return self._time(ms, f"--sweep={count}")

    def _time(self, ms: int, *arguments: str) -> dict[int, dict[str, float]]:
        output = self._run(
            *("--mode=P", f"--engine={self._engine}", f"--max-ms-per-prb={ms}"),
            *(f"--perf-template={TEMPLATE}", *arguments),
        )
        times = {}
        for row in re.findall(r"^row,(\d+,.*)$", output, re.MULTILINE):
            index, implementation, *cells = row.split(",")
            self.implementations.add(implementation)
            named = zip(UNITS, cells, strict=True)
            times[int(index)] = {name: UNITS[name] * float(cell) for name, cell in named if cell}
        return times

    def prim_version(self) -> str:
        library = (self._build_dir / "lib/libprim.so").resolve().name
        version = library.removeprefix("libprim.so").lstrip(".")
        return f"{version} ({', '.join(sorted(self.implementations))})"

    def onednn_version(self) -> str:
        output = self._run("--mode=S", "--compare=onednn", "--reorder", "2x2", ONEDNN_VERBOSE="1")
        found = re.search(r"oneDNN v(\S+).*?runtime:(\w+).*?isa:([^\n]*)", output, re.DOTALL)
        return f"{found[1]} ({found[3]}, {found[2]})" if found else "of unknown version"

    def _run(self, *arguments: str, **variables: str) -> str:
        threads = {"PRIM_NUM_THREADS": self._threads, "OMP_NUM_THREADS": self._threads}
        done = subprocess.run(
            [self._build_dir.resolve() / "bin/benchdnn-lite", *arguments],
            env=os.environ | threads | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            failures = re.findall(r"^\d+:FAILED.*$", done.stdout, re.MULTILINE)
            message = "\n".join([*failures, done.stderr.strip()])
            raise ChildProcessError(f"benchdnn-lite ended with {done.returncode}:\n{message}")
        if "--mode=P" in arguments and "other programs were running" in done.stderr:
            self.disturbed = True
        return done.stdout
