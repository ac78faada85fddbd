"""xlakit partition, as a user meets it."""

import json
import re
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from support.guide import follow
from support.operator_grid import i32, integers, reals, window
from support.pieces import Chain, partition, read_operators, write_profile
from support.quantized_grid import Quantized, recurrent
from support.tflite import RELU, Model, options, run_litert
from support.tools import DIGITS, ROOT, assert_matches, refusal, run, xlakit


def reshape_and_flatten(names=("image", "conv", "flat", "dense")):
    m = Model()
    x = m.op("RESHAPE", [m.input(reals(1, 8, 8, 3)), i32(1, 4, 6, 8)], name=names[0])
    table = window("Conv2D", activation=RELU)
    x = m.op("CONV_2D", [x, reals(8, 3, 3, 8), reals(8)], table, name=names[1])
    x = m.op("RESHAPE", [x, i32(1, 192)], name=names[2])
    table = options("FullyConnected")
    m.op("FULLY_CONNECTED", [x, reals(10, 192), reals(10)], table, name=names[3])
    return m


@pytest.fixture
def model(tmp_path):
    return reshape_and_flatten().save(tmp_path)


def places(report):
    return {op["nodes"][0]: op["runs_on"] for op in report["ops"]}


@pytest.mark.parametrize(("flatten", "reshape"), list(product([False, True], repeat=2)))
def test_layers_stay_offloaded_under_each_denial(tmp_path, flatten, reshape):
    m, folder = reshape_and_flatten(), tmp_path / "pieces"
    path = m.save(tmp_path)
    flags = ["--deny=flatten"] * flatten + ["--deny=reshape"] * reshape
    report = partition(path, "tidl", "-o", folder, *flags)
    assert places(report) == {
        "image": "boundary",
        "conv": "npu_0",
        "flat": "boundary" if flatten else "npu_0",
        "dense": "npu_1" if flatten else "npu_0",
    }
    assert (report["offloaded_share"], report["multiply_adds"]) == (1, 192 * 72 + 1920)
    assert [x["bytes"] for x in report["partitions"][0]["inputs"]] == [768]

    chain, expected = Chain(folder), run_litert(path, m.feeds)["dense"]
    assert chain.offloaded == chain.manifest["pieces"]
    for piece in chain.offloaded:
        assert {len(x["shape"]) for x in piece["inputs"] + piece["outputs"]} == {4}
        assert ("CONV_2D", ["RESHAPE"]) not in read_operators(folder / piece["file"])
    assert_matches(chain(m.feeds)["dense"], expected)
    assert_matches(run(folder / "partitioned.mlirbc", tmp_path, m.feeds)["dense"], expected)


@pytest.mark.parametrize(
    ("flags", "denied"),
    [
        (["--deny", "CONV_2D"], {"conv"}),
        (["--deny", "conv2d"], {"conv"}),
        (["--deny", "22"], {"image", "flat"}),
        (["--deny_list", "3, 9"], {"conv", "dense"}),
        (["--deny", "reshape"], {"image"}),
        (["--deny", "flat"], {"flat"}),
        (["--deny", "*e", "--deny", "node:conv"], {"image", "conv", "dense"}),
        (["--deny", "RELU"], set()),
    ],
)
def test_deny_rules(model, flags, denied):
    ops = partition(model, "tflite-gpu", *flags)["ops"]
    assert {x["nodes"][0] for x in ops if x["reason"] and x["reason"]["rule"] == "deny"} == denied


def test_deny_rules_that_match_nothing(model):
    start = ["partition", model, "--accelerator", "tidl", "--deny"]
    assert "did you mean 'CONV_2D'?" in refusal(*start, "CONV2D")
    assert "'SOFTMAX' matches none" in xlakit(*start, "SOFTMAX").stderr


def test_a_node_that_is_named_like_an_operator(model):
    start = ["partition", model, "--accelerator", "tidl", "--deny"]
    assert "'node:dense' would deny only the node" in xlakit(*start, "dense").stderr
    assert not xlakit(*start, "node:dense").stderr


