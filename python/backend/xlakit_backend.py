"""pip's build backend: scikit-build-core, and then auditwheel.

auditwheel copies LLVM and the other libraries into the wheel, under names of their own. Since it
runs here, even `pip install` of the source gives a package that needs none of the system's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def _choose_compiler() -> None:
    """As scripts/build does, so that ccache has the objects already."""
    for suffix in [""] if os.environ.get("MLIR_DIR") else ["-22", ""]:
        if shutil.which(f"clang++{suffix}"):
            os.environ.setdefault("CC", f"clang{suffix}")
            os.environ.setdefault("CXX", f"clang++{suffix}")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    _choose_compiler()
    with tempfile.TemporaryDirectory() as folder:
        bare = Path(folder, build.build_wheel(folder, config_settings, metadata_directory))
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", f"{folder}/whole"]
        subprocess.run([*repair, bare], check=True)
        (wheel,) = Path(folder, "whole").iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
