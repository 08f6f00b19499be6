# For choosing settings: two recordings of Meetings' training split stand in for its test split.
version: 1
root: $DETECTRON2_DATASETS/meetings
classes: [person, voting, speaking]
ignore: [W, hand_up]
splits:
  train:
    exclude: [vtest*, stest*, vote*, img*]
  val:
    include: ["vote*[048]", "img*[0369]"]  # a third of their frames
