"""Reads the GPU's program out of a compiled model."""

import struct
from collections import namedtuple

from support import tools

Command = namedtuple("Command", "kernel has_barrier workgroups node kind flops")


class GPUProgram:
    """The tables of runtime/abi/VulkanABI.h, read from a model.so."""

    def __init__(self, compiled):
        # The program is the first of the weights.
        self.data = compiled.read_bytes()[tools.find_weights(compiled).start :]
        self.max_bindings, _, self.features, _, self.arena_bytes = self.read(0, "2Q2IQ")
        self.needs_int64 = self.features & 1
        kernels = self.table(56, "4Q4I")
        self.shaders = [self.data[start : start + 4 * words] for start, words, *_ in kernels]
        self.commands = [self.read_commands(*part) for part in self.table(72, "Q2I")]
        # The kind of each command, with "|" for a barrier.
        self.parts = [
            " ".join("| " * command.has_barrier + command.kind for command in part)
            for part in self.commands
        ]
        self.placement = self.text(*self.read(88, "2Q"))

    def read(self, offset, layout):
        return struct.unpack_from(layout, self.data, offset)

    def rows(self, start, count, row_bytes, layout):
        return [self.read(start + i * row_bytes, layout) for i in range(count)]

    def table(self, field, layout):
        return self.rows(*self.read(field, "Q2I"), layout)

    def text(self, start, length):
        return self.data[start : start + length - 1].decode()

    def read_commands(self, *table):
        return [
            Command(*row[:2], row[2] * row[3], self.text(*row[6:8]), self.text(*row[8:10]), row[10])
            for row in self.rows(*table, "4I8Q")
        ]
