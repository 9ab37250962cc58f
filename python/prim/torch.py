"""prim's functions as PyTorch operators. PyTorch is imported only by `register_ops`."""

from importlib import import_module


def register_ops() -> None:
    """Defines `torch.ops.libprim`, and makes `torch.compile` trace prim's functions as those
    operators, with no graph break. Further calls have no effect."""
    import_module("._torch_ops", __package__)
