"""Builds an ONNX graph from expressions, as `graph.op("Tanh", x @ weights + bias)`."""

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper, version_converter

from skerry_schema.errors import Refusal

ML = "ai.onnx.ml"
OPSETS = {"": 18, ML: 3}  # those of ONNX 1.13, which runtimes have had since 2023
IR_VERSION = 8
_WITH_PATTERNS = {"": 20, ML: 3}, 9  # ONNX 1.15's, for a graph that reads text
MOST_BYTES = 2**31 - 2**24  # Protobuf stops at 2 GiB

Shape = Sequence[int | str | None]


def _binary(operator: str, *, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(tensor: "Tensor", other: Any) -> "Tensor":
        operands = tensor, tensor.like(other)
        dtype = (
            bool
            if operator in ("Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual")
            else tensor.dtype
        )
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
    __le__, __ge__, __and__ = _binary("LessOrEqual"), _binary("GreaterOrEqual"), _binary("And")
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

    def __invert__(self) -> "Tensor":
        return self.apply("Not")

    def is_within(self, low: float, high: float) -> "Tensor":
        """False for NaN."""
        return (self >= low) & (self <= high)

    def matches(self, pattern: str) -> "Tensor":
        """Whether the whole of each text fits this pattern, in the syntax of RE2."""
        return self.apply("RegexFullMatch", pattern=pattern, dtype=bool)

    def count(self) -> "Tensor":
        """Of all the true values."""
        return self.astype(np.int64).apply("ReduceSum", keepdims=0)

    def argmax(self, axis: int) -> "Tensor":
        """A tie goes to the first."""
        return self.apply("ArgMax", axis=axis, keepdims=0, dtype=np.int64)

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
        self._by_content: dict[tuple[Any, ...], Tensor] = {}
        self._guards: list[Tensor] = []
        self._bytes = 0

    def input(self, name: str, dtype: DTypeLike, description: str) -> Tensor:
        """A column, with one value for each row. Text has the type `object`."""
        tensor = Tensor(self, name, np.dtype(dtype))
        self._inputs.append(_declared(tensor, ["rows"], description))
        return tensor

    def output(self, name: str, tensor: Tensor, shape: Shape) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        self._outputs.append(_declared(Tensor(self, name, tensor.dtype), shape))

    def constant(self, value: Any, dtype: DTypeLike | None = None) -> Tensor:
        """Equal arrays are stored once, as the rows of an ensemble's `knn` members are."""
        array = np.asarray(value, dtype)
        content = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
        key = array.dtype, array.shape, hashlib.sha256(content).digest()
        if key not in self._by_content:
            self._grow(len(content))
            tensor = self._by_content[key] = self._new(array.dtype)
            self._constants.append(numpy_helper.from_array(array, tensor.name))
        return self._by_content[key]

    def require(self, is_valid: Tensor, message: str) -> None:
        """A run fails unless all are true, on an index out of bounds in a node named `message`."""
        name = f"{message} (check {len(self._guards) + 1})"
        self._guards.append(
            self.constant([0], np.int64).apply("Gather", (~is_valid).count(), name=name)
        )

    def checked(self, numbers: Tensor) -> Tensor:
        """The same, computed only once all that was required so far holds."""
        return sum((guard.astype(numbers.dtype) for guard in self._guards), numbers)

    def if_any(self, flags: Tensor, then: Callable[[], Tensor], otherwise: Tensor) -> Tensor:
        """Runs the nodes that `then` makes only if a flag is true. Both give (n_rows,)."""

        def branch(build: Callable[[], Tensor]) -> onnx.GraphProto:
            outer, self._nodes = self._nodes, []
            result = _declared(build().apply("Identity"), ["rows"])
            body, self._nodes = helper.make_graph(self._nodes, "branch", [], [result]), outer
            return body

        branches = {"then_branch": branch(then), "else_branch": branch(lambda: otherwise)}
        return self.op("If", flags.count() > 0, dtype=otherwise.dtype, **branches)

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
        node = helper.make_node(operator, names, [each.name for each in outputs], **attributes)
        self._grow(node.ByteSize())
        self._nodes.append(node)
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
        model = version_converter.convert_version(model, self._versions()[0][""])
        prefix = f"{next(self._names)}/"
        graph = onnx.compose.add_prefix_graph(model.graph, prefix)
        source = x.astype(_numpy_type(given))
        self._nodes.append(helper.make_node("Identity", [source.name], [prefix + given.name]))
        self._grow(graph.ByteSize())
        self._nodes += graph.node
        self._constants += graph.initializer
        return Tensor(self, prefix + result.name, _numpy_type(result))

    def model(self, **fields: Any) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes, "skerry", self._inputs, self._outputs, self._constants
        )
        versions, ir_version = self._versions()
        opsets = [helper.make_opsetid(*each) for each in versions.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version, **fields)

    def _versions(self) -> tuple[dict[str, int], int]:
        types = {each.type.tensor_type.elem_type for each in self._inputs}
        return _WITH_PATTERNS if onnx.TensorProto.STRING in types else (OPSETS, IR_VERSION)

    def _grow(self, n_bytes: int) -> None:
        self._bytes += n_bytes
        if self._bytes > MOST_BYTES:
            detail = (
                "As ONNX this model would pass 2 GB, which is the most that such a file can hold. "
                "Use the Skerry model file, or a smaller model or ensemble."
            )
            raise Refusal("limit_exceeded", detail, "format")

    def _new(self, dtype: DTypeLike) -> Tensor:
        return Tensor(self, next(self._names), np.dtype(dtype))


def _declared(tensor: Tensor, shape: Shape, description: str = "") -> onnx.ValueInfoProto:
    element = _element_type(tensor.dtype)
    return helper.make_tensor_value_info(tensor.name, element, shape, description)


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _numpy_type(value: onnx.ValueInfoProto) -> np.dtype:
    return helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
