"""Rebuilds the folder that release 0.2.0 (commit a4628dd) wrote, from its text files.

`written_by_0.2.0/` holds those files as they were written, but for the journal's absolute paths,
which are ROOT. Pictures and weights are generated here. Each `model_final.yaml` has the keys,
values, shapes and dtypes of a checkpoint, with these tags:

    !uniform DTYPE 8x4 LOW HIGH   a tensor of seeded random numbers
    !tensor [DTYPE, SHAPE, [...]] a tensor with its values, such as the replay memory's indices
    !torch_random, !numpy_random  a generator's state
    !ordered, !tuple              an OrderedDict and a tuple

`expected.json`, `predicted/` and G-SCNN's scores are what that release gave for these pictures and
weights. If either changes, run that release on them again.
"""

import math
import shutil
import zlib
from collections import OrderedDict
from pathlib import Path

import cv2
import numpy as np
import torch
import yaml

WRITTEN = Path(__file__).with_name("written_by_0.2.0")

_SPLITS = ["train/00000.jpg", "train/00001.jpg", "test/00000.jpg", "test/00001.jpg"]
_PICTURES = {  # by folder: their height and width, and their names
    "panoramas": ((64, 128), _SPLITS),
    "mirror": ((128, 128), _SPLITS),
    "yolo/images": ((128, 128), _SPLITS),
    "predicted/pictures": ((64, 128), ["00000.jpg", "00001.jpg"]),
    "drawn": ((64, 128), ["labels_0_00000.jpg", "labels_1_00000.jpg"]),
}
_JPEG_BLOCK = 8
# The release's quality, by which its pictures are told from a user's.
_JPEG_OPTIONS = [
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]
_FIRST_EVENT = bytes.fromhex(  # how TensorBoard began its file
    "4800000000000000fe92489d094b3d9d20f3ceda411a0d627261696e2e4576656e743a32522e0a2c74656e73"
    "6f72626f6172642e73756d6d6172792e7772697465722e6576656e745f66696c655f7772697465721b2c7abd"
)


def rebuild(folder):
    """Make the new `folder` as the release left it."""
    shutil.copytree(WRITTEN, folder)
    for home, (shape, names) in _PICTURES.items():
        for name in names:
            _write_picture(folder / home / name, shape, seed=zlib.crc32(name.encode()))
    for skeleton in list(folder.glob("*/model_final.yaml")):
        torch.save(yaml.load(skeleton.read_text(), _Filler), skeleton.with_suffix(".pth"))
        skeleton.unlink()
        skeleton.with_name("events.out.tfevents.0.host.1.0").write_bytes(_FIRST_EVENT)


def _write_picture(path, shape, seed):
    """Each JPEG block has one colour, so that any codec gives back the same pixels."""
    blocks = [side // _JPEG_BLOCK for side in shape]
    colours = np.random.RandomState(seed).randint(256, size=(*blocks, 3), dtype=np.uint8)
    image = colours.repeat(_JPEG_BLOCK, axis=0).repeat(_JPEG_BLOCK, axis=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", image, _JPEG_OPTIONS)[1])


class _Filler(yaml.SafeLoader):
    def __init__(self, text):
        super().__init__(text)
        self.random = np.random.RandomState(0)  # NumPy promises never to change its numbers


def _uniform(loader, node):
    dtype, sides, low, high = node.value.split()
    shape = [int(side) for side in sides.split("x")]
    values = loader.random.uniform(float(low), float(high), math.prod(shape))
    return torch.tensor(values, dtype=getattr(torch, dtype)).view(shape)


def _tensor(loader, node):
    dtype, shape, values = loader.construct_sequence(node, deep=True)
    return torch.tensor(values, dtype=getattr(torch, dtype)).view(shape)


for _tag, _constructor in {
    "!uniform": _uniform,
    "!tensor": _tensor,
    "!torch_random": lambda *_: torch.Generator().manual_seed(0).get_state(),
    "!numpy_random": lambda *_: np.random.RandomState(0).get_state()[1].tolist(),
    "!ordered": lambda loader, node: OrderedDict(loader.construct_mapping(node, deep=True)),
    "!tuple": lambda loader, node: tuple(loader.construct_sequence(node, deep=True)),
}.items():
    _Filler.add_constructor(_tag, _constructor)
