# Meetings, labelled by LINAGORA: github.com/linto-ai/panoramic-dataset-for-gestures-detection
# Its own split puts frames of one recording on both sides, so this one splits by recording.
version: 1
root: $DETECTRON2_DATASETS/meetings
classes: [person, voting, speaking]
ignore: [W, hand_up]
splits:
  train:
    exclude: [vtest*, stest*]
  test:
    include: [vtest*, stest*]
