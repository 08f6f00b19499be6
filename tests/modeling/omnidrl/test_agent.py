from dataclasses import replace

import numpy as np
import pytest
import torch
from detectron2.utils.events import EventStorage

from omni_d2.engine import load_config
from omni_d2.geometry import Equirectangular, KannalaBrandt, Mount, ground_iou
from omni_d2.geometry.ground_boxes import box_deltas, box_frames, shift_sights, to_sights
from omni_d2.modeling import build_model
from omni_d2.modeling.omnidrl.crops import Cropper
from omni_d2.modeling.omnidrl.environment import TRIGGER, Environment
from omni_d2.modeling.omnidrl.explorer import explore
from omni_d2.modeling.omnidrl.head import Judgement
from omni_d2.modeling.omnidrl.refinement import Refiner
from omni_d2.modeling.omnidrl.replay import Replay
from omni_d2.modeling.omnidrl.seeds import middles_of_runs
from omni_d2.modeling.omnidrl.spaces import GroundSpace, RectangleSpace
from omni_d2.modeling.omnidrl.states import Frame, States
from omni_d2.synth import GENERIC_MIRROR
from omni_d2.views.resampling import Pyramid

PEOPLE = torch.tensor([[2.0, 178, 0.6, 1.7], [3.5, 40, 0.5, 1.6]])
ACTIONS = GroundSpace.moves
RELATIVE = Environment(
    GroundSpace((0.06, 0.11, 0.15, 0.1), relative=True, upright=True),
    trigger_iou=0.8,
    trigger_reward=3,
)
CAMERAS = [
    GENERIC_MIRROR,
    replace(GENERIC_MIRROR, mount=Mount(2.6, -80, 10, 50, mirrored=True)).flipped(),
    KannalaBrandt(900, 900, focal=(260, 260), centre=(450, 450), mount=Mount(3, -90)),
    Equirectangular(2000, 1000, mount=Mount(1.2)),
]


def frame_of(camera=GENERIC_MIRROR, people=PEOPLE):
    """The first person's plane is painted with its own coordinates, from 0 to 250."""
    rays = camera.unproject_level(camera.pixel_centres())[0]
    x, y, ahead = (rays @ box_frames(PEOPLE[0], camera).inverse()).unbind(-1)
    colours = 125 * torch.stack([x / ahead + 1, y / ahead + 1, (ahead > 0).float()], dim=-1)
    image = colours.nan_to_num().clamp(0, 255).round().byte().numpy()
    return Frame(Pyramid(image, camera.wraps), camera, people)


@pytest.fixture(scope="module")
def frame():
    return frame_of()


def test_upright_crops_are_the_same_through_any_camera():
    states = States([frame_of(camera) for camera in CAMERAS], PEOPLE[[0] * 4])
    crops = Cropper(RELATIVE.space, (32, 16), (0, 0))(states).float()[:, 1:-1, 1:-1]
    across, down = ((torch.arange(1, count - 1) + 0.5) / count * 250 for count in (16, 32))
    assert (crops[..., 0] - across).abs().max() < 3
    assert (crops[..., 1] - down[:, None]).abs().max() < 3


def test_the_papers_actions_change_one_number_each(frame):
    environment = Environment(
        GroundSpace((0.1, 5, 0.2, 0.3), False, False), trigger_iou=0.6, trigger_reward=10
    )
    moved = environment.successors(States([frame], PEOPLE[1:]))[0] - PEOPLE[1]
    expected = torch.zeros(9, 4)
    for row, action in enumerate(ACTIONS[:TRIGGER]):
        column = ("rho", "beta", "w", "h").index(action[:-1])
        expected[row, column] = float(f"{action[-1]}{environment.space.steps[column]}")
    torch.testing.assert_close(moved, expected, atol=1e-4, rtol=0)


def test_a_relative_step_in_rho_keeps_the_size_in_the_image(frame):
    farther = RELATIVE.step(States([frame], PEOPLE[:1]), torch.tensor([0])).boxes
    assert farther[0, 0] > PEOPLE[0, 0]
    torch.testing.assert_close(farther[:, 2:] / farther[0, 0], PEOPLE[:1, 2:] / PEOPLE[0, 0])


