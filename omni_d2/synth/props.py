"""What stands in a street. Each function gives the solids of one random prop.

A prop is built on the ground at the origin, and faces along z. Lengths are metres, and y runs down.
"""

import numpy as np
from numpy.random import Generator

from .solids import Block, Ellipsoid, Solid, turn

CLASSES = ("light", "crosswalk", "warning_line", "car", "pedestrian")

_DARK = np.full(3, 0.07)
_PAINT_THICKNESS = 0.005


def any_colour(random: Generator) -> np.ndarray:
    """A random BGR colour from grey to vivid: [3], from 0 to 1."""
    saturation = random.uniform()
    return saturation * random.uniform(0.05, 0.9, 3) + (1 - saturation) * random.uniform(0.1, 0.9)


def car(random: Generator) -> list[Solid]:
    """A car 3.6 to 4.8 m long, with its cabin, wheels and lamps."""
    width, length = random.uniform(0.8, 0.95), random.uniform(1.8, 2.4)
    waist, cabin = random.uniform(0.8, 1.05), random.uniform(0.22, 0.36)
    paint, glass = any_colour(random), np.array([0.2, 0.15, 0.1]) * random.uniform(0.5, 2)
    reach, taper = length * random.uniform(0.58, 0.8), random.uniform(0.25, 0.45)
    back = -0.4 * (length - reach)
    solids: list[Solid] = [
        Block((0, -(waist + 0.25) / 2, 0), (width, (waist - 0.25) / 2, length), paint, taper=0.05),
        Block((0, -waist - cabin, back), (0.9 * width, cabin, reach), glass, taper=taper),
        Block((0, -waist - 2 * cabin, back), (0.92 * width, 0.04, reach * (1 - taper)), paint),
        Block((0, -waist - cabin, back), (0.92 * width, cabin, 0.06), paint),
    ]
    for side in (-width, width):
        for end, lamp in ((-length, (0.1, 0.1, 0.8)), (length, (0.9, 1, 1))):
            solids += [
                Ellipsoid((side, -0.34, 0.62 * end), (0.12, 0.34, 0.34), _DARK),
                Ellipsoid((1.08 * side, -0.34, 0.62 * end), (0.08, 0.19, 0.19), np.full(3, 0.7)),
                Block((0.7 * side, 0.2 - waist, 0.96 * end), (0.17, 0.07, 0.05), lamp),
            ]
    return solids


def pedestrian(random: Generator) -> list[Solid]:
    """A walking person, 1.6 to 2 m tall."""
    tall, wide, stride = random.uniform(0.9, 1.12), random.uniform(1, 1.35), random.uniform(0, 0.4)
    shirt, trousers = any_colour(random), 0.6 * any_colour(random)
    skin = np.array([0.55, 0.68, 0.9]) * random.uniform(0.4, 1)
    solids: list[Solid] = [
        Ellipsoid((0, -1.17 * tall, 0), (0.2 * wide, 0.37 * tall, 0.15 * wide), shirt),
        Ellipsoid((0, -1.62 * tall, 0), (0.11, 0.13, 0.11), skin),
        Ellipsoid((0, -1.67 * tall, -0.02), (0.12, 0.1, 0.12), 0.25 * skin * random.uniform()),
    ]
    for side in (-1, 1):
        leg = Ellipsoid((0, 0.45 * tall, 0), (0.09 * wide, 0.5 * tall, 0.09 * wide), trousers)
        arm = Ellipsoid((0, 0.3 * tall, 0), (0.06, 0.34 * tall, 0.06), shirt)
        solids += [
            leg.moved(turn(0, side * stride), (0.1 * side * wide, -0.92 * tall, 0)),
            arm.moved(turn(0, -side * stride), (0.24 * side * wide, -1.42 * tall, 0)),
        ]
    return solids


def light(random: Generator) -> list[Solid]:
    """A street lamp on a pole 4.5 to 6.5 m high, whose arm reaches along z."""
    height, reach, girth = random.uniform((4.5, 1.2, 0.09), (6.5, 2.2, 0.13))
    metal = np.full(3, random.choice([0.12, 0.3, 0.85])) + random.uniform(0, 0.08, 3)
    arm = [
        Block((0, 0, reach / 2), (0.07, 0.07, reach / 2), metal),
        Ellipsoid((0, 0.06, reach), (0.28, 0.17, 0.5), (0.75, 1.3, 1.4)),
    ]
    raised = turn(0, random.uniform(0, 0.35))
    return [
        Block((0, -height / 2, 0), (girth, height / 2, girth), metal),
        Block((0, -0.4, 0), (1.7 * girth, 0.4, 1.7 * girth), metal),
        *(part.moved(raised, (0, -height, 0)) for part in arm),
    ]


def crosswalk(random: Generator) -> list[Solid]:
    """Five to eight stripes of paint, side by side along x."""
    count, pitch, length = random.integers(5, 9), random.uniform(0.7, 0.9), random.uniform(1.1, 1.6)
    size, paint = (0.28 * pitch, _PAINT_THICKNESS, length), random.uniform(0.7, 1)
    offsets = pitch * (np.arange(count) - (count - 1) / 2)
    return [Block((x, 0, 0), size, paint * random.uniform(0.92, 1, 3)) for x in offsets]


def warning_line(random: Generator) -> list[Solid]:
    """The painted diamond that announces a crosswalk."""
    width, length = random.uniform(0.75, 1), random.uniform(1.2, 1.6)
    size = (random.uniform(0.1, 0.14), _PAINT_THICKNESS, np.hypot(width, length) / 2)
    paint, slant = random.uniform(0.75, 1) * np.ones(3), np.arctan2(width, length)
    return [
        Block((x * width / 2, 0, z * length / 2), size, paint, turn(1, -x * z * slant))
        for x in (-1, 1)
        for z in (-1, 1)
    ]


def tree(random: Generator) -> list[Solid]:
    """A trunk 3 to 5 m high, under a crown. It is not labelled."""
    height, leaves = random.uniform(3, 5), random.uniform((0.05, 0.25, 0.08), (0.2, 0.5, 0.35))
    crown = [
        Ellipsoid(random.normal((0, -height, 0), 0.45), random.uniform(0.6, 1.1, 3), leaves * shade)
        for shade in random.uniform(0.7, 1.2, 4)
    ]
    return [Block((0, -height / 2, 0), (0.13, height / 2, 0.13), (0.12, 0.2, 0.28)), *crown]


def signpost(random: Generator) -> list[Solid]:
    """A coloured board on a post. It is not labelled."""
    height = random.uniform(2, 3.2)
    board = Block((0, -height, 0.06), (*random.uniform(0.25, 0.5, 2), 0.02), any_colour(random))
    return [Block((0, -height / 2, 0), (0.04, height / 2, 0.04), np.full(3, 0.5)), board]


def crate(random: Generator) -> list[Solid]:
    """A block that stands for a bin, a bench or a kiosk. It is not labelled."""
    size = random.uniform(0.2, (0.8, 0.7, 0.5))
    return [Block((0, -size[1], 0), size, any_colour(random))]
