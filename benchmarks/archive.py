"""Keeps results in a file, so that a long comparison can be run a part at a time."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from .results import FASTEST, Results, Row

MACHINE = ("CPU", "Threads", "Device", "Card")


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(asdict(results), default=sorted, indent=1), encoding="utf-8")


def add_earlier(results: Results, path: Path) -> None:
    """Where both have timed a library on a row, the better time counts, as between rounds."""
    if not path.exists():
        return
    earlier = json.loads(path.read_text(encoding="utf-8"))
    if any(earlier["setup"].get(key) != results.setup.get(key) for key in MACHINE):
        print(f"Replacing {path}, which is from another machine", file=sys.stderr)
        return
    rows = {row["name"]: Row(**row | {"types": set(row["types"])}) for row in earlier["rows"]}
    for row in results.rows:
        kept = rows.setdefault(row.name, row)
        kept.obstacles |= row.obstacles
        for library in row.times.keys() - {FASTEST}:
            kept.record(library, row.times[library])
    results.rows = list(rows.values())
    batches = dict.fromkeys([*earlier["setup"]["Batch"].split("; "), results.setup["Batch"]])
    results.setup = earlier["setup"] | results.setup | {"Batch": "; ".join(batches)}
    results.peers = tuple(dict.fromkeys([*earlier["peers"], *results.peers]))
    results.figures = earlier["figures"] | results.figures
    results.disturbed |= earlier["disturbed"]
