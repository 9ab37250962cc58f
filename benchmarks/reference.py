"""Checks a peer's result against NumPy, by the rules of doc/numbers.md."""

from collections.abc import Callable

import numpy as np

from .buffers import Array, Buffers, Move, bits

# A peer may multiply by a scale's reciprocal, which moves a rare result to its neighbour.
# Truncating instead of rounding would move half of them.
MAX_INEXACT_SHARE = 0.01


class Reference:
    def __init__(self, buffers: Buffers) -> None:
        self._expected = [(move, bits(_convert(move))) for move in buffers.moves()]

    def accepts(self, run: Callable[[], object]) -> bool:
        for move, expected in self._expected:
            np.invert(expected, out=bits(move.dst_view))  # so that an unwritten element fails
        run()
        return all(_agrees(move, expected) for move, expected in self._expected)


def _convert(move: Move) -> Array:
    src, dst = move.src, move.dst
    if src.dtype == dst.dtype and not src.scale and not dst.scale:
        return move.src_view.copy()
    real = np.float64 if np.dtype(np.float64) in (src.dtype, dst.dtype) else np.float32
    values: Array = move.src_view.astype(real, order="C")
    values *= src.scale or 1
    values /= dst.scale or 1
    if dst.dtype.kind in "iu":
        np.rint(values, out=values)
    limits = dst.limits()
    if not limits:
        with np.errstate(over="ignore"):
            return values.astype(dst.dtype)
    # A wide integer's largest value has no exact real, so it is stored after the cast.
    low, high = limits
    result: Array = np.where(values >= high, 0, np.maximum(values, low)).astype(dst.dtype)
    result[values >= high] = high
    return result


def _agrees(move: Move, expected: Array) -> bool:
    actual = bits(move.dst_view)
    differs = actual != expected
    if not differs.any():
        return True
    if not move.src.scale and not move.dst.scale:
        return False
    neighbours = (actual[differs] - expected[differs] + 1 <= 2).all()
    return bool(neighbours and differs.mean() <= MAX_INEXACT_SHARE)
