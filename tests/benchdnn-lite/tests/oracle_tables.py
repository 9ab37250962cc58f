"""Checks the oracle's narrow floating-point types against ml_dtypes and NumPy.

Usage: oracle_tables.py PATH_OF_ORACLE_CONVERT
"""

import subprocess
import sys

try:
    import ml_dtypes
    import numpy as np
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

# For each type: its dtype, and the one NaN that a conversion gives.
TYPES = {
    "f32": (np.dtype(np.float32), 0x7FC00000),
    "f16": (np.dtype(np.float16), 0x7E00),
    "bf16": (np.dtype(ml_dtypes.bfloat16), 0x7FC0),
    "f8_e5m2": (np.dtype(ml_dtypes.float8_e5m2), 0x7E),
    "f8_e4m3": (np.dtype(ml_dtypes.float8_e4m3fn), 0x7F),
    "f4_e2m1": (np.dtype(ml_dtypes.float4_e2m1fn), 0),
}


def view_as_bits(values: np.ndarray) -> np.ndarray:
    return values.view(f"u{values.itemsize}").astype(np.uint64)


def every_value(name: str) -> np.ndarray:
    dtype = TYPES[name][0]
    return np.arange(1 << ml_dtypes.finfo(dtype).bits, dtype=f"u{dtype.itemsize}").view(dtype)


def rounding_boundaries(name: str) -> np.ndarray:
    """Each value, each tie and the edge of overflow, with their f32 neighbours and f32's ends."""
    values = np.unique(every_value(name).astype(np.float64))
    values = values[np.isfinite(values)]
    beyond = 2 * values[-1] - values[-2]
    values = np.concatenate([[-beyond], values, [beyond]])
    ends = [np.inf, -np.inf, np.nan, -np.nan, 0.0, -0.0]
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2, ends]).astype(np.float32)
    neighbours = [np.nextafter(points, np.float32(side)) for side in (np.inf, -np.inf)]
    return np.concatenate([points, *neighbours])


def expected_bits(values: np.ndarray, dst: str, saturate: bool) -> np.ndarray:
    dtype, quiet_nan = TYPES[dst]
    exact = values.astype(np.float32)
    if dst.startswith("f4") or (dst.startswith("f8") and saturate):
        largest = np.float32(ml_dtypes.finfo(dtype).max)
        exact = np.clip(exact, -largest, largest)
    converted = exact.astype(dtype)
    is_nan = np.isnan(exact) | np.isnan(converted.astype(np.float32))
    return np.where(is_nan, np.uint64(quiet_nan), view_as_bits(converted))


def agrees(values: np.ndarray, src: str, dst: str, saturate: bool) -> bool:
    command = [sys.argv[1], src, dst, str(int(saturate))]
    given = view_as_bits(values)
    reply = subprocess.run(command, input=given.tobytes(), capture_output=True, check=True)
    actual = np.frombuffer(reply.stdout, np.uint64)
    expected = expected_bits(values, dst, saturate)
    wrong = np.flatnonzero(actual != expected)
    print(f"{src} to {dst}, saturate={saturate}: {len(wrong)} of {len(values)} differ")
    for i in wrong[:5]:
        print(f"  {given[i]:#x} gives {actual[i]:#x}, not {expected[i]:#x}")
    return len(wrong) == 0


def main() -> int:
    np.seterr(all="ignore")
    narrow = [name for name in TYPES if name != "f32"]
    trials = [(every_value(src), src, dst) for src in narrow for dst in TYPES if dst != src]
    trials += [(rounding_boundaries(dst), "f32", dst) for dst in narrow]
    results = [agrees(*trial, saturate) for trial in trials for saturate in (True, False)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
