"""The replay memory. It holds (image, box, action), and crops are cut again when they are drawn."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...data.ground_mapper import read_flipped
from ...geometry.calibration.camera_file import describe_camera, parse_camera
from ...views.resampling import Pyramid
from .states import Frame, States, choose


class Replay:
    """The newest transitions, with the images that they happened in.

    Args:
        transitions: the most to hold.
        megabytes: the most that their images may take. An image's transitions go when it does.
    """

    def __init__(self, transitions: int, megabytes: float) -> None:
        self.transitions: deque[tuple[Frame, list[float], int]] = deque(maxlen=transitions)
        self._held: dict[tuple, Frame] = {}
        self._most_bytes = megabytes * 1e6

    @property
    def frames(self) -> list[Frame]:
        """The images that are held, the oldest first."""
        return list(self._held.values())

    def add_frames(self, frames: Sequence[Frame]) -> None:
        """Hold these images, and drop the oldest others that no longer fit.

        An image that is held already only becomes the newest.
        """
        for frame in frames:
            key = frame.source, frame.people.numpy().tobytes()
            self._held[key] = self._held.pop(key, frame)
        size, count = sum(each.pyramid.most_bytes for each in self._held.values()), len(self._held)
        while size > self._most_bytes and len(self._held) > len(frames):
            size -= self._held.pop(next(iter(self._held))).pyramid.most_bytes
        if len(self._held) < count:
            held = set(self._held.values())
            kept = (each for each in self.transitions if each[0] in held)
            self.transitions = deque(kept, self.transitions.maxlen)

    def add(self, states: States, actions: Tensor) -> None:
        """Remember N states, and the int64 [N] actions that were taken in them."""
        self.transitions.extend(
            zip(states.frames, states.boxes.tolist(), actions.tolist(), strict=True)
        )

    def sample(self, count: int) -> tuple[States, Tensor]:
        """`count` random states and their actions, with replacement. Empty if the memory is."""
        return _as_batch(choose(self.transitions, count))

    def state_dict(self, also: Sequence[Frame]) -> dict[str, Any]:
        """The memory in tensors and plain values, with images as their file names.

        Args:
            also: further frames to store, which `load_state_dict` returns.
        """
        states, actions = _as_batch(self.transitions)
        frames = dict.fromkeys([*self.frames, *states.frames, *also])
        numbers = {frame: number for number, frame in enumerate(frames)}
        return {
            "frames": [
                (*frame.source, describe_camera(frame.camera), frame.people, frame.ignored)
                for frame in frames
            ],
            "held": len(self.frames),
            "images": torch.tensor([numbers[frame] for frame in states.frames], dtype=torch.long),
            "boxes": states.boxes,
            "actions": actions,
            "also": [numbers[frame] for frame in also],
        }

    def load_state_dict(self, state: dict[str, Any]) -> list[Frame | None]:
        """Replace the memory by a `state_dict`, and read its images again.

        Returns:
            The frames that were `also` stored. One whose file has gone is None, and its transitions
                are forgotten.
        """
        frames = [_reread(*stored) for stored in state["frames"]]
        self._held.clear()
        self.add_frames([frame for frame in frames[: state["held"]] if frame])
        rows = zip(*(state[key].tolist() for key in ("images", "boxes", "actions")), strict=True)
        self.transitions.clear()
        for number, box, action in rows:
            if frame := frames[number]:
                self.transitions.append((frame, box, action))
        return [frames[number] for number in state["also"]]


def _as_batch(transitions: Sequence[tuple[Frame, list[float], int]]) -> tuple[States, Tensor]:
    frames, boxes, actions = zip(*transitions, strict=True) if transitions else ((), (), ())
    return States(frames, torch.tensor(boxes).view(-1, 4)), torch.tensor(actions, dtype=torch.long)


def _reread(
    file: str, flipped: bool, described: dict, people: Tensor, ignored: Tensor
) -> Frame | None:
    if not Path(file).is_file():
        return None
    camera = parse_camera(described)
    pyramid = Pyramid(read_flipped(file, flipped), camera.wraps)
    return Frame(pyramid, camera, people, ignored, (file, flipped))
