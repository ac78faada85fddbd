"""Photos as inputs, against Pillow."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from PIL import Image, ImageOps
from support.metadata import add_metadata
from support.tflite import Model
from support.tools import DIGITS, call, compile_model, refusal, xlakit

RAW = ("--mean", "0")
# Smooth, so that JPEG keeps it, and unlike any mirror image of itself.
ROWS, COLUMNS = np.mgrid[:40, :56]
PHOTO = Image.fromarray(np.dstack([6 * ROWS, 4 * COLUMNS, ROWS * COLUMNS // 9]).astype("u1"))


def compile_copy(folder: Path, *shapes: tuple[int, ...], dtype: str = "f4", **grid: Any) -> Path:
    """Returns a model whose outputs are its inputs."""
    model = Model()
    inputs = [model.input(np.zeros(shape, dtype), **grid) for shape in shapes]
    outputs = [
        model.op("RESHAPE", [x, np.array(shape, "i4")], dtype=dtype, **grid)
        for x, shape in zip(inputs, shapes, strict=True)
    ]
    return compile_model(model.save(folder, outputs), folder)


@pytest.fixture(scope="module")
def any_size(tmp_path_factory: pytest.TempPathFactory) -> Path:
    source = tmp_path_factory.mktemp("any_size") / "model.mlir"
    kind = "tensor<?x?x?x3xf32>"
    source.write_text(f"func.func @main(%x: {kind}) -> {kind} {{ return %x : {kind} }}")
    return compile_model(source, source.parent)


def encode(image: Image.Image, kind: str = "PNG", **settings: Any) -> bytes:
    stream = io.BytesIO()
    image.save(stream, kind, **settings)
    return stream.getvalue()


def see(model: Path, folder: Path, file: bytes, *flags: str) -> tuple[NDArray[Any], str]:
    """Returns what the model got, and the notes. The file's name says nothing."""
    (folder / "photo").write_bytes(file)
    notes = call("xla-run", model, "-i", folder / "photo", "-o", folder / "out.npz", *flags).stderr
    with np.load(folder / "out.npz") as arrays:
        return arrays[arrays.files[0]], notes


def complain(model: Path, folder: Path, file: bytes, *flags: str) -> str:
    (folder / "photo").write_bytes(file)
    return refusal("run", model, "-i", folder / "photo", *flags)


@pytest.mark.parametrize(
    ("mode", "kind", "settings"),
    [
        *[(mode, "PNG", {}) for mode in ("RGB", "L", "P", "1")],
        *[(mode, "JPEG", {}) for mode in ("RGB", "L", "CMYK")],
        ("RGB", "JPEG", {"progressive": True}),
    ],
)
def test_kinds_of_file(
    mode: str, kind: str, settings: dict[str, Any], any_size: Path, tmp_path: Path
) -> None:
    file = encode(PHOTO.convert(mode), kind, **settings)
    expected = np.array(Image.open(io.BytesIO(file)).convert("RGB"))
    # Versions of libjpeg may round differently.
    np.testing.assert_allclose(
        see(any_size, tmp_path, file, *RAW)[0][0], expected, atol=1 if kind == "JPEG" else 0
    )


def make_png(width: int, height: int, depth: int, interlace: int, rows: bytes) -> bytes:
    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, interlace)
    parts = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def test_sixteen_bits_and_interlacing(any_size: Path, tmp_path: Path) -> None:
    wide = (np.array(PHOTO, "u2") * 257).astype(">u2")
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    rows = [
        row for y, down, x, across in [*passes, (1, 2, 0, 1)] for row in wide[y::down, x::across]
    ]
    file = make_png(*PHOTO.size, 16, 1, b"".join(b"\0" + row.tobytes() for row in rows))
    seen = see(any_size, tmp_path, file, *RAW, "--pixel-max=255")[0]
    np.testing.assert_array_equal(seen[0], PHOTO)


def test_all_sixteen_bits_are_kept(any_size: Path, tmp_path: Path) -> None:
    depth = np.random.default_rng(0).integers(0, 2**16, (1, 5, 7, 3))
    file = make_png(7, 5, 16, 0, b"".join(b"\0" + x.astype(">u2").tobytes() for x in depth[0]))
    for dtype, expected in [("u2", depth), ("i4", depth), ("u1", np.round(depth / 257))]:
        model = compile_copy(tmp_path, depth.shape, dtype=dtype)
        np.testing.assert_array_equal(see(model, tmp_path, file)[0], expected)
    assert "do not fit" in complain(compile_copy(tmp_path, depth.shape, dtype="i2"), tmp_path, file)
    for flags, expected in [
        (["--scale=1/255"], depth / 65535),
        (["--scale=0.001", "--pixel-max=65535"], depth / 1000),
    ]:
        np.testing.assert_allclose(see(any_size, tmp_path, file, *flags)[0], expected, rtol=1e-6)
    for scale in ("1", "0.001", "1/65535"):
        assert "give --pixel-max 65535" in complain(any_size, tmp_path, file, "--scale", scale)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_white_shows_through(mode: str, any_size: Path, tmp_path: Path) -> None:
    image = PHOTO.copy()
    image.putalpha(Image.fromarray((4 * COLUMNS).astype("u1")))
    file = encode(image.convert(mode))
    white = Image.new("RGBA", image.size, "white")
    expected = Image.alpha_composite(white, Image.open(io.BytesIO(file)).convert("RGBA"))
    seen = see(any_size, tmp_path, file, *RAW)[0][0]
    np.testing.assert_allclose(seen, np.array(expected)[..., :3], atol=0.51)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_turned_upright(orientation: int, kind: str, any_size: Path, tmp_path: Path) -> None:
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x10F], exif[0x112] = "camera", orientation
    file = encode(PHOTO, kind, exif=exif)
    seen, notes = see(any_size, tmp_path, file, *RAW)
    np.testing.assert_allclose(
        seen[0], ImageOps.exif_transpose(Image.open(io.BytesIO(file))), atol=1
    )
    assert ("turned upright" in notes) == (orientation != 1)


