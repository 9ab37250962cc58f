"""Times a batch file on prim, a plain copy and prim's peers, and writes peers.md and peers.svg.
On the CPU the peers are oneDNN, PyTorch and ONNX Runtime, and every library gets the cores that
this process may use. On a GPU they are PyTorch, torch.compile and JAX."""

import argparse
import re
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path

from . import archive, chart, rounds, table, targets
from .peers import DEVICE_MODULES, MODULES

ROOT = Path(__file__).resolve().parent.parent
MIN_MS = 10  # benchdnn-lite's own floor


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("compare-peers", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("batch", nargs="?", help="a benchdnn-lite batch file (default models_cpu or models_gpu)")
    engines = ("cpu", "cuda", "ocl", "cuda,ocl")
    add("--engine", choices=engines, default="cpu", metavar="E", help=" or ".join(engines))
    add("--device", choices=("cuda", "cpu"), default="cuda", help="the GPU peers'; cpu rehearses")
    add("--peers", metavar="A,B", help="only these of the peers that run from Python; may be empty")
    add("--add", action="store_true", help="add to the output's results from the same machine")
    add("--sweep", type=int, default=0, metavar="N", help="random problems for the GPU's targets")
    add("--rounds", type=int, default=3, metavar="N", help="turns of each library (default 3)")
    add("--ms", type=int, default=30, help="time for a library on a row in a round (default 30)")
    add("--match", default="", metavar="REGEX", help="only the problems whose names match")
    add("--build-dir", type=Path, default=ROOT / "build", metavar="DIR", help="default build")
    add("--no-build", action="store_true", help="use the build directory as it is")
    add("--output", type=Path, metavar="DIR", help="default peers, in the build directory")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.ms < MIN_MS:
        parser.error(f"--rounds must be at least 1, and --ms at least {MIN_MS}")
    try:
        arguments.match = re.compile(arguments.match)
    except re.error as error:
        parser.error(f"--match: {error}")
    on_cpu = arguments.engine == "cpu"
    known = list(MODULES if on_cpu else DEVICE_MODULES)
    arguments.peers = known if arguments.peers is None else re.findall("[^,]+", arguments.peers)
    if not set(arguments.peers) <= set(known):
        parser.error(f"--peers: this engine's are {', '.join(known)}")
    models = ROOT / "tests/benchdnn-lite/inputs" / ("models_cpu" if on_cpu else "models_gpu")
    arguments.batch = arguments.batch or str(models)
    return arguments


def main() -> None:
    args = parse_arguments()
    contest = rounds.Contest(
        *(args.build_dir, args.batch, args.match, args.rounds, args.ms),
        *(args.engine.split(","), args.peers, args.device),
    )
    output = args.output or args.build_dir / ("gpu-peers" if contest.on_device else "peers")
    try:
        output.mkdir(parents=True, exist_ok=True)
        results = rounds.measure(contest)
        if args.sweep and contest.on_device:
            results.figures = targets.measure(contest, args.sweep)
        if args.add:
            archive.add_earlier(results, output / "peers.json")
        archive.save(results, output / "peers.json")
        summary = table.summary(results) + (targets.report(results) if contest.on_device else "")
        (output / "peers.md").write_text(f"{summary}\n{table.details(results)}", encoding="utf-8")
        chart.draw(results, output / "peers.svg")
    except (OSError, BrokenExecutor, subprocess.CalledProcessError) as error:
        sys.exit(f"compare-peers: {error}")
    print(f"{summary}\nWrote peers.md and peers.svg in {output}")


if __name__ == "__main__":
    main()
