"""A damaged or unsupported file gets a short message, and never a crash."""

import random
import struct

import numpy as np
import pytest
from support.tflite import Model, options
from support.tools import DIGITS, call, refusal, run, save_inputs, xlakit

TFLITE = DIGITS / "model.tflite"
SEVEN = DIGITS / "seven.npy"


def flip_bit(content, seed, positions):
    rng = random.Random(seed)
    damaged = bytearray(content)
    damaged[rng.choice(positions)] ^= 1 << rng.randrange(8)
    return damaged


def check_outcome(done, seed):
    """Returns true if the file was refused."""
    assert done.returncode in (0, 1), f"seed {seed}: {done.stderr}"
    if done.returncode == 1:
        assert 1 <= len(done.stderr[done.stderr.index("error: ") :].splitlines()) <= 10
    return done.returncode == 1


def build_small_model():
    """It has few weights, so that most of its bytes are structure."""
    m = Model()
    x = m.input(np.ones((1, 4, 4, 2), "f4"))
    x = m.op(
        "CONV_2D",
        [x, np.ones((2, 1, 1, 2), "f4"), np.ones(2, "f4")],
        options("Conv2D", strideW=1, strideH=2),
    )
    x = m.op("PAD", [x, np.int32([[0, 0], [1, 1], [0, 0], [0, 0]])])
    x = m.op(
        "MAX_POOL_2D", [x], options("Pool2D", strideW=2, strideH=2, filterWidth=2, filterHeight=2)
    )
    x = m.op("RESHAPE", [x, np.int32([2, -1])])
    x = m.op("GATHER", [x, np.int32([1, 0])], options("Gather", axis=1))
    m.op("SOFTMAX", [x], options("Softmax", beta=1.0))
    return m


@pytest.mark.parametrize("kept", [0, 0.0003, 0.01, 0.5, 0.99])
def test_truncated_files(digits, tmp_path, kept):
    np.savez(tmp_path / "in.npz", image=np.load(SEVEN))
    cut = tmp_path / "cut"
    for whole, command in [
        (TFLITE, ["inspect", cut]),
        (digits, ["run", cut, "--inputs", SEVEN]),
        (SEVEN, ["run", digits, "--inputs", cut]),
        (tmp_path / "in.npz", ["run", digits, "--inputs", cut]),
    ]:
        content = whole.read_bytes()
        # What follows the section names in model.so is never loaded.
        size = content.index(b".shstrtab") // 2 if whole == digits else len(content)
        cut.write_bytes(content[: int(size * kept)])
        assert f"'{cut}'" in refusal(*command)


@pytest.mark.parametrize("batch", range(4))
def test_bit_flips_and_cuts_in_a_tflite(tmp_path, batch):
    model = build_small_model()
    path, inputs = model.save(tmp_path), save_inputs(tmp_path, model.feeds)
    content = path.read_bytes()
    refused = []
    for seed in range(25 * batch, 25 * batch + 25):
        path.write_bytes(flip_bit(content, seed, range(len(content))))
        if seed % 10 == 9:
            path.write_bytes(content[: random.Random(seed).randrange(len(content))])
        # With given inputs, a flip that makes a shape huge is refused, not filled.
        done = xlakit("run", path, "--inputs", inputs, status=None)
        refused.append(check_outcome(done, seed))
    assert set(refused) == {False, True}


def test_bit_flips_in_bytecode(tmp_path):
    path = tmp_path / "model.mlirbc"
    xlakit("convert", build_small_model().save(tmp_path), "-o", path)
    content = path.read_bytes()
    refused = []
    for seed in range(100):
        path.write_bytes(flip_bit(content, seed, range(len(content))))
        done = xlakit("inspect", path, "--target", "none", status=None)
        refused.append(check_outcome(done, seed))
    assert set(refused) == {False, True}


