"""The measured times, and the ratios that the table and the chart both show."""

from collections.abc import Iterable
from dataclasses import dataclass, field

PRIM, COPY, ONEDNN, FASTEST = "prim", "copy", "oneDNN", "fastest peer"
OPENCL, TRAFFIC = "prim, OpenCL", "bytes"
OURS = (PRIM, OPENCL)
MIN_COPY_US = 1  # below this, a ratio to the copy shows only the cost of a call


@dataclass
class Row:
    name: str
    types: set[str]
    traffic: float = 0  # bytes read and written
    times: dict[str, float] = field(default_factory=dict)  # in us, by library
    obstacles: dict[str, str] = field(default_factory=dict)

    def record(self, library: str, time: float) -> None:
        for name in (library,) if library in (COPY, *OURS) else (library, FASTEST):
            self.times[name] = min(time, self.times.get(name, time))

    def speed_up(self, peer: str) -> float | None:
        return self.times[peer] / self.times[PRIM] if peer in self.times else None

    def over_copy(self, library: str) -> float | None:
        if library not in self.times or self.times.get(COPY, 0) < MIN_COPY_US:
            return None
        return self.times[library] / self.times[COPY]


@dataclass
class Results:
    rows: list[Row]
    setup: dict[str, str]
    disturbed: bool
    peers: tuple[str, ...]
    on_device: bool = False
    figures: dict[str, float] = field(default_factory=dict)  # for targets that no row shows

    @property
    def ours(self) -> list[str]:
        return [name for name in OURS if any(name in row.times for row in self.rows)]


def speed_ups(rows: Iterable[Row], peer: str) -> list[tuple[float, str]]:
    """With the rows' names, lowest first."""
    return sorted((ratio, row.name) for row in rows if (ratio := row.speed_up(peer)))


def copy_ratios(rows: Iterable[Row], library: str) -> list[tuple[float, str]]:
    """With the rows' names, lowest first."""
    return sorted((ratio, row.name) for row in rows if (ratio := row.over_copy(library)))


def figure(value: float) -> str:
    """About three digits, and never an exponent."""
    return f"{value:.{sum(value < limit for limit in (100, 10, 0.1))}f}"
