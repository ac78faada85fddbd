"""`xlakit tune`, and `--tuning`. Where times matter, FaultyVulkan.cpp makes them up."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from support import vulkan
from support.mlir import constant, expand_types
from support.tflite import run_litert
from support.tools import BUILD, DIGITS, assert_matches, call, compile_model, refusal, run, xlakit
from support.tuning import make_bundle, read_bundle, write_tuning

MODEL, IMAGE = DIGITS / "model.tflite", {"image": np.load(DIGITS / "seven.npy")}
CANDIDATES, VICTIM = 4, 2


def write_product(path, seed=0, name="product"):
    weights = np.random.default_rng(seed).normal(size=(24, 16)).astype("f4")
    path.write_text(
        expand_types(f"""
        func.func @main(%x: <20x24xf32>) -> <20x16xf32> {{
          %w = {constant(weights)}
          %0 = graph.matmul %x, %w : (<20x24xf32>, <24x16xf32>) -> <20x16xf32> loc("{name}")
          %c = graph.constant dense<{seed + 2}.0> : <f32>
          %1 = graph.mul %0, %c : (<20x16xf32>, <f32>) -> <20x16xf32> loc("{name}")
          return %1 : <20x16xf32>
        }}""")
    )
    return weights


class Product:
    """A model of one kernel, and a bundle of its first candidates."""

    def __init__(self, folder):
        self.model, self.victim = folder / "product.mlir", folder / "victim"
        self.weights = write_product(self.model)
        self.bundle = make_bundle(self.model, folder, "--candidates", CANDIDATES)
        (kernel,), self.programs = read_bundle(self.bundle)
        self.key, self.schedules = kernel["key"], kernel["schedules"]

    def rig(self, fault, victim=VICTIM):
        self.victim.write_bytes(self.programs[victim])
        return os.environ | vulkan.FAULTY | {"FAULT": fault, "VICTIM": str(self.victim)}

    def tune(self, file, fault, *flags):
        """Returns the summary, and the kernel's entry."""
        done = call("xla-run", self.bundle, "-o", file, *flags, env=self.rig(fault))
        return done.stdout, json.loads(file.read_text())["kernels"][self.key]


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    return Product(tmp_path_factory.mktemp("product"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tuning.json"


def compile_tuned(model, file, *flags):
    """Returns the line on tuning, and the shaders."""
    compiled = file.with_name("tuned.so")
    done = xlakit("compile", model, *vulkan.TARGET, "--tuning", file, "-o", compiled, *flags)
    return done.stderr.splitlines()[0], vulkan.GPUProgram(compiled).shaders


def test_a_tuned_model_agrees_with_litert(file, tmp_path):
    summary = xlakit("tune", MODEL, *vulkan.TARGET, "-o", file, "--candidates=2").stdout
    content = json.loads(file.read_text())
    count = len(content["kernels"])
    assert f"for {count} of {count} distinct kernels" in summary
    assert content["description"] == vulkan.describe_device()
    assert not any("rejected" in entry for entry in content["kernels"].values())
    assert compile_tuned(MODEL, file)[0] == f"note: {count} of {count} distinct kernels are tuned"
    (scores,) = run(MODEL, tmp_path, IMAGE, *vulkan.TARGET, "--tuning", file).values()
    assert_matches(scores, *run_litert(MODEL, IMAGE).values())


def test_the_fastest_is_what_gets_compiled(product, file):
    summary, entry = product.tune(file, "victim-fast")
    assert f"tried {CANDIDATES} of {CANDIDATES} candidates" in summary
    assert entry["schedule"] == product.schedules[VICTIM]
    assert entry["microseconds"] < entry["default_microseconds"]
    _, shaders = compile_tuned(product.model, file)
    assert all(shader in product.programs[VICTIM] for shader in shaders)
    assert not all(shader in product.programs[0] for shader in shaders)


def test_both_commands_write_the_same_file(product, file, tmp_path):
    product.tune(file, "victim-fast")
    flags = ["--candidates", CANDIDATES, "--device-description", "", "-o", tmp_path / "local"]
    xlakit("tune", product.model, *vulkan.TARGET, *flags, env=product.rig("victim-fast"))
    assert (tmp_path / "local").read_text() == file.read_text()


def test_luck_does_not_win(product, file):
    """The victim is the fastest in the heats, and in most of the final."""
    _, entry = product.tune(file, "victim-lucky")
    assert entry["schedule"] == product.schedules[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("wrong", "and the default's is"),
        ("refused", "can't build a kernel"),
        ("crashes-build", "Aborted"),
        ("crashes", "Aborted"),
        ("hangs", "did not answer"),
        ("lost", "the GPU was lost"),
    ],
)
def test_a_bad_candidate_only_drops_out(product, file, fault, cause):
    """It would be the fastest."""
    timeout = ["--timeout=5"] if fault == "hangs" else []
    summary, entry = product.tune(file, f"victim-{fault}", *timeout)
    assert (entry["schedule"], entry["tried"]) == (product.schedules[0], CANDIDATES)
    assert list(entry["rejected"]) == [product.schedules[VICTIM]]
    assert cause in entry["rejected"][product.schedules[VICTIM]]
    assert "1 failed or gave other numbers" in summary


def test_a_default_that_fails_is_an_error(product, file):
    environment = product.rig("victim-crashes", victim=0)
    done = call("xla-run", product.bundle, "-o", file, status=1, env=environment)
    assert "error: node 'product': the driver ended the process" in done.stderr
    assert not file.exists()


def test_a_kernel_that_shows_nothing_keeps_its_default(file, tmp_path):
    """On any made-up values it gives NaN, as a wrong candidate might."""
    (tmp_path / "model.mlir").write_text(
        expand_types("""
        func.func @main(%x: <512xf32>) -> <512xf32> {
          %c = graph.constant dense<100.0> : <f32>
          %0 = graph.sub %x, %c : (<512xf32>, <f32>) -> <512xf32>
          %1 = graph.sqrt %0 : <512xf32>
          return %1 : <512xf32>
        }""")
    )
    bundle = make_bundle(tmp_path / "model.mlir", tmp_path, "--candidates=2")
    (kernel,), programs = read_bundle(bundle)
    (tmp_path / "victim").write_bytes(programs[1])
    rigged = vulkan.FAULTY | {"FAULT": "victim-fast", "VICTIM": str(tmp_path / "victim")}
    call("xla-run", bundle, "-o", file, env=os.environ | rigged)
    (entry,) = json.loads(file.read_text())["kernels"].values()
    assert entry["schedule"] == kernel["schedules"][0]


def test_a_spent_budget_resumes(product, file):
    summary, entry = product.tune(file, "victim-fast", "--budget=0")
    assert (entry["tried"], "goes on from here" in summary) == (1, True)
    summary, entry = product.tune(file, "victim-fast", "--budget=0")
    assert (entry["schedule"], "goes on" in summary) == (product.schedules[VICTIM], False)
    # Nothing is left to try, so the victim does not run again.
    assert product.tune(file, "victim-crashes")[1] == entry


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_kill_loses_nothing(product, file, ending):
    command = [BUILD / "bin/xla-run", product.bundle, "-o", file, "--timeout=1000"]
    tuning = subprocess.Popen(
        command,
        env=product.rig("victim-hangs"),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not file.exists() and tuning.poll() is None:
        time.sleep(0.01)
    tuning.send_signal(ending)
    # The worker has the pipe too, so this also waits for that to end.
    tuning.communicate(timeout=100)
    assert tuning.returncode == -ending
    assert json.loads(file.read_text())["kernels"][product.key]["tried"] == 1
    assert product.tune(file, "victim-fast")[1]["schedule"] == product.schedules[VICTIM]


def test_other_models_entries_stay_and_stale_ones_are_redone(product, file):
    product.tune(file, "victim-fast")
    content = json.loads(file.read_text())
    entry = content["kernels"][product.key]
    content["kernels"] = {"other": entry, product.key: entry | {"schedule": "#vulkan.old<>"}}
    file.write_text(json.dumps(content))
    assert product.tune(file, "victim-fast")[1] == entry
    assert json.loads(file.read_text())["kernels"]["other"] == entry


def test_a_retrained_model_shares_the_file(product, file, tmp_path):
    write_tuning(file, {product.key: product.schedules[VICTIM]})
    weights = write_product(tmp_path / "other.mlir", seed=1, name="renamed")
    assert "note: 1 of 1 " in compile_tuned(tmp_path / "other.mlir", file)[0]
    x = np.random.default_rng(2).normal(size=(20, 24)).astype("f4")
    (y,) = run(tmp_path / "tuned.so", tmp_path, {"input_0": x}).values()
    assert_matches(y, (3 * x.astype("f8") @ weights).astype("f4"))


def test_a_bundle_has_no_weights(product):
    for row in [*product.weights, *product.weights.T]:
        assert not any(row.tobytes() in program for program in product.programs)


def test_what_does_not_fit_falls_back(product, file, tmp_path):
    default = vulkan.GPUProgram(compile_model(product.model, tmp_path, *vulkan.TARGET)).shaders
    assert all(shader in product.programs[0] for shader in default)
    for schedules, cause in [
        ({"0123": product.schedules[1]}, "the file lacks 1"),
        ({product.key: "<nonsense"}, "another device description or release"),
        ({product.key: product.schedules[1].replace("columns = ", "columns = 1")}, "release"),
    ]:
        line, shaders = compile_tuned(product.model, write_tuning(file, schedules))
        assert line.startswith("warning: 0 of 1 distinct kernels are tuned")
        assert line.endswith(cause)
        assert shaders == default


def test_the_files_description_is_the_default(product, file):
    write_tuning(file, {}, description="nonsense")
    command = ["compile", product.model, *vulkan.TARGET, "--tuning", file]
    assert "has 'nonsense'" in refusal(*command, "-o", file.with_name("model.so"))
    compile_tuned(product.model, file, "--device-description", "")
    assert "overwrite the tuning file" in refusal(*command, "--device-description", "", "-o", file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(product, file, encoding):
    product.tune(file, "victim-fast", "--budget=0")
    file.write_text(file.read_text(), encoding, newline="\r\n")
    assert "note: 1 of 1 " in compile_tuned(product.model, file)[0]
    assert product.tune(file, "victim-fast")[1]["tried"] == CANDIDATES


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-20], "is damaged: parse error at line"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has format version 2"),
        (lambda text: text.replace('"schedule"', '"plan"'), "key 'schedule' not found"),
        (lambda text: text.replace('"version": 1', '"version": "1"'), "at 'version', type must"),
        (lambda text: '{"name": "my profile"}', "is not a tuning file"),
    ],
)
def test_a_bad_file_is_refused_and_kept(product, file, change, message):
    text = change(write_tuning(file, {product.key: product.schedules[1]}).read_text())
    file.write_text(text)
    assert message in refusal("run", product.model, *vulkan.TARGET, "--tuning", file)
    assert message in call("xla-run", product.bundle, "-o", file, status=1).stderr
    assert file.read_text() == text


