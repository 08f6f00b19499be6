"""What a class's name says: which class it is, and whether of people or of things off the floor."""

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


def plain_name(name: str) -> str:
    """A class's `name` without case or separators, so that `Traffic_light` is `trafficlight`."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def is_person(name: str) -> bool:
    """Whether the class `name` is one of whole, adult people."""
    return _letters(name) in _PEOPLE


def is_off_floor(name: str) -> bool:
    """Whether the lower edge of an object of the class `name` is usually above the floor."""
    return _letters(name) in _OFF_FLOOR


def _letters(name: str) -> str:
    """`person_1` and `person_2` are two classes, but both are people, so digits are dropped too."""
    return "".join(filter(str.isalpha, plain_name(name)))