@pytest.mark.parametrize("size", [(9, 13), (70, 31)])
def test_resizing_is_pillows(size: tuple[int, int], tmp_path: Path) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (40, 56, 3), "u1")
    model = compile_copy(tmp_path, (1, *size, 3))
    seen, notes = see(model, tmp_path, encode(Image.fromarray(noise)), *RAW)
    for channel in range(3):
        plane = Image.fromarray(noise[..., channel].astype("f4"))
        expected = plane.resize(size[::-1], Image.Resampling.BILINEAR)
        np.testing.assert_allclose(seen[0, ..., channel], expected, atol=1e-3)
    assert f"resized from 56 x 40 to {size[1]} x {size[0]}" in notes


@pytest.mark.parametrize(
    ("shape", "mode"),
    [
        ((40, 56, 3), "RGB"),
        ((1, 3, 40, 56), "RGB"),
        ((1, 40, 56, 4), "RGBA"),
        ((1, 40, 56, 1), "F"),
        ((1, 40, 56), "F"),
    ],
)
def test_layouts(shape: tuple[int, ...], mode: str, tmp_path: Path) -> None:
    expected = np.array(PHOTO.convert(mode))
    expected = expected.transpose(2, 0, 1) if shape[1] == 3 else expected
    seen = see(compile_copy(tmp_path, shape), tmp_path, encode(PHOTO), *RAW)[0]
    np.testing.assert_allclose(seen, expected.reshape(shape), atol=1e-3)


PIXELS = np.array(PHOTO, "f8")


@pytest.mark.parametrize(
    ("dtype", "grid", "flags", "expected", "formula"),
    [
        ("f4", None, "--scale 1/255", PIXELS / 255, "(pixel - 0) * 0.00392157\n"),
        ("f4", None, "--mean 1,2,3 --scale 2", (PIXELS - [1, 2, 3]) * 2, "- [1, 2, 3]) * 2\n"),
        ("u1", None, "", PIXELS, "(pixel - 0) * 1;"),
        ("u1", (1 / 128, 128), "", PIXELS, "(pixel - 128) * 0.0078125, quantized;"),
        ("i1", (1 / 255, -128), "", PIXELS - 128, "(pixel - 0) * 0.00392157, quantized;"),
        ("i1", (0.3, 5), "--mean 120 --scale 0.1", np.round((PIXELS - 120) / 3 + 5), "* 0.1, q"),
        ("i2", (2**-14, 0), "--scale 1/256", PIXELS * 64, "- 0)"),
        ("u1", None, "--scale 2", np.minimum(PIXELS * 2, 255), "were clipped"),
    ],
)
def test_values(
    dtype: str, grid: Any, flags: str, expected: NDArray[Any], formula: str, tmp_path: Path
) -> None:
    model = compile_copy(tmp_path, (1, 40, 56, 3), dtype=dtype, quantization=grid)
    seen, notes = see(model, tmp_path, encode(PHOTO), *flags.split())
    np.testing.assert_allclose(seen[0], expected, atol=1e-6)
    assert formula in notes


@pytest.mark.parametrize(
    ("dtype", "grid"), [("f4", None), ("i2", (2**-14, 0)), ("i1", (0.0187, -14))]
)
def test_the_range_is_never_guessed(dtype: str, grid: Any, tmp_path: Path) -> None:
    model = compile_copy(tmp_path, (1, 40, 56, 3), dtype=dtype, quantization=grid)
    assert "--mean 127.5 --scale 1/127.5" in complain(model, tmp_path, encode(PHOTO))


