"""How many labels stand behind a score."""

FEW_LABELS = 20  # under so many, one label moves a score by more than 5 points
COMMON = "_common"  # ends the name of a mean over the classes that have at least so many


def count_key(suffix: str) -> str:
    """The name of the number of labels behind the scores whose names end in `suffix`."""
    return f"labels_{suffix}" if suffix.isalpha() else f"labels{suffix}"
