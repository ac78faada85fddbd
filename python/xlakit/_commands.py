"""The commands that the wheel carries: their entry points, and a call of one."""

import functools
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from ._messages import report

_FOLDER = Path(__file__).parent / "bin"


def call(*arguments: str) -> str:
    """Returns what `xlakit` prints, or raises its error."""
    done = subprocess.run(
        [_FOLDER / "xlakit", *arguments], capture_output=True, text=True, errors="surrogateescape"
    )
    if done.returncode != 0:
        report([], done.stderr.partition("error: ")[2].strip() or f"xlakit ended: {done.stderr}")
    return done.stdout


def _become(tool: str) -> NoReturn:
    # Python ignores these, and the tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    path = str(_FOLDER / tool)
    os.execv(path, [path, *sys.argv[1:]])


xlakit = functools.partial(_become, "xlakit")
xla_lsp_server = functools.partial(_become, "xla-lsp-server")
xla_opt = functools.partial(_become, "xla-opt")
xla_run = functools.partial(_become, "xla-run")
xla_translate = functools.partial(_become, "xla-translate")
