"""Builds an ONNX graph from expressions, as `graph.op("Tanh", x @ weights + bias)`."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper, version_converter

# Those of ONNX 1.13, which runtimes have had since 2023.
ML = "ai.onnx.ml"
OPSETS = {"": 18, ML: 3}
IR_VERSION = 8

Shape = Sequence[int | str | None]


def _binary(operator: str, *, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(tensor: "Tensor", other: Any) -> "Tensor":
        operands = tensor, tensor.like(other)
        dtype = bool if operator in ("Less", "Greater", "Equal") else tensor.dtype
        return tensor.graph.op(operator, *operands[:: -1 if reflected else 1], dtype=dtype)

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Its operators and methods broadcast as NumPy's do."""

    graph: "Graph"
    name: str
    dtype: np.dtype

    __add__, __radd__ = _binary("Add"), _binary("Add", reflected=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", reflected=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", reflected=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", reflected=True)
    __lt__, __gt__, equals = _binary("Less"), _binary("Greater"), _binary("Equal")
    __matmul__, maximum, minimum = _binary("MatMul"), _binary("Max"), _binary("Min")

    def like(self, value: Any) -> "Tensor":
        """`value` as a constant of this type, unless it is a tensor already."""
        return value if isinstance(value, Tensor) else self.graph.constant(value, self.dtype)

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *others, **attributes)

    def astype(self, dtype: DTypeLike) -> "Tensor":
        if self.dtype == dtype:
            return self
        return self.apply("Cast", to=_element_type(dtype), dtype=dtype)

    def clip(self, low: Any, high: Any) -> "Tensor":
        return self.maximum(low).minimum(high)

    def is_nan(self) -> "Tensor":
        return self.apply("IsNaN", dtype=bool)

    def replace(self, where: "Tensor", value: Any) -> "Tensor":
        return self.graph.op("Where", where, self.like(value), self, dtype=self.dtype)

    def take(self, indices: Any, axis: int = 0) -> "Tensor":
        return self.apply("Gather", indices, axis=axis)

    def sum(self, axis: int, *, keepdims: bool = False) -> "Tensor":
        return self.apply("ReduceSum", [axis], keepdims=int(keepdims))

    def sum_in_order(self, axis: int) -> "Tensor":
        """Adds from first to last, as a kernel does. `sum` leaves the order to the runtime."""
        return self.apply("CumSum", axis).take(-1, axis)

    def max(self, axis: int) -> "Tensor":
        """Keeps the axis, with a length of 1."""
        return self.apply("ReduceMax", [axis])

    def expand_dims(self, axis: int) -> "Tensor":
        return self.apply("Unsqueeze", [axis])


class Graph:
    """Collects nodes. Its own values are named apart from the `reserved` names."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        taken = set(reserved)
        numbered = (f"_{number}" for number in itertools.count())
        self._names: Iterator[str] = (name for name in numbered if name not in taken)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: DTypeLike, description: str) -> Tensor:
        """A column, with one value for each row. Text has the type `object`."""
        tensor = Tensor(self, name, np.dtype(dtype))
        self._inputs.append(_declared(tensor, ["rows"], description))
        return tensor

    def output(self, name: str, tensor: Tensor, shape: Shape) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        self._outputs.append(_declared(Tensor(self, name, tensor.dtype), shape))

    def constant(self, value: Any, dtype: DTypeLike | None = None) -> Tensor:
        array = np.asarray(value, dtype)
        tensor = self._new(array.dtype)
        self._constants.append(numpy_helper.from_array(array, tensor.name))
        return tensor

    def op(
        self, operator: str, *inputs: Any, dtype: DTypeLike | None = None, **attributes: Any
    ) -> Tensor:
        """Adds a node, whose output has the type of its first input unless `dtype` is given."""
        return self.ops(operator, *inputs, dtypes=[dtype or inputs[0].dtype], **attributes)[0]

    def ops(
        self, operator: str, *inputs: Any, dtypes: Sequence[DTypeLike], **attributes: Any
    ) -> list[Tensor]:
        """Adds a node with an output for each of `dtypes`. Other inputs become constants."""
        names = [
            (each if isinstance(each, Tensor) else self.constant(each)).name for each in inputs
        ]
        outputs = [self._new(dtype) for dtype in dtypes]
        self._nodes.append(
            helper.make_node(operator, names, [each.name for each in outputs], **attributes)
        )
        return outputs

    def concatenate(self, blocks: Sequence[Tensor]) -> Tensor:
        """Joins blocks (n_rows, width) side by side."""
        return self.op("Concat", *blocks, axis=1)

    def column_stack(self, columns: Sequence[Tensor]) -> Tensor:
        return self.concatenate([column.expand_dims(1) for column in columns])

    def index_in(self, texts: Tensor, known: Sequence[str]) -> Tensor:
        """Each text's position in `known`, or -1."""
        table = {"keys_strings": known, "values_int64s": range(len(known)), "default_int64": -1}
        return self.op("LabelEncoder", texts, dtype=np.int64, domain=ML, **table)

    def map_rows(self, function: Callable[[Tensor], Tensor], x: Tensor, width: int) -> Tensor:
        """(n_rows, width), from `function` of one row of `x` at a time, which bounds the memory."""
        n_rows = x.apply("Shape", dtype=np.int64).take(0)
        outer, self._nodes = self._nodes, []
        row, goes_on = self._new(np.int64), self._new(bool)
        result = function(x.take(row))
        inputs = [_declared(row, []), _declared(goes_on, [])]
        outputs = [_declared(goes_on.apply("Identity"), []), _declared(result, [width])]
        body, self._nodes = helper.make_graph(self._nodes, "row", inputs, outputs), outer
        return self.op("Loop", n_rows, True, dtype=result.dtype, body=body)

    def inline(self, model: onnx.ModelProto, x: Tensor) -> Tensor:
        """Applies a whole model with one input and one output."""
        (given,), (result,) = model.graph.input, model.graph.output
        model = version_converter.convert_version(model, OPSETS[""])
        prefix = f"{next(self._names)}/"
        graph = onnx.compose.add_prefix_graph(model.graph, prefix)
        source = x.astype(_numpy_type(given))
        self._nodes.append(helper.make_node("Identity", [source.name], [prefix + given.name]))
        self._nodes += graph.node
        self._constants += graph.initializer
        return Tensor(self, prefix + result.name, _numpy_type(result))

    def model(self, **fields: Any) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes, "skerry", self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, **fields)

    def _new(self, dtype: DTypeLike) -> Tensor:
        return Tensor(self, next(self._names), np.dtype(dtype))


def _declared(tensor: Tensor, shape: Shape, description: str = "") -> onnx.ValueInfoProto:
    element = _element_type(tensor.dtype)
    return helper.make_tensor_value_info(tensor.name, element, shape, description)


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _numpy_type(value: onnx.ValueInfoProto) -> np.dtype:
    return helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
