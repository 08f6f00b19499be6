# For choosing settings: RoboCup's last 160 training images stand in for its test split.
version: 1
root: $DETECTRON2_DATASETS/robocup
classes: [ball, obstacle, human, goal post]
ignore: [parking]
splits:
  train:
    exclude: ["*_2026*", "*_2025*", "*_20240719*", "*_20240720*"]
  val:
    include: ["*_2025*", "*_20240719*", "*_20240720*"]
