"""Writes small .tflite models with LiteRT's own schema, and runs them in LiteRT."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

from support.runtimes import interpret

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4
RESOURCE = object()


def options(kind, **fields):
    """For example, options("Softmax", beta=1.0)."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return table


class Model:
    """One subgraph. Tensors are their indices, and an array as an operand is a constant."""

    def __init__(self, parent=None):
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.root = parent.root if parent else schema.ModelT()
        if not parent:
            self.root.version, self.root.subgraphs = 3, []
            self.root.buffers, self.root.operatorCodes = [schema.BufferT()], []
        self.root.subgraphs.append(self.graph)
        self.feeds = {}
        # A model with state gives its answer after this many runs.
        self.runs = 1
        self.kernels = "BUILTIN_REF"
        # What the default path and Vulkan follow, if it is not `kernels`.
        self.default_kernels = None

    def subgraph(self, build, *likes):
        """Returns the index of a subgraph whose outputs are `build(model, *inputs)`."""
        index, inner = len(self.root.subgraphs), Model(self)
        inner.graph.outputs = build(inner, *map(inner.input, likes))
        return index

    def variable(self, dtype, shape, quantization=None):
        index = self.tensor(f"state{len(self.graph.tensors)}", dtype, shape, quantization)
        self.graph.tensors[index].isVariable, self.runs = True, 3
        return index

    def custom(self, kernel, operands, attributes=None, **settings):
        """`attributes` are a dictionary, or the options' own bytes."""
        outputs = self.op("CUSTOM", operands, **settings)
        self.root.operatorCodes[-1].customCode = kernel
        data = flexbuffers.Dumps(attributes) if isinstance(attributes, dict) else attributes
        self.graph.operators[-1].customOptions = list(data or b"")
        return outputs

    def tensor(self, name, dtype, shape=(), quantization=None):
        tensor = schema.TensorT()
        tensor.name, tensor.shape = name, list(shape)
        kind = "RESOURCE" if dtype is RESOURCE else np.dtype(dtype).name.upper()
        tensor.type = getattr(schema.TensorType, kind)
        if quantization:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = (
                np.atleast_1d(part).tolist() for part in quantization
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, array, name=None, quantization=None):
        name = f"x{len(self.feeds)}" if name is None else name
        self.feeds[name] = array
        self.graph.inputs.append(self.tensor(name, array.dtype, array.shape, quantization))
        return self.graph.inputs[-1]

    def constant(self, array, quantization=None):
        index = self.tensor(f"c{len(self.root.buffers)}", array.dtype, array.shape, quantization)
        self.graph.tensors[index].buffer = len(self.root.buffers)
        self.root.buffers.append(schema.BufferT())
        self.root.buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        return index

    def op(
        self,
        code,
        operands,
        table=None,
        *,
        dtype="f4",
        count=1,
        name=None,
        quantization=None,
        shape=(),
    ):
        """A list as `dtype` has the type of each output."""
        opcode = schema.OperatorCodeT()
        opcode.builtinCode = getattr(schema.BuiltinOperator, code)
        opcode.deprecatedBuiltinCode = min(opcode.builtinCode, 127)
        opcode.version = 2 if code == "BROADCAST_TO" else 1
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self.root.operatorCodes)
        operator.inputs = [self.constant(x) if isinstance(x, np.ndarray) else x for x in operands]
        name = f"{code.lower()}{len(self.graph.operators)}" if name is None else name
        operator.outputs = [
            self.tensor(f"{name}:{i}" if i else name, each, shape, quantization)
            for i, each in enumerate(dtype if isinstance(dtype, list) else [dtype] * count)
        ]
        if table:
            self.set_options(operator, table)
        self.root.operatorCodes.append(opcode)
        self.graph.operators.append(operator)
        return operator.outputs[0] if len(operator.outputs) == 1 else operator.outputs

    @staticmethod
    def set_options(operator, table):
        kind = type(table).__name__[:-1]
        union = "BuiltinOptions" + "2" * (not hasattr(schema.BuiltinOptions, kind))
        setattr(operator, f"b{union[1:]}", table)
        setattr(operator, f"b{union[1:]}Type", getattr(getattr(schema, union), kind))

    def save(self, folder, outputs=None):
        """By default, the outputs are the last operator's."""
        self.graph.outputs = outputs or self.graph.outputs or self.graph.operators[-1].outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.root.Pack(builder), b"TFL3")
        path = folder / "model.tflite"
        path.write_bytes(builder.Output())
        return path

    def store_shapes(self, folder):
        """Saves it again with each tensor's shape, which TFLite Micro takes on trust."""
        litert = Interpreter(
            str(self.save(folder)), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        interpret(litert, self.feeds, 1)
        for tensor in litert.get_tensor_details():
            if tensor["index"] < len(self.graph.tensors):
                self.graph.tensors[tensor["index"]].shape = tensor["shape"].tolist()
        return self.save(folder)


def read_model(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes())


def list_operators(path):
    """Returns the name and the version of each operator, subgraph by subgraph."""
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    model = read_model(path)
    codes = [
        (names[max(code.builtinCode, code.deprecatedBuiltinCode)], code.version)
        for code in model.operatorCodes
    ]
    return [codes[op.opcodeIndex] for graph in model.subgraphs for op in graph.operators]


def run_litert(path, feeds, runs=1, kernels="BUILTIN_REF"):
    """Returns the outputs by name, by default from LiteRT's reference kernels."""
    litert = Interpreter(str(path), experimental_op_resolver_type=OpResolverType[kernels])
    return interpret(litert, feeds, runs)