def test_table_gives_the_rule_the_limit_and_the_value(tmp_path, model):
    profile = write_profile(
        tmp_path, ops={"CONV_2D": {"kernel_size": {"max": 2}}, "FULLY_CONNECTED": {}}
    )
    text = xlakit("partition", model, "--accelerator", profile).stdout
    assert re.search(
        r"host +CONV_2D +13,824 +conv\n +kernel_size is 3, but must be at most 2", text
    )
    assert "profile takes 1 of 4 ops, in 1 partition: 12.1% of 15,744 multiply-adds" in text
    assert re.search(r"in +768 bytes +float32\[1, 192\]", text)
    assert "not checked against a vendor's tool" in text
    reason = partition(model, profile)["ops"][1]["reason"]
    assert (reason["rule"], reason["limit"], reason["actual"]) == ("kernel_size", "at most 2", "3")


def test_integer_ops_are_grouped_and_lead_to_vulkan(tmp_path):
    m = Model()
    x = m.input(integers(8, low=0, high=7))
    for _ in range(30):
        x = m.op("GATHER", [integers(8, low=0, high=3), x], options("Gather"), dtype="i4")
        x = m.op("ADD", [x, x], options("Add"), dtype="i4")
    command = ["partition", m.save(tmp_path), "--accelerator", "tflite-gpu"]
    text = xlakit(*command).stdout
    assert len(text.splitlines()) <= 10
    assert text.count("30 ops, such as") == text.count("type is int32") == 2
    assert "--target vulkan" in text
    assert xlakit(*command, "--all").stdout.count("type is int32") == 60


def test_list_merges():
    assert xlakit("partition", "--accelerator", "tidl", "--list-merges").stdout.splitlines() == [
        "flatten: merges into the next FULLY_CONNECTED",
        "reshape: merges into nothing, so a partition ends there",
    ]
    text = xlakit("partition", "--accelerator", "ethos-u55", "--list-merges", "--json").stdout
    assert json.loads(text)["reshape"]["layer"]
    assert "model is required" in xlakit("partition", "--accelerator", "tidl", status=2).stderr


def test_names_stay_text(tmp_path):
    names = ('<script>&lt"\\N', "../../up\x1b[2J\n", "]]>\uffff" + "é" * 99, b"\xff{|}")
    m, folder, svg = reshape_and_flatten(names), tmp_path / "pieces", tmp_path / "out.svg"
    path = m.save(tmp_path)
    flags = ["-o", folder, "--svg", svg, "--deny", "flatten", "--deny", names[0]]
    assert "\x1b" not in xlakit("partition", path, "--accelerator", "tidl", *flags).stdout
    assert list(places(partition(path, "tidl")))[:3] == list(names[:3])
    assert Chain(folder)(m.feeds)["\ufffd{|}"].shape == (1, 10)
    elements = list(ElementTree.parse(svg).iter())
    assert not [x for x in elements if x.tag.endswith("script")]
    assert {names[0], "CONV_2D", "768 bytes"} <= {(x.text or "").strip() for x in elements}


def test_a_second_split_replaces_only_the_first(tmp_path, model):
    folder = tmp_path / "pieces"
    partition(model, "tidl", "-o", folder, "--deny", "flatten")
    (folder / "npu_7.tflite").write_text("not from the manifest")
    partition(model, "tidl", "-o", folder)
    assert sorted(x.name for x in folder.glob("*.tflite")) == ["npu_0.tflite", "npu_7.tflite"]
    start = ["partition", folder / "npu_0.tflite", "--accelerator", "tidl"]
    assert "overwrite the model" in refusal(*start, "-o", folder)
    assert "overwrite the model" in refusal(*start, "--svg", folder / "npu_0.tflite")
    assert "can't write" in refusal(*start, "-o", model / "below a file")
    assert "install Graphviz" in refusal(*start, "--svg", tmp_path / "x.svg", env={"PATH": "/none"})


def test_a_piece_that_only_checks_is_written(tmp_path):
    source, folder = tmp_path / "model.mlir", tmp_path / "pieces"
    source.write_text("""
    func.func @main(%x: tensor<2xf32>, %valid: tensor<i1>) -> tensor<2xf32> {
      graph.assert %valid, "it is not valid"
      %0 = graph.add %x, %x : tensor<2xf32>
      return %0 : tensor<2xf32>
    }""")
    partition(source, write_profile(tmp_path, ops={"ADD": {}}), "-o", folder)
    assert (folder / "host_0.tflite").exists()


