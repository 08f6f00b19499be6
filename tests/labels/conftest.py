import pytest
from PIL import Image

from omni_d2.labels import load_dataset
from omni_d2.labels.identifiers import identifiers_in


@pytest.fixture
def write(tmp_path):
    """Writes files into `tmp_path`. None is a 100x50 image, and a pair is one of that size."""

    def write(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None or isinstance(content, tuple):
                Image.new("RGB", content or (100, 50)).save(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


@pytest.fixture
def load(write):
    """Writes the files and loads their folder. The quick look-up of ids must agree with that."""

    def load(files):
        dataset = load_dataset(root := write(files))
        for image in (image for image in dataset.images if image.usable):
            found = identifiers_in(root, [image.path]).get(image.path)
            assert found or image.id is None
            assert not found or found[0] == image.identifier
            assert not found or found[1].items() <= dataset.category_ids.items()
        return dataset

    return load