def test_rewards_follow_21_and_22_for_the_person_overlapped_most(frame):
    boxes = torch.tensor([[2.0, -176, 0.6, 1.7], [3.5, 40, 0.5, 1.6], [2, -90, 0.6, 1.7]])
    states = States([frame, frame, replace(frame, people=PEOPLE[:0])], boxes)
    matched = RELATIVE.match(states)
    assert matched.person[:2].equal(PEOPLE)
    off, on, alone = RELATIVE.rewards(states, matched)
    assert (off[ACTIONS.index("beta-")], off[ACTIONS.index("beta+")], off[TRIGGER]) == (1, -1, -3)
    assert on.tolist() == [-1] * 8 + [3]
    assert alone.tolist() == [0] * 8 + [-3]


def test_exploration_has_the_papers_probabilities():
    values = torch.linspace(0, 1, 9).repeat(40_000, 1)
    rewards = torch.tensor([1.0, 1] + [-1] * 7).expand_as(values)
    boltzmann, greedy, guided = (
        explore(values, rewards, 0.45, policy).bincount() / 40_000
        for policy in ("boltzmann", "epsilon_greedy", "guided")
    )
    torch.testing.assert_close(boltzmann, (values[0] / 0.45).softmax(0), atol=0.01, rtol=0)
    torch.testing.assert_close(greedy, torch.tensor([0.05] * 8 + [0.6]), atol=0.01, rtol=0)
    expected = torch.tensor([0.225] * 2 + [0] * 6 + [0.55])
    torch.testing.assert_close(guided, expected, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("flags", "middles"),
    [("00000", []), ("11111", [0]), ("0111001", [2, 6]), ("110001", [0])],
)
def test_the_middle_of_each_run_of_seeds_is_kept(flags, middles):
    assert middles_of_runs([flag == "1" for flag in flags]) == middles


class Oracle:
    """A network that knows the labels."""

    def judge(self, states):
        matched, environment = RELATIVE.match(states), replace(RELATIVE, gain_reward=5)
        deltas = states.map(box_deltas, matched.person)
        return Judgement(environment.rewards(states, matched), 99 * (matched.iou - 0.1), deltas)


def test_episodes_run_together_and_end_each_in_its_time(frame):
    seeds = torch.tensor([[2.4, -177, 0.9, 2.0], [3.5, 40, 0.5, 1.6], [2, -90, 0.6, 1.7]])
    refiner = Refiner(RELATIVE, max_steps=20, regression_steps=0, least_score=0.05, undo=False)
    refined = refiner(Oracle(), States([frame] * 3, seeds))
    steps = (refined.actions >= 0).sum(dim=1)
    assert steps[0] > 2
    assert steps[1:].tolist() == [1, 1]
    assert (refined.actions == TRIGGER).any(dim=1).tolist() == [True, True, False]
    assert (refined.scores > 0).tolist() == [True, True, False]
    assert ground_iou(refined.boxes[:2], PEOPLE, frame.camera, aligned=True).min() >= 0.8
    assert refined.trails[:, 0].equal(seeds)
    regressed = replace(refiner, max_steps=0, regression_steps=2)(
        Oracle(), States([frame] * 3, seeds)
    )
    torch.testing.assert_close(regressed.boxes[:2], PEOPLE)


def test_the_replay_forgets_transitions_with_their_images():
    replay = Replay(transitions=100, megabytes=3.5 * 4 * 100**2 / 1e6)
    for number in range(6):
        image = Frame(Pyramid(np.zeros((100, 100, 3), np.uint8), wraps=False), GENERIC_MIRROR)
        image.source = (str(number), False)
        replay.add_frames([image])
        replay.add(States([image] * 2, PEOPLE), torch.tensor([number] * 2))
    replay.add_frames([replace(image)])  # seen again, it takes no more room
    assert len(replay.frames) == 3
    assert replay.sample(200)[1].unique().tolist() == [3, 4, 5]


