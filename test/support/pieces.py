"""Partitions a model, and runs the pieces in LiteRT as their manifest says."""

import json

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from support.tflite import list_operators, read_model
from support.tools import xlakit


def write_profile(folder, **fields):
    path = folder / "profile.json"
    path.write_text(json.dumps(fields, indent=2))
    return path


def partition(model, accelerator, *flags):
    """Returns the report."""
    done = xlakit("partition", model, "--accelerator", accelerator, "--json", *flags)
    return json.loads(done.stdout)


def read_operators(path):
    """Returns each operator's name, with those of the operators that it reads."""
    producers, operators = {}, []
    first = read_model(path).subgraphs[0].operators
    for op, (name, _) in zip(first, list_operators(path), strict=False):
        operators.append((name, [producers[x] for x in op.inputs if x in producers]))
        producers.update(dict.fromkeys(op.outputs, name))
    return operators


class Session:
    """A .tflite in LiteRT's reference kernels, which keeps its state between calls."""

    def __init__(self, path):
        self.litert = Interpreter(
            str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )

    def __call__(self, feeds):
        for tensor in self.litert.get_input_details():
            if tuple(tensor["shape"]) != feeds[tensor["name"]].shape:
                self.litert.resize_tensor_input(tensor["index"], feeds[tensor["name"]].shape)
        self.litert.allocate_tensors()
        for tensor in self.litert.get_input_details():
            self.litert.set_tensor(tensor["index"], feeds[tensor["name"]])
        self.litert.invoke()
        outputs = self.litert.get_output_details()
        return {x["name"]: self.litert.get_tensor(x["index"]) for x in outputs}


class Chain:
    """The pieces in a folder, called as the model would be."""

    def __init__(self, folder):
        self.manifest = json.loads((folder / "manifest.json").read_text())
        pieces = self.manifest["pieces"]
        self.offloaded = [piece for piece in pieces if piece["runs_on"] == "npu"]
        self.sessions = [Session(folder / piece["file"]) for piece in pieces]
        self.state = {
            x["name"]: np.fromfile(folder / x["file"], x["dtype"]).reshape(x["shape"])
            for x in self.manifest["state"]
        }

    def __call__(self, feeds):
        tensors = {**feeds, **self.state}

        def read(ports):
            return {
                x["name"]: tensors[x["from"]]
                if None in x["shape"]
                else tensors[x["from"]].reshape(x["shape"])
                for x in ports
            }

        for piece, session in zip(self.manifest["pieces"], self.sessions, strict=True):
            tensors.update(session(read(piece["inputs"])))
        self.state = read(self.manifest["state"])
        return read(self.manifest["outputs"])
