"""prim's execution provider for ONNX Runtime, which is imported only by `enable`."""

from pathlib import Path
from threading import Lock
from typing import Any

PROVIDER_NAME = "PrimExecutionProvider"

_registration_lock = Lock()


def get_library_path() -> str:
    """The plugin, for ONNX Runtime's `RegisterExecutionProviderLibrary` in any language."""
    return str(Path(__file__).with_name("libprim_onnxruntime.so"))


def enable(session_options: Any, **provider_options: str) -> None:
    """Adds the provider to a `SessionOptions`. A session that is given `providers` ignores it."""
    import onnxruntime

    def find_devices() -> list[Any]:
        return [d for d in onnxruntime.get_ep_devices() if d.ep_name == PROVIDER_NAME]

    with _registration_lock:
        if not find_devices():
            onnxruntime.register_execution_provider_library("prim", get_library_path())
    session_options.add_provider_for_devices(find_devices(), provider_options)
