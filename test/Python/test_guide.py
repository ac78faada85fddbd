"""docs/python.md."""

import doctest
import re
import shutil

from support.tools import BUILD, ROOT


def test_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copy(BUILD / "examples/kernels.so", tmp_path)
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted > 20
    assert not results.failed
    assert (tmp_path / "pieces/npu_0.tflite").exists()
