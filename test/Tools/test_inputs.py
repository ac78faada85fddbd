"""Inputs, as users bring them."""

import pickle

import numpy as np
import pytest
from support.tflite import Model
from support.tools import assert_matches, compile_model, refusal, run, save_inputs, xlakit

IMAGE = np.arange(60, dtype="f4").reshape(1, 4, 5, 3) / 7


def compile_negation(folder, **inputs):
    model = Model()
    outputs = [
        model.op("NEG", [model.input(x, name)], dtype=x.dtype, name=f"minus_{name}")
        for name, x in inputs.items()
    ]
    return compile_model(model.save(folder, outputs), folder)


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return compile_negation(tmp_path_factory.mktemp("one"), input=IMAGE)


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    return compile_negation(folder, tokens=np.zeros(3, "i4"), scale=np.float32(0))


def run_file(model, path):
    """Returns the first output, and the notes."""
    outputs = path.parent / "out.npz"
    notes = xlakit("run", model, "--inputs", path, "--outputs", outputs).stderr
    with np.load(outputs) as arrays:
        return arrays[arrays.files[0]], notes


def refuse(model, folder, **inputs):
    return refusal("run", model, "--inputs", save_inputs(folder, inputs))


@pytest.mark.parametrize(
    ("key", "note"),
    [
        ("input", ""),
        ("input:0", ""),
        ("data", "note: using 'data' for the model's only input, 'input'\n"),
    ],
)
def test_lone_array_binds_whatever_its_key(one, tmp_path, key, note):
    output, notes = run_file(one, save_inputs(tmp_path, {key: IMAGE}))
    assert_matches(output, -IMAGE, 0)
    assert notes == note


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_bare_npy(one, tmp_path, version):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, IMAGE, version)
    assert_matches(run_file(one, tmp_path / "x.npy")[0], -IMAGE, 0)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8"])
def test_storage(one, tmp_path, save, order, dtype):
    save(tmp_path / "in.npz", input=IMAGE.astype(dtype, order=order))
    assert_matches(run_file(one, tmp_path / "in.npz")[0], -IMAGE, 0)


def test_scalars_and_keys_in_any_order(two, tmp_path):
    outputs = run(two, tmp_path, {"scale": np.float32(2.5), "tokens": np.int32([1, 2, 3])})
    assert list(outputs) == ["minus_tokens", "minus_scale"]
    assert_matches(outputs["minus_tokens"], np.int32([-1, -2, -3]))
    assert_matches(outputs["minus_scale"], np.float32(-2.5), 0)


def test_wide_types_convert_with_a_note(two, tmp_path):
    inputs = save_inputs(tmp_path, {"tokens": np.int64([2**31 - 1, 0, -5]), "scale": 0.1})
    output, notes = run_file(two, inputs)
    assert_matches(output, np.int32([1 - 2**31, 0, 5]))
    assert notes.splitlines() == [
        "note: converted input 'tokens' from int64 to int32",
        "note: converted input 'scale' from float64 to float32",
    ]


def test_values_that_do_not_fit(two, tmp_path):
    assert "its value 2147483648 does not fit" in refuse(
        two, tmp_path, tokens=np.int64([0, 2**31, 0]), scale=1.0
    )
    assert "does not fit" in refuse(two, tmp_path, tokens=np.int32([0, 0, 0]), scale=1e300)


def test_integers_are_not_taken_for_floats(one, tmp_path):
    message = refuse(one, tmp_path, input=IMAGE.astype("u1"))
    assert "must be float32[1, 4, 5, 3], but got uint8[1, 4, 5, 3]" in message
    assert "astype('float32')" in message


def test_floats_for_a_quantized_input(tmp_path):
    model = Model()
    model.op("DEQUANTIZE", [model.input(np.zeros(2, "u1"), "q", (0.5, 128))])
    assert "round(array / 0.5 + 128)" in refuse(model.save(tmp_path), tmp_path, q=np.zeros(2, "f4"))


def test_wrong_key_among_several(two, tmp_path):
    assert refuse(two, tmp_path, token=np.int32([1, 2, 3]), scale=1.0).splitlines() == [
        "error: the model has no input 'token'; did you mean 'tokens'?",
        "note: the model's inputs are:",
        "  'tokens': int32[3]",
        "  'scale': float32[]",
    ]


def test_wrong_key_among_many_stays_short(tmp_path):
    model = compile_negation(tmp_path, **{f"in{i}": np.float32([0]) for i in range(30)})
    message = refuse(model, tmp_path, IN29=np.float32([0]))
    assert "did you mean 'in29'" in message
    assert all(f"'in{i}': float32[1]" in message for i in range(30))


def test_npy_for_several_inputs(two, tmp_path):
    np.save(tmp_path / "x.npy", IMAGE)
    assert "use numpy.savez" in refusal("run", two, "--inputs", tmp_path / "x.npy")


def test_two_arrays_for_one_input(one, tmp_path):
    assert "are both for input 'input'" in refuse(one, tmp_path, input=IMAGE, **{"input:0": IMAGE})


def test_missing_input(two, tmp_path):
    assert "input 'scale' is missing" in refuse(two, tmp_path, tokens=np.int32([1, 2, 3]))


@pytest.mark.parametrize(("mode", "value"), [("zeros", 0), ("ones", -1)])
def test_fill_mode_fills_only_what_is_missing(two, tmp_path, mode, value):
    outputs = run(two, tmp_path, {"tokens": np.int32([1, 2, 3])}, "--fill-mode", mode)
    assert [x.tolist() for x in outputs.values()] == [[-1, -2, -3], value]


def test_random_fill_repeats(one, tmp_path):
    first, second = (run(one, tmp_path, {}, "--fill-mode", "random")["minus_input"] for _ in "12")
    assert_matches(first, second, 0)
    assert len(np.unique(first)) == first.size


@pytest.mark.parametrize(
    ("array", "hint"),
    [
        (IMAGE.transpose(0, 3, 1, 2), "the data is NCHW, but the model takes NHWC"),
        (IMAGE[0], "the batch dimension is missing"),
        (IMAGE[0].transpose(2, 0, 1), "the data is CHW with no batch dimension"),
        (IMAGE.ravel(), "must be float32[1, 4, 5, 3], but got float32[60]"),
    ],
)
def test_wrong_shape_is_explained(one, tmp_path, array, hint):
    assert hint in refuse(one, tmp_path, input=array)


def test_pickles_are_refused(one, tmp_path):
    assert "pickled Python objects" in refuse(one, tmp_path, input=np.array({"a": 1}))
    (tmp_path / "x.npz").write_bytes(pickle.dumps(IMAGE))
    assert "is a pickle" in refusal("run", one, "--inputs", tmp_path / "x.npz")


@pytest.mark.parametrize("dtype", ["c8", "U3", "f4,f4", "M8[s]"])
def test_other_types_are_refused(one, tmp_path, dtype):
    assert "neither real numbers nor booleans" in refuse(one, tmp_path, input=np.zeros(2, dtype))


def test_inputs_that_are_no_file(one, tmp_path):
    assert "No such file" in refusal("run", one, "--inputs", tmp_path / "absent.npz")
    assert "Is a directory" in refusal("run", one, "--inputs", tmp_path)


def test_any_nonzero_byte_is_true(tmp_path):
    mask = np.uint8([0, 1, 2, 255]).view(bool)
    model = Model()
    model.op("CAST", [model.input(mask, "mask")], name="y")
    assert run(model.save(tmp_path), tmp_path, model.feeds)["y"].tolist() == [0, 1, 1, 1]