def test_bit_flips_in_a_compiled_model(digits, tmp_path):
    content, path = digits.read_bytes(), tmp_path / "model.so"
    expected = call("xla-run", digits, "--inputs", SEVEN).stdout
    headers_end = 64 + 56 * struct.unpack_from("<H", content, 56)[0] + 32
    refused = []
    for seed in range(300):
        path.write_bytes(flip_bit(content, seed, range([64, headers_end, len(content)][seed % 3])))
        done = call("xla-run", path, "--inputs", SEVEN, status=None)
        refused.append(check_outcome(done, seed))
        assert refused[-1] or done.stdout == expected, seed
    assert any(refused)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_bit_flips_in_an_npz(digits, tmp_path, save):
    path = tmp_path / "in.npz"
    save(path, image=np.load(SEVEN))
    content = path.read_bytes()
    expected = call("xla-run", digits, "--inputs", path).stdout
    refused = []
    for seed in range(150):
        path.write_bytes(flip_bit(content, seed, range(len(content))))
        done = call("xla-run", digits, "--inputs", path, status=None)
        refused.append(check_outcome(done, seed))
        assert refused[-1] or done.stdout == expected, seed
    assert any(refused)


def test_files_that_are_no_model(tmp_path):
    assert "No such file" in refusal("inspect", tmp_path / "absent")
    assert "is not a " in refusal("inspect", SEVEN)
    assert "is not a compiled model" in call("xla-run", TFLITE, status=1).stderr
    assert "is not a compiled model" in call("xla-run", tmp_path, status=1).stderr


def test_all_unsupported_operators_are_listed(tmp_path):
    model = Model()
    x = model.op("NEG", [model.input(np.float32([1, 2]))], name="kept")
    codes = "CALL DILATE HASHTABLE HASHTABLE_FIND HASHTABLE_SIZE LSH_PROJECTION SKIP_GRAM".split()
    codes += ["MULTINOMIAL", "RANDOM_UNIFORM", "STABLEHLO_SORT"]
    for code in [*codes, "CALL"]:
        x = model.op(code, [x])
    path = model.save(tmp_path)
    message = refusal("compile", path, "-o", tmp_path / "model.so")
    assert all(f"{code}: " in message for code in codes)
    assert "CALL: 2 nodes, such as 'call1'" in message
    # As the message advises.
    assert run(path, tmp_path, model.feeds, "--out-node", "kept")["kept"].tolist() == [-1, -2]


def shorten_weights(m):
    m.root.buffers[1].data = m.root.buffers[1].data[:-1]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: setattr(m.root, "version", 4), "has schema version 4"),
        (lambda m: setattr(m.root, "subgraphs", []), "it lacks a subgraph"),
        (lambda m: setattr(m.graph.tensors[1], "buffer", 99), "it lacks buffer 99"),
        (lambda m: setattr(m.graph.operators[0], "opcodeIndex", 99), "lacks operator code 99"),
        (
            lambda m: setattr(m.graph.operators[0], "inputs", [0, 99]),
            "a tensor that a CONV_2D uses",
        ),
        (lambda m: setattr(m.graph.operators[0], "inputs", [0, -1]), "CONV_2D needs 2 inputs"),
        (lambda m: setattr(m.graph.tensors[0], "shape", [1, -4, 4, 2]), "the shape is negative"),
        (lambda m: setattr(m.graph.tensors[0], "shape", [1, 4, 4, 3]), "channels"),
        (lambda m: setattr(m.graph.operators[0].builtinOptions, "strideW", 0), "must be positive"),
        (lambda m: setattr(m.graph.operators[1], "inputs", [5, 4]), "no earlier operator"),
        (shorten_weights, "needs 16 bytes, but the file has 15"),
    ],
)
def test_inconsistent_model(tmp_path, damage, message):
    model = build_small_model()
    damage(model)
    assert message in refusal("inspect", model.save(tmp_path))


def test_mlir_errors_give_the_place(tmp_path):
    path = tmp_path / "model.mlir"
    path.write_text("func.func @main() {\n  graph.nonsense\n}\n")
    assert refusal("inspect", path).startswith(f"error: {path}:2:3: ")
