"""Runs test/Runtime/VulkanApplication.c, which checks its own numbers."""

import subprocess

import pytest
from support import vulkan
from support.mlir import Program
from support.tools import BUILD

MODEL = """
func.func @main(%i: <40xi64> {graph.name = "i"}, %x: <40xi64> {graph.name = "x"},
                %h: <40xf64> {graph.name = "h"})
    -> (<40xi64> {graph.name = "y"}, <40xf64> {graph.name = "negated"}) {
  %table = graph.constant dense<[70, 50, 30, 10]> : <4xi64>
  %0 = graph.gather %table, %i axis 0 : (<4xi64>, <40xi64>) -> <40xi64> loc("pick")
  %1 = graph.add %0, %x : <40xi64>
  %2 = graph.neg %h : <40xf64>
  return %1, %2 : <40xi64>, <40xf64>
}"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("application")
    return Program(MODEL, folder, [*vulkan.TARGET, *vulkan.LARGE_DEVICE]).compiled


@pytest.fixture
def play(model, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", vulkan.FAULTY["LD_LIBRARY_PATH"])

    def play_scenario(scenario):
        command = [BUILD / "test/vulkan-application", scenario, model]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done

    return play_scenario


@pytest.mark.parametrize("device", ["none", "discrete", "hidden-memory"])
def test_instances_share_a_device_and_pipelines(device, play, monkeypatch):
    monkeypatch.setenv("FAULT", device)
    log = play("threads").stderr
    assert (log.count("vulkan: device"), log.count("vulkan: cache")) == (1, 1)


def test_new_instance_after_a_loss(play, monkeypatch):
    monkeypatch.setenv("FAULT", "lost")
    assert play("loss").stderr.count("vulkan: device") == 2


@pytest.mark.parametrize("is_newer", [False, True])
def test_own_buffers(is_newer, play, monkeypatch):
    if is_newer:
        vulkan.use_newer_driver(monkeypatch)
    assert play("buffers").stderr.count("vulkan: device") == 1


def test_refusals(play):
    expected = [
        "the model needs 64-bit integers (shaderInt64); enable that feature when you create",
        "1 h: the host's code uses this tensor, so it can't lie in a VkBuffer",
        "1 negated: the host's code uses this tensor",
        "1 x: the tensor takes 320 bytes, but its buffer has 319",
        "1 y: the output's buffer overlaps that of another tensor",
        "6 pick: ",
        "1 : the instance has a device of its own",
    ]
    for line, start in zip(play("misuse").stdout.splitlines(), expected, strict=True):
        assert line.startswith(start)
