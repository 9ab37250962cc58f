"""Creates sessions with and without the plugin, and tells which nodes it was given."""

from typing import Any

import onnxruntime
from onnxruntime import InferenceSession, SessionOptions

import prim
from prim.onnxruntime import PROVIDER_NAME

FATAL_ONLY = 4  # a failure arrives as an exception too


def silence_log() -> None:
    onnxruntime.set_default_logger_severity(FATAL_ONLY)


def create(
    model: bytes,
    *,
    plugin: bool,
    threads: int = 1,
    options: SessionOptions | None = None,
    **provider_options: str,
) -> InferenceSession:
    options = options or SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if plugin:
        prim.onnxruntime.enable(options, **provider_options)
    # A list of providers would replace the plugin, and so would the fallback after a failure.
    return InferenceSession(model, options, enable_fallback=False)


def create_shared_pool_options() -> SessionOptions:
    """With a pool each, the threads that still spin for one session would slow another."""
    options = SessionOptions()
    options.use_per_session_threads = False
    return options


def get_claimed_nodes(session: InferenceSession) -> list[list[Any]]:
    """The nodes of each kernel or fused chain that the plugin runs."""
    parts = session.get_provider_graph_assignment_info()
    return [part.get_nodes() for part in parts if part.ep_name == PROVIDER_NAME]


def list_claimed_groups(session: InferenceSession) -> list[list[str]]:
    return sorted(sorted(node.op_type for node in nodes) for nodes in get_claimed_nodes(session))


def list_claimed(session: InferenceSession) -> list[str]:
    return sorted(op for group in list_claimed_groups(session) for op in group)
