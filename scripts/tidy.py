"""Runs clang-tidy on each C and C++ file of a build, unless it passed unchanged before."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def capture(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_dependencies(build: Path) -> dict[str, list[Path]]:
    """Returns the project's own files that each object was compiled from."""
    dependencies = {}
    for record in capture("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        head, *lines = record.splitlines()
        paths = (Path(os.path.normpath(build / line.strip())) for line in lines)
        dependencies[head.partition(": #deps")[0]] = sorted(
            {path for path in paths if path.is_relative_to(ROOT) and "cmake_pch" not in path.name}
        )
    return dependencies


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("cache", type=Path)
    parser.add_argument("only", nargs="*", type=Path, help="files or folders; default: all")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    dependencies = read_dependencies(options.build)
    version = capture("clang-tidy", "--version").splitlines()[0]

    def check(entry: dict[str, str]) -> bool:
        command = entry["command"]
        key = hashlib.sha256((version + command.replace(str(ROOT), "")).encode())
        for path in [ROOT / ".clang-tidy", *dependencies[command.split(" -o ")[1].split()[0]]]:
            key.update(digest(path))
        stamp = options.cache / key.hexdigest()
        if stamp.exists():
            return True
        done = subprocess.run(
            ["clang-tidy", "--quiet", "-p", options.build, entry["file"]],
            check=False,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return False
        stamp.touch()
        return True

    entries = json.loads((options.build / "compile_commands.json").read_text())
    roots = [path.resolve() for path in options.only] or [ROOT]
    entries = [
        entry
        for entry in entries
        if not Path(entry["file"]).is_relative_to(options.build)
        and any(Path(entry["file"]).is_relative_to(root) for root in roots)
    ]
    if not entries:
        parser.error("the build compiles none of these files")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, entries)).count(False)
    print(f"clang-tidy: {len(entries)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
