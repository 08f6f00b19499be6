"""Pictures of one size from one place, which tell more of their cameras together than alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .circles import Circle
from .glance import Glance
from .kinds import Finding, Kind

_PHOTO_VOTE = 0.3  # other kinds are told by what a picture shows, and a photo by what it lacks


@dataclass(frozen=True)
class Group:
    """The pictures of one camera.

    Attributes:
        finding: what they are.
        members: their indices.
        is_usual: whether they are the majority of those that tell anything.
    """

    finding: Finding
    members: tuple[int, ...]
    is_usual: bool

    def takes(self, glance: Glance) -> bool:
        """Whether a picture is of this camera. In doubt, it is of the usual one."""
        own = glance.finding
        is_alike = own.kind is self.finding.kind or bool(own.circles and self.finding.circles)
        return (self.is_usual or is_alike) and glance.allows(self.finding)


def find_groups(glances: Sequence[Glance]) -> list[Group]:
    """The cameras of some pictures of one size, the most common first. Unclear ones are in none."""
    telling = [index for index, each in enumerate(glances) if not each.is_blank]
    left = [index for index in telling if glances[index].finding.kind is not Kind.UNCLEAR]
    groups: list[Group] = []

    def votes(members: list[int]) -> float:
        return sum(_PHOTO_VOTE if glances[i].finding.kind is Kind.PHOTO else 1 for i in members)

    total = votes(left)
    while left:
        candidates = []
        for leader in left:
            group = Group(glances[leader].finding, (), is_usual=False)
            candidates.append([i for i in left if i == leader or group.takes(glances[i])])
        members = max(candidates, key=votes)
        finding = _consensus([glances[index].finding for index in members])
        group = Group(finding, (), is_usual=not groups and 2 * votes(members) >= total)
        left = [i for i in left if i not in members and not group.takes(glances[i])]
        groups.append(replace(group, members=tuple(members)))
    return groups


def _consensus(findings: list[Finding]) -> Finding:
    """The most common kind, with the median circles of those that show most of the rim."""
    kinds = [(each.kind, each.eyes) for each in findings]
    usual = max(kinds, key=kinds.count)
    alike = [each for each in findings if (each.kind, each.eyes) == usual]
    if not alike[0].circles:
        return alike[0]
    rim = sorted(each.rim for each in alike)[len(alike) // 2]
    best = [each for each in alike if each.rim >= rim and bool(each.rim) == bool(rim)]
    circles = np.median([each.circles for each in best], axis=0).round(1).tolist()
    fov = None if rim else round(float(np.median([each.fov or 0 for each in best])))
    return replace(best[0], circles=tuple(Circle(*each) for each in circles), rim=rim, fov=fov)