def test_an_op_that_needs_a_check_stays_on_the_host(tmp_path):
    source, folder = tmp_path / "model.mlir", tmp_path / "pieces"
    source.write_text("""
    !v = tensor<1xi32>
    func.func @main(%x: tensor<4xf32>, %at: !v) -> tensor<1xf32> {
      %one = graph.constant dense<1> : !v
      %two = graph.constant dense<2> : !v
      %0 = graph.slice %x, %at, %two : (tensor<4xf32>, !v, !v) -> tensor<2xf32>
      %1 = graph.add %0, %0 : tensor<2xf32>
      %2 = graph.slice %1, %one, %one : (tensor<2xf32>, !v, !v) -> tensor<1xf32>
      return %2 : tensor<1xf32>
    }""")
    partition(source, write_profile(tmp_path, ops={"SLICE": {}, "ADD": {}}), "-o", folder)
    assert [name for name, _ in read_operators(folder / "npu_0.tflite")] == ["ADD", "SLICE"]
    assert b"must lie within the input" in (folder / "host_0.tflite").read_bytes()


def test_state_and_constant_outputs_pass_between_pieces(tmp_path):
    source, folder = tmp_path / "model.mlir", tmp_path / "pieces"
    source.write_text("""
    !t = tensor<2xf32>
    graph.variable @sum : !t = dense<[1.0, 2.0]> : !t
    func.func @main(%x: !t) -> (!t, !t, !t) {
      %0 = graph.read @sum : !t
      %1 = graph.add %0, %x : !t
      graph.write @sum, %1 : !t
      %c = graph.constant dense<7.0> : !t
      return %1, %c, %x : !t, !t, !t
    }""")
    profile = write_profile(tmp_path, ops={"ADD": {}, "READ_VARIABLE": {}, "ASSIGN_VARIABLE": {}})
    ops = partition(source, profile, "-o", folder)["ops"]
    assert [op["runs_on"] for op in ops] == ["host", "npu_0", "host"]
    chain, feeds = Chain(folder), {"input_0": np.float32([10, 20])}
    chain(feeds)
    assert [x.tolist() for x in chain(feeds).values()] == [[21, 42], [7, 7], [10, 20]]


def test_block_shuffles_are_one_operator(tmp_path):
    m = Model()
    x = m.op("DEPTH_TO_SPACE", [m.input(reals(1, 2, 3, 8))], options("DepthToSpace", blockSize=2))
    outputs = [m.op("CONV_2D", [x, reals(2, 1, 1, 2), reals(2)], window("Conv2D")) for _ in "ab"]
    path, folder = m.save(tmp_path, outputs), tmp_path / "pieces"
    assert set(places(partition(path, "tidl", "-o", folder)).values()) == {"npu_0"}
    assert read_operators(folder / "npu_0.tflite")[:2] == [
        ("DEPTH_TO_SPACE", []),
        ("CONV_2D", ["DEPTH_TO_SPACE"]),
    ]
    actual = Chain(folder)(m.feeds)
    for name, expected in run_litert(path, m.feeds).items():
        assert_matches(actual[name], expected)


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('{"ops": {"CONV2D": {}}}', "1:10", "unknown operator 'CONV2D'; did you mean 'CONV_2D'?"),
        ('{"ops": {\n"ADD": {"rnak": 4}}}', "2:9", "unknown property 'rnak'; did you mean 'rank'?"),
        ('{"ops": {"ADD": {"type": "f32"}}}', "1:26", "unknown type 'f32'"),
        ('{"ops": {"ADD": {"rank": "4"}}}', "1:26", "expected a number"),
        ('{"ops": {"ADD": {"rank": []}}}', "1:18", "'rank' needs a value"),
        ('{"ops": {"ADD": {"rank": {"min": 2, "max": 1}}}}', "1:18", "above its max"),
        ('{"ops": {"CONV_2D": {"kernel": "3*3"}}}', "1:32", 'as in "3x3"'),
        ('{"ops": {"ADD": {"cases": [{"rank": 4}]}}}', "1:29", "needs a condition"),
        ('{"ops": {"ADD": {}, "ADD": {}}}', "1:21", "'ADD' is given twice"),
        ('{"ops": {}, "max_partitions": 0}', "1:31", "a whole number from 1"),
        ('{"ops": {}, "merges": [{"ops": "RELU"}]}', "1:25", "'into_next' or 'into_previous'"),
        ('{"ops": ["ADD"]}', "1:10", "expected an object"),
        ('{"name": "x"}', "1:2", "needs the key 'ops'"),
        ('{"ops": {}, "core_types": ["CPU" "DSP"]}', "1:34", "Expected ,"),
        ('{// ours\n"ops": {}}', "1:2", "JSON has no comments"),
        ('{"ops": {"ADD": {', "1:17", "Unexpected token"),
    ],
)
def test_a_mistake_in_a_profile_has_its_place(tmp_path, text, place, message):
    path = tmp_path / "mine.json"
    path.write_text(text)
    error = refusal("partition", "--accelerator", path, "--list-merges")
    assert f"mine.json:{place}: " in error
    assert message in error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_as_windows_saves_it(tmp_path, encoding):
    text = (ROOT / "profiles/tidl.json").read_text().replace("  ", "\t").replace("\n", "\r\n")
    (tmp_path / "mine.json").write_bytes(text.encode(encoding))
    digits = DIGITS / "model.tflite"
    assert partition(digits, tmp_path / "mine.json") == partition(digits, "tidl")


