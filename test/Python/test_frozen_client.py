"""The Python program that was written against a release keeps working."""

import subprocess
import sys
from pathlib import Path

from support.tools import BUILD, ROOT


def test_client(tmp_path: Path) -> None:
    client = [ROOT / "test/Frozen/0.1/client.py", BUILD / "test/Frozen/kernels.so"]
    done = subprocess.run(
        [sys.executable, *client], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr
