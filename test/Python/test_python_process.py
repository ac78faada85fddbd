"""What the package does to the process that imports it. Each test has a new one."""

import ctypes.util
import signal

import pytest

COMPILE = """
        program = xlakit.load(f"{DIGITS}/model.tflite").compile()
        print(program.run(np.load(f"{DIGITS}/seven.npy"))["Identity"].argmax())
        xlakit.load(f"{DIGITS}/../custom_ops/model.pbtxt", out_nodes="frames").save("out.mlir")
"""
# XLA runs TensorFlow's own MLIR and LLVM.
TENSORFLOW = """
        import tensorflow as tf
        print(int(tf.function(lambda x: x * 2, jit_compile=True)(tf.constant(3))))
"""
IMPORT = """
        import numpy as np, xlakit
"""


def test_tensorflow_before(python):
    assert python(TENSORFLOW + IMPORT + COMPILE).split() == ["6", "7"]


def test_tensorflow_after(python):
    assert python(IMPORT + COMPILE + TENSORFLOW + COMPILE).split() == ["7", "6", "7"]


def test_preloaded_allocator(python):
    if not (library := ctypes.util.find_library("tcmalloc_minimal")):
        pytest.skip("needs tcmalloc")
    assert python(IMPORT + COMPILE, LD_PRELOAD=library).split() == ["7"]


def test_running_loads_no_llvm(python, digits):
    libraries = python(f"""
        import xlakit
        xlakit.load_program({str(digits)!r}).run(fill_mode="ones")
        print(open("/proc/self/maps").read())
    """)
    assert "libxlakit_runtime" in libraries
    assert "LLVM" not in libraries


def test_signal_handlers_stay_as_they_were(python):
    caught = """
        print(*[line.split()[1] for line in open("/proc/self/status") if "SigCgt" in line])
"""
    before, _, after = python(IMPORT + caught + COMPILE + caught).split()
    # The C library keeps the real-time signals for its threads.
    assert (int(before, 16) ^ int(after, 16)) & (1 << signal.SIGSYS) - 1 == 0


@pytest.fixture
def counter(tmp_path):
    """model.mlir counts up to its input, and so never ends for infinity."""
    (tmp_path / "model.mlir").write_text("""
        func.func @main(%limit: tensor<f32>) -> tensor<f32> {
          %one = graph.constant dense<1.0> : tensor<f32>
          %count = graph.while(%one) : (tensor<f32>) -> tensor<f32> {
          ^bb0(%x: tensor<f32>):
            %more = graph.compare lt %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
            graph.yield %more : tensor<i1>
          } do {
          ^bb0(%x: tensor<f32>):
            %next = graph.add %x, %one : tensor<f32>
            graph.yield %next : tensor<f32>
          }
          return %count : tensor<f32>
        }""")


@pytest.mark.usefixtures("counter")
def test_interrupt_and_gil(python):
    # The first run never ends, and the timer needs the GIL.
    printed = python("""
        import os, signal, threading, numpy as np, xlakit
        signal.signal(signal.SIGINT, signal.default_int_handler)
        program = xlakit.load("model.mlir").compile()
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            program.run(np.array(np.inf, "f4"))
        except KeyboardInterrupt:
            print("interrupted", program.run(np.array(5, "f4"))["output_0"])
    """)
    assert printed == "interrupted 5.0\n"


def test_fork(python):
    printed = python("""
        import os, numpy as np, xlakit
        model, seven = xlakit.load(f"{DIGITS}/model.tflite"), np.load(f"{DIGITS}/seven.npy")
        program = model.compile(threads=2)
        program.run(seven)
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        for each in [program, model.compile(threads=2)]:
            print(each.run(seven)["Identity"].argmax())
    """)
    assert printed.split() == ["7"] * 4


@pytest.mark.usefixtures("counter")
def test_a_handler_runs_during_the_run_and_only_ends_it_by_raising(python):
    printed = python("""
        import signal, numpy as np, xlakit
        program, calls = xlakit.load("model.mlir").compile(), []
        def handle(*_):
            try:
                program.reset()
            except xlakit.Error:
                calls.append("in a run")
            if len(calls) == 3:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise TimeoutError
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            program.run(np.array(np.inf, "f4"))
        except TimeoutError:
            print(len(calls), program.run(np.array(5, "f4"))["output_0"])
    """)
    assert printed == "3 5.0\n"


@pytest.mark.usefixtures("counter")
def test_fork_and_exit_while_other_threads_work(python):
    printed = python("""
        import multiprocessing, threading, time, numpy as np, xlakit
        model = xlakit.load("model.mlir")
        endless, quick = model.compile(threads=2), model.compile(threads=2)
        def repeat(work):
            while True:
                work()
        for work in (
            lambda: endless.run(np.array(np.inf, "f4")),
            lambda: quick.run(np.array(2, "f4")),
            model.compile,
        ):
            threading.Thread(target=repeat, args=[work], daemon=True).start()
        time.sleep(0.3)
        def count(n):
            programs = [endless, quick, model.compile()]
            return [int(each.run(np.array(n, "f4"))["output_0"]) for each in programs]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(count, [3, 4]))
    """)
    assert printed == "[[3, 3, 3], [4, 4, 4]]\n"


@pytest.mark.usefixtures("counter")
def test_state_that_a_fork_may_have_torn_must_be_reset(python, tmp_path):
    path = tmp_path / "model.mlir"
    text = path.read_text().replace(
        "return %count",
        """%old = graph.read @total : tensor<f32>
        %new = graph.add %old, %count : tensor<f32>
        graph.write @total, %new : tensor<f32>
        return %new""",
    )
    path.write_text(f"graph.variable @total : tensor<f32>\n{text}")
    printed = python("""
        import os, threading, time, numpy as np, xlakit
        program, two = xlakit.load("model.mlir").compile(), np.array(2, "f4")
        program.run(two)
        threading.Thread(target=program.run, args=[np.array(np.inf, "f4")]).start()
        clock = time.process_time()
        while time.process_time() < clock + 0.1:
            time.sleep(0.05)
        if not os.fork():
            try:
                program.run(two)
            except xlakit.Error as error:
                program.reset()
                print("reset it first" in str(error), program.run(two)["output_0"], flush=True)
            os._exit(0)
        os._exit(os.wait()[1])
    """)
    assert printed == "True 2.0\n"


def test_fork_after_vulkan(python):
    printed = python("""
        import os, numpy as np, xlakit
        model, seven = xlakit.load(f"{DIGITS}/model.tflite"), np.load(f"{DIGITS}/seven.npy")
        used, unused = model.compile("vulkan"), model.compile("vulkan")
        used.run(seven)
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        for each in (used, unused):
            try:
                print(each.run(seven)["Identity"].argmax(), flush=True)
            except xlakit.Error as error:
                print("spawn" in str(error), flush=True)
    """)
    assert printed.split() == ["True", "True", "7", "7"]
