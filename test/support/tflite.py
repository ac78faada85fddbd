"""Writes small .tflite models with LiteRT's own schema, and runs them in LiteRT."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6 = 1, 2, 3


def options(kind, **fields):
    """For example, options("Softmax", beta=1.0)."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return table


class Model:
    """One subgraph. Tensors are their indices, and an array as an operand is a constant."""

    def __init__(self):
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.root = schema.ModelT()
        self.root.version, self.root.subgraphs = 3, [self.graph]
        self.root.buffers, self.root.operatorCodes = [schema.BufferT()], []
        self.feeds = {}

    def tensor(self, name, dtype, shape=(), quantization=None):
        tensor = schema.TensorT()
        tensor.name, tensor.shape = name, list(shape)
        tensor.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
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

    def op(self, code, operands, table=None, *, dtype="f4", count=1, name=None, quantization=None):
        opcode = schema.OperatorCodeT()
        opcode.builtinCode = getattr(schema.BuiltinOperator, code)
        opcode.deprecatedBuiltinCode = min(opcode.builtinCode, 127)
        opcode.version = 2 if code == "BROADCAST_TO" else 1
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self.root.operatorCodes)
        operator.inputs = [self.constant(x) if isinstance(x, np.ndarray) else x for x in operands]
        name = f"{code.lower()}{len(self.graph.operators)}" if name is None else name
        operator.outputs = [
            self.tensor(f"{name}:{i}" if i else name, dtype, quantization=quantization)
            for i in range(count)
        ]
        if table:
            operator.builtinOptions = table
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
        self.root.operatorCodes.append(opcode)
        self.graph.operators.append(operator)
        return operator.outputs[0] if count == 1 else operator.outputs

    def save(self, folder, outputs=None):
        """By default, the outputs are the last operator's."""
        self.graph.outputs = outputs or self.graph.outputs or self.graph.operators[-1].outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.root.Pack(builder), b"TFL3")
        path = folder / "model.tflite"
        path.write_bytes(builder.Output())
        return path


def run_litert(path, feeds):
    """Returns the outputs of LiteRT's reference kernels, by name."""
    litert = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    litert.allocate_tensors()
    for tensor in litert.get_input_details():
        litert.set_tensor(tensor["index"], feeds[tensor["name"]])
    litert.invoke()
    return {x["name"]: litert.get_tensor(x["index"]) for x in litert.get_output_details()}
