"""WoodScape: a text file per image, with lines of `name,index,left,top,right,bottom` in pixels.

Its polygon generator adds the outline's points to each line, as x, y, x, y, ...
"""

import csv
import re
from pathlib import Path

from ...io.documents import read_lines
from ...io.values import clean_name, numbers
from ..locating import image_name
from ..records import Label, LabelledImage, LabelSet

_LINE = re.compile(r'(?m)^[ \t"]*[^\W\d][^,\n]*(,[ \t"]*-?\d[-+\d.eE]*[ \t"]*){5}')


def is_woodscape(head: str) -> bool:
    """Whether a text file that begins with `head` has such lines."""
    return bool(_LINE.search(head))


def read_woodscape(source: Path, found: LabelSet) -> None:
    """Add the image that the file `source` labels to `found`."""
    labels = []
    for row in csv.reader(line.rstrip(",") for line in read_lines(source) if line.strip(",")):
        name, *rest = row
        count = max(5, len(rest) - 1 + len(rest) % 2)
        values = numbers(rest, count, "what follows the class's name")
        polygon = values[5:] if len(values) >= 11 else None
        labels.append(Label(clean_name(name), values[1:5], polygon=polygon))
    name = image_name(source.name)
    found.images.append(LabelledImage(name, Path(source.stem), source, labels=labels))
