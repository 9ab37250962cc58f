"""examples/formats/convert_checkpoint.py, on small checkpoints in a directory."""

import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from samples import generate_matrix

safetensors = pytest.importorskip("safetensors.numpy")

SCRIPT = Path(__file__).resolve().parents[2] / "examples/formats/convert_checkpoint.py"


def run_script(*arguments):
    command = [sys.executable, "-B", SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_matrices_are_converted_and_saved(tmp_path):
    weights = generate_matrix((200, 160), ml_dtypes.bfloat16, max_exponent=1)
    others = {"bias": np.ones(8, np.float32), "ids": np.ones((2, 32), np.int64)}
    safetensors.save_file({"weights": weights, **others}, tmp_path / "a.safetensors")
    safetensors.save_file({"odd": generate_matrix((4, 33))}, tmp_path / "b.safetensors")
    run = run_script(tmp_path, "--output-directory", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    assert "odd is skipped: gguf_q4_0 cannot hold a matrix of 4x33" in run.stderr
    assert "a.safetensors: 1 of 1 matrices" in run.stderr
    rows = {line.split()[0]: line.split()[1:] for line in run.stdout.splitlines()[1:]}
    assert rows["f8_blocks"][0] == "2"
    assert 0.01 < float(rows["f8_blocks"][2]) < 0.04
    assert rows["gguf_q4_0"][:2] == ["1", "4.50"]
    assert 0.05 < float(rows["gguf_q4_0"][2]) < 0.2

    saved = safetensors.load_file(tmp_path / "out/f8_blocks/a.safetensors")
    scales = saved["weights.scales"].view(np.float32).reshape(2, 2)
    original = weights.astype(np.float32)
    assert scales[1, 1] == abs(original[128:, 128:]).max() / np.float32(448)
    expected = original / scales.repeat(128, 0).repeat(128, 1)[:200, :160]
    expected_codes = expected.clip(-448, 448).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)
    np.testing.assert_array_equal(saved["weights"], expected_codes)


def test_errors_name_their_cause(tmp_path):
    assert "is not a directory" in run_script(tmp_path / "absent").stderr
    assert "has no .safetensors file" in run_script(tmp_path).stderr
    safetensors.save_file({"bias": np.ones(8, np.float32)}, tmp_path / "a.safetensors")
    assert "has no floating-point matrix" in run_script(tmp_path).stderr
    (tmp_path / "a.safetensors").write_text("truncated")
    run = run_script(tmp_path)
    assert run.returncode == 1
    assert run.stderr.startswith("convert_checkpoint.py: ")
