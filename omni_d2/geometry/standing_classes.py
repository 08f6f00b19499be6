"""Which classes, by their names, are people, and which do not stand on the floor."""

_PEOPLE = frozenset(
    "person persons people pedestrian pedestrians human humans man woman adult worker".split()  # noqa: SIM905
)
# Parts of a body, and those of COCO's classes that are worn, held, hung up or put on furniture.
_OFF_FLOOR = frozenset(
    """
    head face hand helmet airplane aeroplane bird kite frisbee trafficlight trafficsign stopsign
    backpack umbrella handbag tie baseballbat baseballglove tennisracket bottle wineglass cup fork
    knife spoon bowl banana apple sandwich orange broccoli carrot hotdog pizza donut cake tv
    tvmonitor laptop mouse remote keyboard cellphone microwave toaster sink book clock vase scissors
    hairdrier toothbrush
    """.split()  # noqa: SIM905
)


def is_person(name: str) -> bool:
    """Whether the class `name` is one of whole, adult people."""
    return _letters(name) in _PEOPLE


def is_off_floor(name: str) -> bool:
    """Whether the lower edge of an object of the class `name` is usually above the floor."""
    return _letters(name) in _OFF_FLOOR


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))
