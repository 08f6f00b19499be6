import pytest
from PIL import Image

from omni_d2.labels import load_dataset


@pytest.fixture
def load(tmp_path):
    """Writes the files, with an image wherever the content is None, and loads the folder."""

    def load(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("RGB", (100, 50)).save(path)
            else:
                path.write_text(content, encoding="utf-8")
        return load_dataset(tmp_path)

    return load
