"""The Python examples of the manual run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(not (ROOT / "doc").exists(), reason="the tests are outside the checkout")
def test_examples():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "doc/python.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
