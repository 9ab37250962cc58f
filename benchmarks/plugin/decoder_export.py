"""Exports one decoding step of a Transformers model to ONNX, with its KV cache as inputs."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache


class DecodingStep(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, position_ids: Any, *past: Any) -> tuple[Any, ...]:
        cache = DynamicCache(config=self.model.config)
        for layer, keys, values in zip(cache.layers, past[::2], past[1::2], strict=True):
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        # One new token attends to everything, and a mask of rank 4 is used as it is.
        mask = torch.zeros(1, 1, 1, 1)
        logits = self.model(input_ids, mask, position_ids, cache).logits
        return logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))


def export_decoder(repository: str, path: Path) -> None:
    model = AutoModelForCausalLM.from_pretrained(
        repository, dtype=torch.float32, attn_implementation="eager"
    )
    config = model.config
    names = [f"past{i}" for i in range(2 * config.num_hidden_layers)]
    past = [torch.zeros(1, config.num_key_value_heads, 5, config.head_dim) for _ in names]
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".partial")
    torch.onnx.export(
        DecodingStep(model).eval(),
        (torch.tensor([[1]]), torch.tensor([[5]]), *past),
        str(temporary_path),
        input_names=["input_ids", "position_ids", *names],
        dynamic_axes={name: {2: "past_length"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    temporary_path.rename(path)
