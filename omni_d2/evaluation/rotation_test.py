"""The test of the G-SCNN paper's Table 6: every image, turned to several even angles."""

from collections.abc import Sequence
from typing import Any


def rotated_records(
    records: Sequence[dict[str, Any]], count: int, offset: float = 0.0, one_each: bool = False
) -> list[dict[str, Any]]:
    """Each record `count` times, with the `roll` in columns that the mapper and evaluator apply.

    With `one_each`, the records come once, and take the angles in turn. An image that does not go
    all the way round is left out.
    """
    return [
        record | {"roll": round(record["width"] * (step / count + offset / 360))}
        for index, record in enumerate(records)
        if "camera" not in record or record["camera"].wraps
        for step in ([index % count] if one_each else range(count))
    ]
