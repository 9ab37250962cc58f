"""Quantizes the matrices of a safetensors checkpoint, and prints the error and the speed."""

import argparse
import math
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It gives NumPy the bfloat16 type that safetensors asks for.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from formats import QuantizedMatrix, load_library

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMAT_NAMES = ("f8_blocks", "gguf_q4_0")
FLOAT_TYPES = ("F64", "F32", "F16", "BF16")


@dataclass
class Totals:
    matrix_count: int = 0
    element_count: int = 0
    input_bytes: int = 0
    output_bytes: int = 0
    seconds: float = 0
    squared_error: float = 0
    squared_norm: float = 0


def find_files(model: str) -> list[Path]:
    directory = Path(model)
    if not directory.is_dir():
        if directory.is_absolute() or model.startswith(".") or directory.exists():
            raise ValueError(f"{model} is not a directory")
        from huggingface_hub import snapshot_download

        directory = Path(snapshot_download(model, allow_patterns="*.safetensors"))
    if not (paths := sorted(directory.glob("*.safetensors"))):
        raise ValueError(f"{model} has no .safetensors file")
    return paths


def read_matrices(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yields the floating-point matrices, and shows the progress on stderr."""
    with safe_open(path, "numpy") as file:
        slices = {name: file.get_slice(name) for name in list(file.keys())}
        names = [
            name
            for name, tensor in slices.items()
            if len(tensor.get_shape()) == 2 and tensor.get_dtype() in FLOAT_TYPES
        ]
        for number, name in enumerate(names, 1):
            yield name, file.get_tensor(name)
            is_last = number == len(names)
            if sys.stderr.isatty() or is_last or number % 32 == 0:
                end = "\r" if sys.stderr.isatty() and not is_last else "\n"
                print(f"{path.name}: {number} of {len(names)} matrices", end=end, file=sys.stderr)


def sum_squares(values: NDArray[np.float32]) -> float:
    return float(np.einsum("ij,ij->", values, values, dtype=np.float64))


def convert_matrix(values: NDArray[Any], matrix: QuantizedMatrix, totals: Totals) -> None:
    start = time.perf_counter()
    matrix.quantize(values)
    totals.seconds += time.perf_counter() - start
    totals.matrix_count += 1
    totals.element_count += values.size
    totals.input_bytes += values.nbytes
    totals.output_bytes += matrix.data.nbytes + matrix.scales.nbytes
    original = values.astype(np.float32)
    totals.squared_error += sum_squares(matrix.dequantize() - original)
    totals.squared_norm += sum_squares(original)


def convert_file(path: Path, output_directory: Path | None, totals: dict[str, Totals]) -> None:
    outputs: dict[str, dict[str, NDArray[np.uint8]]] = defaultdict(dict)
    for name, values in read_matrices(path):
        for format_name in FORMAT_NAMES:
            try:
                matrix = QuantizedMatrix(format_name, values.shape)
            except ValueError as error:
                print(f"{name} is skipped: {error}", file=sys.stderr)
                continue
            convert_matrix(values, matrix, totals[format_name])
            if output_directory and values.size:
                outputs[format_name][name] = matrix.data.reshape(len(values), -1)
                if matrix.scales.size:
                    outputs[format_name][f"{name}.scales"] = matrix.scales
    for format_name, tensors in outputs.items():
        assert output_directory
        (output_directory / format_name).mkdir(parents=True, exist_ok=True)
        save_file(tensors, output_directory / format_name / path.name)


def print_totals(totals: dict[str, Totals]) -> None:
    print(f"{'format':<10} {'matrices':>8} {'bits/weight':>11} {'relative error':>14} {'GB/s':>6}")
    for name, total in totals.items():
        bits = 8 * total.output_bytes / max(total.element_count, 1)
        error = math.sqrt(total.squared_error / (total.squared_norm or 1))
        speed = 1e-9 * (total.input_bytes + total.output_bytes) / total.seconds
        print(f"{name:<10} {total.matrix_count:>8} {bits:>11.2f} {error:>14.4f} {speed:>6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", nargs="?", default=DEFAULT_MODEL, help="a directory, or a Hugging Face model"
    )
    parser.add_argument(
        "--output-directory", type=Path, help="where to save each format's matrices, as bytes"
    )
    arguments = parser.parse_args()
    totals: dict[str, Totals] = defaultdict(Totals)
    try:
        load_library()
        for path in find_files(arguments.model):
            convert_file(path, arguments.output_directory, totals)
    except (OSError, ValueError, SafetensorError) as error:
        sys.exit(f"{parser.prog}: {error}")
    if not totals:
        sys.exit(f"{parser.prog}: {arguments.model} has no floating-point matrix")
    print_totals(totals)


if __name__ == "__main__":
    main()
