import tracemalloc
from itertools import groupby
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.conversion.outcome import Outcome
from omni_d2.io.images import write_image
from omni_d2.predict.inputs import Input, find_inputs
from omni_d2.teaching import frames
from omni_d2.teaching.frames import Frame, choose_frames, difference, most_varied
from omni_d2.teaching.splitting import split_names
from tests.media import save_video


@given(st.lists(st.integers(0, 2**8 - 1), max_size=20), st.integers(1, 12))
def test_the_lazy_search_picks_as_comparing_every_pair_does(codes, count):
    weights = np.arange(8) * 3 + 1
    thumbnails = [np.unpackbits(np.uint8([code])).repeat(weights)[None] * 255 for code in codes]
    expected = [0] if codes else []
    while codes and len(expected) < count:
        least = [min(difference(x, thumbnails[i]) for i in expected) for x in thumbnails]
        if max(least) < frames._LEAST_CHANGES:
            break
        expected.append(int(np.argmax(least)))
    assert most_varied(thumbnails, count) == expected


def test_noise_and_exposure_make_no_new_frame_and_a_small_visitor_does(tmp_path):
    rng = np.random.default_rng(0)
    room = rng.integers(60, 160, (16, 32, 3)).repeat(16, axis=0).repeat(16, axis=1)
    for index in range(30):
        image = room * rng.uniform(0.7, 1.3) + rng.normal(0, 8, room.shape)
        if index in (11, 23):
            image[100:124, 9 * index : 9 * index + 10] = 0
        write_image(tmp_path / f"{index}.jpg", image.clip(0, 255).astype(np.uint8))
    chosen = choose_frames(find_inputs([tmp_path]), 10, Outcome())
    assert [frame.source.path.stem for frame in chosen] == ["0", "11", "23"]


def test_memory_is_flat_and_a_short_recording_has_its_share(tmp_path, draw, monkeypatch):
    monkeypatch.setattr(frames, "_CANDIDATES", 20)
    clip = [draw([(x % 60, 0, x % 60 + 4, 4 + x // 30)], size=(64, 32)) for x in range(800)]
    peaks = []
    for length in (200, 800):
        folder = tmp_path / str(length)
        save_video(folder / "long.h264", clip[:length])  # it does not say how long it is
        write_image(folder / "photo.png", draw(balls=[(0, 0, 64, 16)], size=(64, 32)))
        inputs = find_inputs([folder])
        tracemalloc.start()
        photo, *shown = choose_frames(inputs, 10, Outcome())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (photo.source.path.name, len(shown)) == ("photo.png", 9)
        assert shown[-1].index > length / 2
    assert peaks[1] < 1.5 * peaks[0]


@given(st.lists(st.integers(1, 120), min_size=1, max_size=6))
def test_val_is_whole_recordings_or_follows_a_gap(lengths):
    videos = [Input(Path(f"{i}.mp4"), Path(f"{i}.mp4")) for i in range(len(lengths))]
    shown = [Frame(x, i, i / 5) for x, n in zip(videos, lengths, strict=True) for i in range(n)]
    names = split_names(shown)
    for video in videos:
        own = [name for frame, name in zip(shown, names, strict=True) if frame.source is video]
        assert [name for name, _ in groupby(own)] in (["train"], ["val"], ["train", "gap", "val"])
        if "gap" in own and len(own) >= 50:
            assert (own.count("gap") + 1) / 5 >= 2  # seconds
    assert names.count("train") >= len(names) / 3
    if len(names) >= 10:
        assert 0.05 <= names.count("val") / len(names) <= 0.35
    if len(lengths) >= 4 and max(lengths) < 1.3 * min(lengths):
        assert "gap" not in names
