"""Writes the results as Markdown."""

import re
from collections.abc import Iterable
from statistics import geometric_mean

from .results import (
    COPY,
    FASTEST,
    MIN_COPY_US,
    PRIM,
    Results,
    Row,
    copy_ratios,
    figure,
    speed_ups,
)

# oneDNN has only scalar code for these types on many CPUs, which would flatter prim's mean.
SUBSETS = {
    "All rows": set(),
    "Without f16, f8": {"f16", "f8_e5m2", "f8_e4m3"},
    "Without bf16 too": {"f16", "f8_e5m2", "f8_e4m3", "bf16"},
}
CPU_METHOD = "Outputs are preallocated. Times from Python include its call, about 1 us."
DEVICE_METHOD = (
    "On CUDA, times are the device's, from replayed graphs, except JAX's: that is wall time in a"
    " loop, so its small rows show the cost of a dispatch. OpenCL's are from a profiled queue."
)


def summary(results: Results) -> str:
    rows, peers = results.rows, results.peers
    subsets = {"All rows": set[str]()} if results.on_device else SUBSETS
    sections = [
        "# prim and its peers",
        "\n".join(f"- {key}: {_escape(value)}" for key, value in results.setup.items()),
        "**Other programs were running, so the times are unreliable.**" * results.disturbed,
        "## Speed-up of prim",
        "Geometric means over the rows that the peer runs. The fastest peer is picked row by row.",
        table(
            ["Over", *subsets], (_speed_up_cells(rows, peer, subsets) for peer in (*peers, FASTEST))
        ),
        "## Time over a copy's",
        f"On the rows where the copy takes {MIN_COPY_US} us or more.",
        table(
            ["Library", "Geometric mean", "Worst row"],
            (_copy_cells(rows, library) for library in (*results.ours, *peers, FASTEST)),
        ),
        "## Rows that lose",
        _losses(rows, peers),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def details(results: Results) -> str:
    libraries = (COPY, *results.ours, *results.peers)
    cells = (
        [
            _escape(row.name),
            *(_number(row.times.get(library)) for library in libraries),
            _number(row.speed_up(FASTEST), "x"),
            _number(row.over_copy(PRIM), "x"),
        ]
        for row in results.rows
    )
    obstacles = [
        f"- {_escape(row.name)}, {peer}: {_escape(obstacle)}"
        for row in results.rows
        for peer, obstacle in row.obstacles.items()
    ]
    sections = [
        "## Every row",
        f"Microseconds, on warm buffers. {DEVICE_METHOD if results.on_device else CPU_METHOD}"
        " The speed-up is over the fastest peer.",
        table(["Problem", *libraries, "Speed-up", "prim / copy"], cells),
        *(["## Rows that a peer does not run", "\n".join(obstacles)] if obstacles else []),
    ]
    return "\n\n".join(sections) + "\n"


def _speed_up_cells(rows: list[Row], peer: str, without: dict[str, set[str]]) -> list[str]:
    subsets = ([row for row in rows if not row.types & types] for types in without.values())
    return [peer, *(_mean(speed_ups(subset, peer)) for subset in subsets)]


def _copy_cells(rows: list[Row], library: str) -> list[str]:
    ratios = copy_ratios(rows, library)
    worst = f"{figure(ratios[-1][0])}x ({_escape(ratios[-1][1])})" if ratios else "-"
    return [library, _mean(ratios), worst]


def _losses(rows: list[Row], peers: tuple[str, ...]) -> str:
    losses = sorted(
        (ratio, row.name, next(p for p in peers if row.times.get(p) == row.times[FASTEST]))
        for row in rows
        if (ratio := row.speed_up(FASTEST)) and ratio < 1
    )
    cells = ([_escape(name), peer, _number(ratio, "x")] for ratio, name, peer in losses)
    return table(["Problem", "Fastest peer", "Speed-up"], cells) if losses else "None."


def _mean(ratios: list[tuple[float, str]]) -> str:
    if not ratios:
        return "-"
    rows = "1 row" if len(ratios) == 1 else f"{len(ratios)} rows"
    return f"{figure(geometric_mean(ratio for ratio, _ in ratios))}x ({rows})"


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else figure(value) + unit


def table(header: list[str], body: Iterable[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def _escape(text: str) -> str:
    """Keeps text from becoming markup or a link. An underscore inside a word is harmless."""
    markup = r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+]"
    return re.sub(markup, r"\\\g<0>", text)
