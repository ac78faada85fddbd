"""The tables of ops in docs/ say what the tools do with the models of the grids.

XLAKIT_UPDATE=1 rewrites them.
"""

import json
import os
import re
from collections import defaultdict

from ai_edge_litert import schema_py_generated as schema
from support import operator_grid, quantized_grid, tensorflow_grid
from support.tensorflow import find_ops_with_rules, is_export_refusal, out_nodes, save, tf
from support.tflite import Model
from support.tools import ROOT, xlakit

HEADING = """\
# {format} ops

<!-- Generated: XLAKIT_UPDATE=1 pytest test/EndToEnd/test_op_tables.py -->

Each op here runs on the CPU, at `-O0` and tuned.

| Column | Says |
|---|---|
| Types | Those for which a test compares it with {oracle}; many ops take more. {types} |
| Vulkan | Where `--target vulkan` runs it, if its inputs have static shapes |
| Export | Whether `xlakit convert` can write it with builtin operators |

| Op | Types | Vulkan | Export |
|---|---|---|---|
"""
CHANGES_TYPE = "ARG_|.*EQUAL|GREATER|LESS|DEQUANT|WHERE|SHAPE|RANK|UNIQUE|TOPK|NON_MAX|BUCKET|RFFT"


class Table:
    """Whether each op runs on the GPU and can be exported, for each type."""

    def __init__(self, folder):
        self.folder, self.answers = folder, defaultdict(dict)

    def probe(self, model, *flags):
        placed = xlakit("inspect", model, "--target", "vulkan", "--json", *flags, status=None)
        if placed.returncode:
            return None
        exported = xlakit("convert", model, "-o", self.folder / "out.tflite", *flags, status=None)
        assert not exported.returncode or is_export_refusal(exported.stderr)
        return json.loads(placed.stdout)["host_ops"] == 0, exported.returncode == 0

    def add(self, model, outputs, ops):
        """`ops` are the name, the type and the outputs of each op. One try often serves all."""
        ops = [op for op in ops if self.answers[op[0]].get(op[1]) != (True, True)]
        if not ops:
            return
        whole = self.probe(model, *out_nodes(outputs))
        for name, dtype, results in ops:
            known = self.answers[name].get(dtype, (False, False))
            alone = all(whole) or all(known) or not results or len(ops) == 1
            answer = whole if alone else self.probe(model, *out_nodes(results)) or whole
            self.answers[name][dtype] = tuple(map(max, known, answer))

    def describe(self, name, column, yes, no):
        failing = [t for t, answer in sorted(self.answers[name].items()) if not answer[column]]
        if len(failing) == len(self.answers[name]):
            return no
        return f"{yes}; {no} for {', '.join(failing)}" if failing else yes

    def __str__(self):
        return "".join(
            f"| `{name}` | {', '.join(sorted(types))} | {self.describe(name, 0, 'GPU', 'host')} "
            f"| {self.describe(name, 1, 'yes', 'no')} |\n"
            for name, types in sorted(self.answers.items())
        )


def check_page(name, text):
    page = ROOT / "docs" / name
    if os.environ.get("XLAKIT_UPDATE"):
        page.write_text(text)
    assert page.read_text() == text, "XLAKIT_UPDATE=1 rewrites the page"


def quote(names):
    return " ".join(f"`{name}`" for name in sorted(names))


def get_names(enum):
    return {code: name for name, code in vars(enum).items() if name.isupper()}


def list_tflite_ops(model):
    codes, types = get_names(schema.BuiltinOperator), get_names(schema.TensorType)
    for op in model.graph.operators:
        code = model.root.operatorCodes[op.opcodeIndex]
        name = code.customCode or codes[code.builtinCode]
        # The result has the data's type, where a first input may be a shape or a condition.
        order = op.inputs if re.match(CHANGES_TYPE, name) else [*op.outputs, *op.inputs[::-1]]
        tensor = model.graph.tensors[order[0]] if order else None
        dtype = "q" * bool(tensor.quantization) + types[tensor.type].lower() if tensor else "any"
        yield name, dtype, [model.graph.tensors[i].name for i in op.outputs]


def test_tflite(tmp_path):
    table = Table(tmp_path)
    for name in operator_grid.GRID:
        model = operator_grid.build_model(name)
        table.add(model.save(tmp_path), [], list(list_tflite_ops(model)))
    for build, dtype, _ in quantized_grid.QUANTIZED_GRID:
        model = quantized_grid.Quantized(dtype)
        table.add(model.save(tmp_path, list(build(model))), [], list(list_tflite_ops(model)))

    builtins = set(get_names(schema.BuiltinOperator).values()) - {"CUSTOM"}
    others = {name for name in builtins - set(table.answers) if "PLACEHOLDER" not in name}
    untested = []
    for name in sorted(others):
        model = Model()
        model.op(name, [model.input(operator_grid.reals(2))])
        if "not supported" not in xlakit("inspect", model.save(tmp_path), status=None).stderr:
            untested.append(name)
    assert not untested

    types = "`qint8` is a quantized int8."
    check_page(
        "tflite-ops.md",
        HEADING.format(format="TFLite", oracle="LiteRT", types=types)
        + f"{table}\nThat is {len(builtins & set(table.answers))} builtin operators. "
        + f"These are refused: {quote(others)}.\n",
    )


def list_tensorflow_ops(graph_def, known):
    """Leaves out what depends on no input, which is computed at compile time."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    fed = set()
    for op in graph.get_operations():
        if op.type == "Placeholder" or any(x.op in fed for x in op.inputs):
            fed.add(op)
            if op.type in known:
                keys = [key for key in ("T", "dtype", "element_dtype") if key in op.node_def.attr]
                dtype = op.get_attr(keys[0]) if keys else [*op.outputs, *op.inputs][0].dtype
                dtype = dtype[0] if isinstance(dtype, list) else dtype
                yield op.type, dtype.name, [x.name for x in op.outputs if x.consumers()]


def test_tensorflow(tmp_path):
    known = find_ops_with_rules()
    table = Table(tmp_path)
    for name in tensorflow_grid.CASES:
        graph_def, outputs, _ = tensorflow_grid.build_case(name, dynamic=False)
        table.add(save(graph_def, tmp_path), outputs, list(list_tensorflow_ops(graph_def, known)))

    types = "`--narrow-float64` exports a float64 op as a float32 one."
    check_page(
        "tensorflow-ops.md",
        HEADING.format(format="TensorFlow", oracle="TensorFlow", types=types)
        + f"{table}\nConstants, placeholders, variables and control flow are read too, and so are "
        + f"these ops, which that grid does not feed: {quote(known - set(table.answers))}.\n",
    )