def test_a_variable_that_two_files_would_share_is_refused(tmp_path):
    source, folder = tmp_path / "model.mlir", tmp_path / "pieces"
    source.write_text("""
    !t = tensor<2xf32>
    graph.variable @last : !t
    func.func @main(%x: !t, %p: tensor<i1>) -> !t {
      %0 = graph.read @last : !t
      %1 = graph.add %0, %x : !t
      graph.if %p {
        graph.write @last, %1 : !t
        graph.yield
      } else {
        graph.yield
      }
      return %1 : !t
    }""")
    done = xlakit("partition", source, "--accelerator", "tidl", "-o", folder, status=1)
    assert "two files can't share it" in done.stderr
    assert "npu_0" in done.stdout
    assert not folder.exists()


def test_recurrent_layers_keep_their_state_in_their_piece(tmp_path):
    m, folder = Quantized("i1"), tmp_path / "pieces"
    path = m.save(tmp_path, list(recurrent(m)))
    profile = write_profile(tmp_path, ops={"UNIDIRECTIONAL_SEQUENCE_LSTM": {}})
    ops = partition(path, profile, "-o", folder)["ops"]
    assert [op["runs_on"] for op in ops] == ["npu_0", "npu_0", "host"]
    # Rows times weights.
    assert [op["multiply_adds"] for op in ops] == [27 * 2560, 27 * 1120, 9 * 640]
    chain = Chain(folder)
    assert not chain.state
    *_, actual = (chain(m.feeds) for _ in range(m.runs))
    for name, expected in run_litert(path, m.feeds, m.runs).items():
        assert_matches(actual[name], expected)


def test_a_profile_may_claim_custom_ops(tmp_path):
    example, folder = ROOT / "examples/custom_ops", tmp_path / "pieces"
    flags = ["--udo", example / "udo.json", "--out-node", "output", "-o", folder]
    for cores, place in (["GPU"], "host"), (["DSP"], "npu"):
        profile = write_profile(tmp_path, core_types=cores, ops={"MUL": {}})
        ops = partition(example / "model.pbtxt", profile, *flags)["ops"]
        assert {op["runs_on"].split("_")[0] for op in ops if op["op"] == "CUSTOM"} == {place}
        pieces = json.loads((folder / "manifest.json").read_text())["pieces"]
        assert {place} == {
            x["runs_on"] for x in pieces if "CUSTOM" in dict(read_operators(folder / x["file"]))
        }


def test_guide(tmp_path):
    reshape_and_flatten().save(tmp_path)
    follow("npu.md", tmp_path)