def test_metadata_gives_the_range(tmp_path: Path) -> None:
    m, mean, deviation = Model(), [120, 110, 100], [58, 57, 56]
    unused, x = m.input(np.zeros(2, "f4")), m.input(np.zeros((1, 40, 56, 3), "f4"))
    model = m.save(tmp_path, [m.op("NEG", [m.op("NEG", [x], name="inner")]), unused])
    add_metadata(model, [(0, 1), (mean, deviation)], [None, None])
    xlakit("convert", model, "-o", tmp_path / "model.mlir")
    for source in (model, tmp_path / "model.mlir"):
        compiled = compile_model(source, tmp_path)
        seen, notes = see(compiled, tmp_path, encode(PHOTO), "--fill-mode=ones")
        np.testing.assert_allclose(seen[0], (PIXELS - mean) / deviation, atol=1e-6)
        assert "as the model's metadata says" in notes
    seen = see(compiled, tmp_path, encode(PHOTO), "--fill-mode=ones", *RAW)[0]
    np.testing.assert_array_equal(seen[0], PIXELS)
    assert (
        "metadata" in xlakit("verify", model, "-i", tmp_path / "photo", "--fill-mode=ones").stderr
    )
    cut = ["--input-shape", "inner=1,40,56,3", "--fill-mode=ones"]
    assert "does not say what range" in complain(model, tmp_path, encode(PHOTO), *cut)


def test_metadata_of_a_quantized_input(tmp_path: Path) -> None:
    m = Model()
    m.op("DEQUANTIZE", [m.input(np.zeros((1, 40, 56, 3), "u1"), quantization=(1 / 128, 128))])
    for stated, expected in [((127.5, 127.5), PIXELS - 128), ((0, 384), np.round(PIXELS / 3))]:
        add_metadata(model := m.save(tmp_path), [stated], [None])
        seen = see(compile_model(model, tmp_path), tmp_path, encode(PHOTO))[0]
        np.testing.assert_array_equal(seen[0] * 128, expected)


def test_it_finds_its_input(tmp_path: Path) -> None:
    model = compile_copy(tmp_path, (1, 5), (1, 8, 8, 3))
    assert "input 'x0' is missing" in complain(model, tmp_path, encode(PHOTO), *RAW)
    assert (
        "input 'x1' is the image"
        in see(model, tmp_path, encode(PHOTO), "--fill-mode=ones", *RAW)[1]
    )
    model = compile_copy(tmp_path, (1, 8, 8, 3), (1, 8, 8, 1))
    assert "both 'x0' and 'x1' could take the image" in complain(model, tmp_path, encode(PHOTO))
    model = compile_copy(tmp_path, (1, 64))
    assert "no input for an image; 'x0' is float32[1, 64]" in complain(
        model, tmp_path, encode(PHOTO)
    )


def test_wrong_options(any_size: Path, tmp_path: Path) -> None:
    assert "has 3, but got 2" in complain(any_size, tmp_path, encode(PHOTO), "--mean", "1,2")
    assert "need a PNG or a JPEG" in refusal("run", any_size, "--fill-mode=ones", "--scale", "2")
    for text in ("1/0", "half", "1,,2", "nan"):
        assert "as in 127.5" in xlakit("run", any_size, "--scale", text, status=2).stderr


def test_bad_files(any_size: Path, tmp_path: Path) -> None:
    png, jpeg = encode(PHOTO), encode(PHOTO, "JPEG")
    for file in (png[:8], png[:-40], png[:60] + b"?" + png[61:], jpeg[:3], jpeg[:-100]):
        assert "is damaged: " in complain(any_size, tmp_path, file)
    at = jpeg.index(b"\xff\xc0") + 5
    for file in (make_png(60000, 60000, 8, 0, b""), jpeg[:at] + b"\xea\x60" * 2 + jpeg[at + 4 :]):
        assert "has 60000 x 60000 pixels" in complain(any_size, tmp_path, file)
    assert "a PNG or a JPEG" in complain(any_size, tmp_path, encode(PHOTO, "GIF"))


def test_no_damage_crashes(any_size: Path, tmp_path: Path) -> None:
    exif, rng = Image.Exif(), np.random.default_rng(0)
    exif[0x112] = 6
    for _ in range(40):
        file = np.frombuffer(encode(PHOTO, "JPEG", exif=exif), "u1").copy()
        file[rng.integers(3, 250, 2)] = rng.integers(0, 256, 2)
        file.tofile(tmp_path / "photo")
        done = call("xla-run", any_size, "-i", tmp_path / "photo", *RAW, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr.count("\n") == 1)


def test_a_digit_gets_its_label(tmp_path: Path) -> None:
    seven = np.load(DIGITS / "seven.npy").squeeze()
    large = Image.fromarray(np.round(seven * 255).astype("u1")).resize((160, 160))
    large.save(tmp_path / "seven.jpg")
    (tmp_path / "names").write_text(
        "\n".join("zero one two three four five six seven eight nine".split())
    )
    flags = ["--scale", "1/255", "--print-top", "1", "--labels", tmp_path / "names"]
    printed = xlakit("run", DIGITS / "model.tflite", "-i", tmp_path / "seven.jpg", *flags).stdout
    assert printed.endswith("  seven\n")


def test_verify_takes_an_image(tmp_path: Path) -> None:
    PHOTO.save(tmp_path / "photo.png")
    done = xlakit("verify", DIGITS / "model.tflite", "-i", tmp_path / "photo.png", "--scale=1/255")
    assert "in grey, as (pixel - 0) * 0.00392157" in done.stderr