@pytest.fixture
def model(small):
    return build_model(load_config("configs/omnidrl/fast.yaml", small))


def test_targets_are_double_dqns(model, frame):
    learner = model.learner
    with EventStorage():
        learner.step([frame])
    for network, values in ((learner.network, [0, 0, 9, 0]), (learner.target, [5, 0, 2, 0])):
        network.head.q_branch.output.weight.data.zero_()
        network.head.q_branch.output.bias.data = torch.tensor([*values, *[0.0] * 9])
    actions, rewards = torch.tensor([1, TRIGGER]), torch.tensor([-1.0, 3])
    states = States([frame] * 2, PEOPLE)
    targets = learner._double_dqn_targets(states, actions, rewards, actions != TRIGGER)
    assert targets.tolist() == pytest.approx([-1 + learner.discount * 2, 3])


def test_the_papers_branches_take_turns(small, frame):
    learner = build_model(load_config("configs/omnidrl/paper.yaml", small)).learner
    with EventStorage():
        turns = [list(learner.step([frame])) for _ in range(5)]
    assert turns == [["loss_q"]] * 3 + [["loss_cls"], ["loss_q"]]


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize(("near", "far"), [(1, 4), (2, 2.5), (0.8, 12)])
def test_the_rings_have_a_seed_for_everyone_like_the_labels(near, far, camera, model):
    low, high = torch.tensor([near, -180, 0.4, 1.2]), torch.tensor([far, 180, 0.8, 1.9])
    people, seeds = low.lerp(high, torch.rand(300, 4)), model.proposal_generator
    seeds._count(people)
    reached = 0
    for person in people[:40]:
        labelled = Frame(None, camera, person[None])
        for ring in seeds._rings(camera):
            scores, _, deltas = ring.targets(labelled)
            if (cells := scores == 1).any():
                aimed = shift_sights(ring.seeds()[cells], deltas[cells])[0]
                torch.testing.assert_close(aimed[1:], to_sights(person, camera)[1:])
                reached += 1
                break
    assert reached >= 38


def test_the_rivals_actions_are_caicedo_and_lazebniks():
    moved = RectangleSpace(0.2).moved(torch.tensor([[100.0, 0, 200, 50]]), GENERIC_MIRROR)[0]
    assert dict(zip(RectangleSpace.moves, moved.tolist(), strict=True)) == {
        "right": [120, 0, 220, 50],
        "left": [80, 0, 180, 50],
        "down": [100, 10, 200, 60],
        "up": [100, 0, 200, 40],
        "bigger": [90, 0, 210, 55],
        "smaller": [110, 5, 190, 45],
        "fatter": [100, 5, 200, 45],
        "taller": [110, 0, 190, 50],
    }


@pytest.mark.parametrize("band", [None, (-75, 15)])
def test_a_rivals_rectangle_shows_its_person_and_returns_to_the_ground(band):
    camera = replace(GENERIC_MIRROR, mount=Mount(2, -90, yaw=178))
    space, frame = RectangleSpace(0.2, band), frame_of(camera)
    rectangles = space.from_ground(PEOPLE, camera)
    assert ground_iou(space.to_ground(rectangles, camera), PEOPLE, camera)[1, 1] > 0.85
    crop = Cropper(space, (33, 33), (0, 0))(States([frame], rectangles[:1]))[0].float()
    assert crop[[0, -1], 16, 1].tolist() == pytest.approx([0, 250], abs=15)


def test_every_layer_learns_under_autocast(model, frame):
    with EventStorage(), torch.autocast("cpu", torch.bfloat16):
        losses = model.learner.step([frame])
    sum(losses.values()).backward()
    assert not [name for name, p in model.named_parameters() if p.requires_grad and p.grad is None]


def test_the_names_of_the_losses_do_not_depend_on_the_images(small, frame):
    cfg = load_config("configs/omnidrl/fast.yaml", small)
    with EventStorage():
        images = frame, replace(frame, people=PEOPLE[:0])
        with_people, empty = (build_model(cfg).learner.step([each]) for each in images)
    assert list(with_people) == list(empty)
