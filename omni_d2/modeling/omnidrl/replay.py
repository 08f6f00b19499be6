"""The replay memory. It holds (image, box, action), and crops are cut again when they are drawn."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...data.ground_mapper import read_flipped
from ...data.resampling import Pyramid
from ...geometry.camera_file import describe_camera, parse_camera
from .states import Frame, States, choose


class Replay:
    """The newest transitions, of the newest images that fit into `megabytes`."""

    def __init__(self, transitions: int, megabytes: float) -> None:
        self.frames: deque[Frame] = deque()
        self.transitions: deque[tuple[Frame, list[float], int]] = deque(maxlen=transitions)
        self._most_bytes = megabytes * 1e6

    def add_frames(self, frames: Sequence[Frame]) -> None:
        self.frames.extend(frames)
        held = sum(frame.pyramid.most_bytes for frame in self.frames)
        while held > self._most_bytes and len(self.frames) > len(frames):
            held -= self.frames.popleft().pyramid.most_bytes
        kept = set(self.frames)
        while self.transitions and self.transitions[0][0] not in kept:
            self.transitions.popleft()

    def add(self, states: States, actions: Tensor) -> None:
        self.transitions.extend(
            zip(states.frames, states.boxes.tolist(), actions.tolist(), strict=True)
        )

    def sample(self, count: int) -> tuple[States, Tensor]:
        return _as_batch(choose(self.transitions, count))

    def state_dict(self, also: Sequence[Frame]) -> dict[str, Any]:
        """Images are stored by their file names. `also` are further frames to number."""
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
        """Returns the frames that were `also` stored. One whose file has gone is forgotten."""
        frames = [_reread(*stored) for stored in state["frames"]]
        self.frames = deque(frame for frame in frames[: state["held"]] if frame)
        rows = zip(*(state[key].tolist() for key in ("images", "boxes", "actions")), strict=True)
        self.transitions.clear()
        self.transitions.extend((frame, *row) for i, *row in rows if (frame := frames[i]))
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
