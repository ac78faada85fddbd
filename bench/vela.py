"""Compares the ethos-u55 profile with Vela, Arm's compiler, on quantized .tflite files."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema

NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def find_cpu_operators(path: Path) -> list[tuple[str, str]]:
    """Returns what Vela leaves on the CPU: each operator, and the name of its first output."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--accelerator-config", "ethos-u55-128", "--output-dir", folder]
        subprocess.run(
            [sys.executable, "-m", "ethosu.vela", *flags, path], check=True, capture_output=True
        )
        compiled = next(Path(folder).glob("*.tflite")).read_bytes()
    model = schema.ModelT.InitFromPackedBuf(compiled)
    operators = []
    for graph in model.subgraphs:
        for op in graph.operators or []:
            code = model.operatorCodes[op.opcodeIndex]
            if code.customCode != b"ethos-u":
                names = [graph.tensors[x].name for x in list(op.outputs)[:1]]
                name = NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
                operators.append((name, b"".join(names).decode()))
    return operators


def compare(xlakit: Path, model: Path) -> bool:
    """Prints one row. The multiply-adds of both columns are counted by xlakit."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--accelerator", "ethos-u55", "--json", "-o", folder]
        done = subprocess.run(
            [xlakit, "partition", model, *flags], check=True, stdout=subprocess.PIPE
        )
        report: dict[str, Any] = json.loads(done.stdout)
        left = [op for x in Path(folder).glob("npu_*.tflite") for op, _ in find_cpu_operators(x)]
    ours = sum(piece["multiply_adds"] for piece in report["partitions"])
    on_cpu, ops = find_cpu_operators(model), report["ops"]
    names = {name for _, name in on_cpu}
    # Where tensors have no names, only an operator that stays behind every time is known to.
    counts = Counter(op["op"] for op in ops)
    kinds = {kind for kind, count in counts.items() if on_cpu.count((kind, "<unnamed>")) == count}
    velas = sum(
        op["multiply_adds"] for op in ops if op["op"] not in kinds and names.isdisjoint(op["nodes"])
    )
    print(
        f"| {model.stem} | {len(report['partitions'])} | {' '.join(left) or 'none'} "
        f"| {ours:,} | {velas:,} |",
        flush=True,
    )
    return not left and ours >= 0.95 * velas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--xlakit", type=Path, default=Path("build/bin/xlakit"))
    arguments = parser.parse_args()
    print("| Model | Partitions | CPU operators in them | Offloaded | Vela offloads |")
    print("|---|---|---|---|---|")
    agreements = [compare(arguments.xlakit, model) for model in arguments.models]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
