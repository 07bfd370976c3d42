import numpy as np
import pytest
from helpers import encode_image


@pytest.fixture
def write_files(tmp_path):
    """Return a function that writes {relative path: content}. None gives a 120x60 image."""

    def write_contents(contents):
        for name, content in contents.items():
            if content is None:
                content = encode_image(np.zeros((60, 120), np.uint8))
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write_contents
