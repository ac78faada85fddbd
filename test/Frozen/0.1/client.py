"""A program against release 0.1, which uses each name of the package.

Usage: client.py KERNELS, in a folder that it may write to.
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xlakit

HERE, KERNELS = Path(__file__).parent, sys.argv[1]


def refusal(call: Callable[[], object]) -> str:
    try:
        call()
    except xlakit.Error as error:
        return str(error)
    raise AssertionError("it was not refused")


def check_runs(program: xlakit.Program) -> None:
    x = np.array([3, 4], "f4")
    outputs = program.run({"x": x})
    assert list(outputs) == [port.name for port in program.outputs] == ["twice", "total"]
    assert (outputs["twice"].tolist(), outputs["total"]) == ([3, 3, 4, 4], 107)
    assert program.run({"values": x})["total"] == 114
    program.reset()
    assert program.run(fill_mode="ones")["total"] == 101

    def squares(count: int) -> list[int]:
        inputs = {"count": np.array(count, "i4")}
        return list(program.run(inputs, signature="squares", max_loop_iterations=4)["squares"])

    assert "'guard'" in refusal(lambda: squares(-1))
    assert "'loop'" in refusal(lambda: squares(5))
    assert squares(4) == [0, 1, 4, 9]
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        program.run(x.astype("f8"))
    assert [note.category for note in notes] == [xlakit.ModelWarning]


def check_programs() -> None:
    model = xlakit.load(HERE / "client.mlir", custom_op_libs=KERNELS)
    assert isinstance(model, xlakit.Model)
    assert [each.name for each in model.signatures] == ["main", "squares"]
    first, x = model.signatures[0], model.inputs[0]
    assert isinstance(first, xlakit.Signature)
    assert isinstance(x, xlakit.Port)
    assert (first.inputs, first.outputs) == (model.inputs, model.outputs)
    assert (x.name, x.alias, x.dtype, x.shape) == ("x", "values", "float32", (None,))
    assert not x.scale
    assert not x.zero_point

    program = model.compile(target="cpu", threads=2, optimize=False, cpu="", triple="")
    assert (program.signatures, program.inputs) == (model.signatures, model.inputs)
    check_runs(program)
    program.save("model.so")
    check_runs(xlakit.load_program("model.so", threads=1, device=None, custom_op_libs=[KERNELS]))


def check_import_options() -> None:
    model = xlakit.load(
        HERE / "udo.pbtxt",
        input_shapes={"x": (2,)},
        out_nodes=["stretched"],
        signature="serving_default",
        tags=(),
        udo=HERE / "udo.json",
        custom_op_libs=KERNELS,
        show_unconsumed_nodes=False,
    )
    assert model.compile().run(np.array([1, 2], "f4"))["stretched"].tolist() == [1, 1, 1, 2, 2, 2]


def check_reports() -> None:
    xlakit.load(HERE / "gpu.mlir").save("model.tflite", narrow_float64=False)
    model, inputs = xlakit.load("model.tflite"), {"i": np.array([4, 0, 1, 1], "i4")}
    program = model.compile(target="vulkan", device=0, device_description="")
    assert program.run(inputs)["y"].tolist() == [94, 70, 51, 51]
    assert "linalg.generic" in xlakit.run_passes(model, "graph-to-linalg", locations=True)

    summary = model.inspect(targets=["cpu"])
    assert isinstance(summary, xlakit.Report)
    assert (summary["ops"], summary["refusals"]) == ({"add": 1, "gather": 1}, {"cpu": None})
    result = model.verify(inputs, against="O0", target="cpu", threads=1, tolerance=0)
    assert isinstance(result, xlakit.Verification)
    assert (result.agrees, result.node) == (True, None)

    split = xlakit.load(HERE / "accel.mlirbc").partition(HERE / "profile.json", deny="SOFTMAX")
    assert isinstance(split, xlakit.Partitioning)
    assert "SOFTMAX" in [op["op"] for op in split["ops"] if op["runs_on"] == "host"]
    split.save("pieces")
    assert Path("pieces/npu_0.tflite").exists()


assert xlakit.__version__[0].isdigit()
check_programs()
check_import_options()
check_reports()
print("passed")
