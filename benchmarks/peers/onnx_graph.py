"""Writes a problem as ONNX graphs. ONNX has only dense tensors, so layouts become operators."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..layout import Dims, Unsupported
from ..problem import Problem, Tensor, dense_parent

OPSET, IR_VERSION = 21, 10
BEFORE_FIRST = -(2**63)  # the end of a slice that runs backwards through element 0
# A bit copy may use any type of the right width, and every operator has kernels for these.
CARRIERS = {1: "uint8", 2: "uint16", 4: "float32", 8: "int64"}


class Port(NamedTuple):
    name: str
    element_type: int
    shape: Dims


def graphs(problem: Problem) -> Iterator[tuple[str, "Graph"]]:
    """One graph for each place where the conversion can go."""
    if problem.is_bit_copy():
        dtype = np.dtype(CARRIERS[problem.srcs[0].dtype.itemsize])
        srcs = tuple(replace(t, dtype=dtype) for t in problem.srcs)
        dsts = tuple(replace(t, dtype=dtype) for t in problem.dsts)
        yield "move", Graph(replace(problem, srcs=srcs, dsts=dsts), srcs[0])
        return
    sides = {"move, convert": problem.srcs, "convert, move": problem.dsts}
    for name, side in sides.items():
        if _alike(side):
            yield name, Graph(problem, side[0])
    real = replace(problem.srcs[0], dtype=np.dtype(np.float32), scale=None)
    if problem.kind != "slice" and not any(_alike((real, *side)) for side in sides.values()):
        # The optimiser fuses this form into QLinearConcat where it can.
        yield "move as f32", Graph(problem, real)


def _alike(tensors: tuple[Tensor, ...]) -> bool:
    return len({(t.dtype, t.scale) for t in tensors}) == 1


def _element_type(tensor: Tensor) -> int:
    return int(helper.np_dtype_to_tensor_dtype(tensor.dtype))


class Graph:
    def __init__(self, problem: Problem, moved_as: Tensor) -> None:
        """The data moves in the type and scale of `moved_as`."""
        self.inputs: list[Port] = []
        self.outputs: list[Port] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        values = [self._load(src, problem.window, moved_as) for src in problem.srcs]
        if problem.kind == "concat":
            values = [self._node("Concat", *values, axis=problem.axis)]
        elif problem.kind == "split":
            sizes = self._constant([dst.shape[problem.axis] for dst in problem.dsts])
            inputs, values = [*values, sizes], [f"part{i}" for i in range(len(problem.dsts))]
            self._nodes.append(helper.make_node("Split", inputs, values, axis=problem.axis))
        for value, dst in zip(values, problem.dsts, strict=True):
            self._store(self._convert(value, moved_as, dst), dst)

    def serialize(self) -> bytes:
        inputs = [helper.make_tensor_value_info(*port) for port in self.inputs]
        outputs = [helper.make_tensor_value_info(*port) for port in self.outputs]
        graph = helper.make_graph(self._nodes, "move", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, values: object, dtype: np.dtype[np.generic] | str = "int64") -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def _transpose(self, value: str, order: list[int]) -> str:
        return value if order == sorted(order) else self._node("Transpose", value, perm=order)

    def _load(self, src: Tensor, window: tuple[slice, ...], moved_as: Tensor) -> str:
        axes, extents = dense_parent(src)
        value = f"src{len(self.inputs)}"
        self.inputs.append(Port(value, _element_type(src), tuple(extents)))
        wanted = [range(n)[window[d] if window else slice(None)] for d, n in enumerate(src.shape)]
        ranges = [wanted[d] if d >= 0 and src.strides[d] else range(1) for d in axes]
        cuts = [
            (r.start, r.stop if r.stop >= 0 else BEFORE_FIRST, place, r.step)
            for place, r in enumerate(ranges)
            if r != range(extents[place])
        ]
        if cuts:
            value = self._node("Slice", value, *map(self._constant, zip(*cuts, strict=True)))
        if -1 in axes:
            value = self._node("Squeeze", value, self._constant([axes.index(-1)]))
            axes.remove(-1)
        value = self._convert(value, src, moved_as)
        value = self._transpose(value, [axes.index(d) for d in sorted(axes)])
        if any(len(r) > 1 and not stride for r, stride in zip(wanted, src.strides, strict=True)):
            value = self._node("Expand", value, self._constant([len(r) for r in wanted]))
        return value

    def _store(self, value: str, dst: Tensor) -> None:
        axes, extents = dense_parent(dst)
        if -1 in axes or extents != [dst.shape[d] for d in axes]:
            raise Unsupported("an output cannot have gaps")
        value = self._transpose(value, axes)
        if not self._nodes:
            value = self._node("Identity", value)
        self.outputs.append(Port(value, _element_type(dst), tuple(extents)))

    def _convert(self, value: str, src: Tensor, dst: Tensor) -> str:
        if _alike((src, dst)):
            return value
        rounds = dst.dtype.kind in "iu"
        if not src.scale and not dst.scale and not rounds:
            return self._node("Cast", value, to=_element_type(dst))
        value = self._to_real(value, src)
        if dst.limits() and dst.dtype.itemsize <= 2:
            return self._node("QuantizeLinear", value, *self._quantization(dst))
        if dst.scale:
            value = self._node("Div", value, self._constant(dst.scale, "float32"))
        if rounds:
            value = self._node("Round", value)
        if dst.dtype == np.float32:
            return value
        return self._node("Cast", value, to=_element_type(dst))

    def _to_real(self, value: str, src: Tensor) -> str:
        if src.limits() and src.dtype.itemsize <= 2:
            return self._node("DequantizeLinear", value, *self._quantization(src))
        if src.dtype != np.float32:
            value = self._node("Cast", value, to=TensorProto.FLOAT)
        if src.scale:
            value = self._node("Mul", value, self._constant(src.scale, "float32"))
        return value

    def _quantization(self, tensor: Tensor) -> tuple[str, str]:
        return self._constant(tensor.scale or 1, "float32"), self._constant(0, tensor.dtype)
