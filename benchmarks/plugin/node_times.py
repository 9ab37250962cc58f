"""Divides a model's time among its nodes, with ONNX Runtime's profiler."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from prim.onnxruntime import PROVIDER_NAME

from . import sessions
from .models import Model

RUN_COUNT = 5
MOVE_OPERATORS = {
    *("Concat", "Split", "Slice", "Transpose", "Expand", "Tile", "Pad", "Gather", "Cast"),
    *("DepthToSpace", "SpaceToDepth", "QuantizeLinear", "DequantizeLinear"),
    "DynamicQuantizeLinear",
}


@dataclass(frozen=True)
class NodeTimes:
    move_share: float  # of the time of all nodes, without the plugin
    stock_us: float  # of the nodes that the plugin replaces
    plugged_us: float


def measure_node_times(model: Model) -> NodeTimes:
    stock, _ = _profile(model, plugin=False)
    plugged, claimed_names = _profile(model, plugin=True)
    move_us = sum(us for (_, op, _), us in stock.items() if op in MOVE_OPERATORS)
    return NodeTimes(
        move_us / sum(stock.values()),
        sum(us for (name, _, _), us in stock.items() if name in claimed_names),
        sum(us for (_, _, provider), us in plugged.items() if provider == PROVIDER_NAME),
    )


def _profile(model: Model, plugin: bool) -> tuple[dict[tuple[str, str, str], float], set[str]]:
    """Median microseconds by name, operator and provider, and the names of the plugin's nodes."""
    with TemporaryDirectory() as directory:
        options = sessions.create_shared_pool_options()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(directory, "profile"))
        session = sessions.create(model.serialized, plugin=plugin, threads=0, options=options)
        for _ in range(RUN_COUNT):
            session.run(None, model.inputs)
        events = json.loads(Path(session.end_profiling()).read_text())
    durations = defaultdict(list)
    for event in events:
        if event["cat"] == "Node":
            name, arguments = event["name"].removesuffix("_kernel_time"), event["args"]
            durations[name, arguments["op_name"], arguments["provider"]].append(event["dur"])
    claimed_names = {node.name for nodes in sessions.get_claimed_nodes(session) for node in nodes}
    return {key: median(values) for key, values in durations.items()}, claimed_names
