"""The framework's process: answers one request with the values, or with why it can't."""

import importlib
import pickle
import sys
from pathlib import Path


def main(framework: str, question: str, answer: str) -> None:
    request = pickle.loads(Path(question).read_bytes())
    try:
        result = importlib.import_module(f"{__package__}.{framework}").evaluate(request)
    except Exception as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        result = " ".join(lines[:3])[:600] or type(error).__name__
    Path(answer).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
