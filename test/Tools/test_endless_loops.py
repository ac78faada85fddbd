"""A loop that never ends can be stopped."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.tools import BUILD, PATHS, ROOT, call, compile_model, refusal, save_inputs, xlakit

# Its loop 'outer' makes x[0] trips, and in each, 'inner' makes x[1].
NESTED = [ROOT / "test/Runtime/Models/Faulty.mlir", "--signature", "nest"]


def trips(folder: Path, outer: float, inner: float) -> list[str | Path]:
    return ["--inputs", save_inputs(folder, {"input_0": np.float32([outer, inner])})]


@pytest.mark.parametrize("flags", [*PATHS.values(), ["--target", "vulkan"]])
def test_limit_names_the_loop(tmp_path: Path, flags: list[str]) -> None:
    limit = ["--max-loop-iterations", 4]
    assert refusal("run", *NESTED, *flags, *limit, *trips(tmp_path, 1, np.inf)) == (
        "error: node 'inner': the loop did not end within the limit of 4 iterations\n"
    )
    command = ["xla-run", compile_model(NESTED[0], tmp_path, *NESTED[1:], *flags), *limit]
    assert "error: node 'outer'" in call(*command, *trips(tmp_path, 5, 4), status=1).stderr
    assert call(*command, *trips(tmp_path, 4, 4), "--repeat", 2).stdout.endswith("= 4 4 4 4\n")


@pytest.mark.parametrize("count", [0, -1, "many"])
def test_limit_is_a_positive_number(count: int | str) -> None:
    xlakit("run", *NESTED, "--max-loop-iterations", count, status=2)


@pytest.mark.parametrize("tool", ["xlakit", "xla-run"])
def test_ctrl_c_says_where_and_leaves_nothing(tmp_path: Path, tool: str) -> None:
    is_driver = tool == "xlakit"
    model = ["run", *NESTED] if is_driver else [compile_model(NESTED[0], tmp_path, *NESTED[1:])]
    command = [BUILD / "bin" / tool, *model, *trips(tmp_path, 1, np.inf), "-o", "out.npz"]
    (tmp_path / "out.npz").write_text("old")
    before = set(tmp_path.iterdir())
    screen, terminal = os.openpty()
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)

        def read_until(text: bytes) -> bytes:
            shown = b""
            while text not in shown:
                shown += os.read(screen, 1000)
            return shown

        try:
            # Only the progress line shows that the loop has begun.
            read_until(b"running")
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
            assert b"error: node 'inner': the run was cancelled" in read_until(b"\n")
        finally:
            process.kill()
            os.close(screen)
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "out.npz").read_text() == "old"
