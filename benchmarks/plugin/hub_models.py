"""Models from Hugging Face, downloaded on first use."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from .models import Model, noise

EXPORT_DIRECTORY = Path(__file__).resolve().parents[2] / ".deps/models"
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load_minilm(file_name: str, batch_size: int = 4, token_count: int = 128) -> Model:
    path = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file_name}"))
    ids = np.random.default_rng(0).integers(1000, 20000, (batch_size, token_count))
    inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return Model(path.read_bytes(), {"input_ids": ids, **inputs})


def load_piper(phoneme_count: int = 40) -> Model:
    file_name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    path = Path(hf_hub_download("rhasspy/piper-voices", file_name))
    inputs = {
        "input": np.random.default_rng(0).integers(14, 60, (1, phoneme_count)),
        "input_lengths": np.array([phoneme_count]),
        "scales": np.array([0, 1, 0], "float32"),  # no noise, so that outputs can be compared
    }
    return Model(path.read_bytes(), inputs)


def load_decoder(past_length: int = 4096) -> Model:
    """One decoding step."""
    path = EXPORT_DIRECTORY / f"{DECODER.rpartition('/')[2]}.onnx"
    if not path.exists():
        from .decoder_export import export_decoder

        export_decoder(DECODER, path)
    layer_count, cache = 30, noise(1, 3, past_length, 64)
    inputs = {f"past{i}": cache + np.float32(i / 100) for i in range(2 * layer_count)}
    inputs |= {"input_ids": np.array([[504]]), "position_ids": np.array([[past_length]])}
    return Model(path.read_bytes(), inputs)


HUB: dict[str, Callable[[], Model]] = {
    "MiniLM f32, 4x128 tokens": partial(load_minilm, "model.onnx"),
    "MiniLM dynamically quantized, 4x128 tokens": partial(load_minilm, "model_quantized.onnx"),
    "SmolLM2-135M, a step after 4096 tokens": load_decoder,
    "Piper text to speech, 40 phonemes": load_piper,
}
