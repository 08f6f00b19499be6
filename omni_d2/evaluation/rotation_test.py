"""The test of the G-SCNN paper's Table 6: every image, turned to several even angles."""

from collections.abc import Sequence
from typing import Any


def rotated_records(
    records: Sequence[dict[str, Any]], count: int, offset: float = 0.0, one_each: bool = False
) -> list[dict[str, Any]]:
    """Each of the `records` at `count` even angles, as a `roll` of so many columns.

    An image that does not go all the way round is left out.

    Args:
        offset: degrees added to each angle.
        one_each: each record comes once, and they take the angles in turn.
    """
    return [
        record | {"roll": round(record["width"] * (step / count + offset / 360))}
        for index, record in enumerate(records)
        if "camera" not in record or record["camera"].wraps
        for step in ([index % count] if one_each else range(count))
    ]