def test_another_devices_file_is_kept(product, file):
    write_tuning(file, {}, device="Mali-G610")
    done = call("xla-run", product.bundle, "-o", file, status=1)
    assert "was tuned on 'Mali-G610'" in done.stderr


def test_wrong_uses(product, file, tmp_path):
    tune = ["tune", product.model, *vulkan.TARGET]
    assert "-o or --bundle" in xlakit(*tune, status=2).stderr
    assert "overwrite the model" in refusal(*tune, "--bundle", product.model)
    assert "no device 9" in refusal(*tune, "-o", file, "--device=9")
    assert "needs --target vulkan" in xlakit("run", MODEL, "--tuning", file, status=2).stderr
    assert "-o tuning.json" in call("xla-run", product.bundle, status=1).stderr
    assert "is a bundle" in refusal("run", product.bundle)
    (tmp_path / "cut").write_bytes(product.bundle.read_bytes()[:-100])
    assert "is damaged" in call("xla-run", tmp_path / "cut", "-o", file, status=1).stderr
    (tmp_path / "host.mlir").write_text(
        expand_types("""
        func.func @main(%x: <64xf64>) -> <64xf64> {
          %0 = graph.neg %x : <64xf64>
          return %0 : <64xf64>
        }""")
    )
    assert "nothing to tune" in refusal("tune", tmp_path / "host.mlir", *vulkan.TARGET, "-o", file)
