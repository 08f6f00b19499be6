"""How many detections an image may have. A crowd never loses sure ones to a default."""

from torch import Tensor

LEAST_SCORE = 0.05  # of the detections of a pretrained model
SURE = 0.5  # the score from which a detection counts as sure
USUAL_LIMIT = 100  # detectron2's default. A lower limit is someone's choice, and is kept strictly


def limit_for(scores: Tensor, limit: int) -> int:
    """How many of the best detections to keep, of those with [N] `scores`.

    Args:
        limit: TEST.DETECTIONS_PER_IMAGE. From 100 up, it limits only the unsure ones. If it is
            negative, all are kept.
    """
    if limit < 0:
        return len(scores)
    return max(limit, int((scores >= SURE).sum())) if limit >= USUAL_LIMIT else limit
