"""Matrices with the statistics of weights and activations."""

import numpy as np


def generate_matrix(shape, dtype="float32", max_exponent=6):
    """Heavy tails, and another magnitude in each row."""
    generator = np.random.default_rng(shape)
    magnitudes = 2 ** generator.uniform(-max_exponent, max_exponent, (shape[0], 1))
    return (generator.standard_t(4, shape) * magnitudes).astype(np.float32).astype(dtype)


def compute_row_errors(actual, expected):
    return np.sqrt(np.sum((actual.astype(np.float64) - expected) ** 2, axis=1))
