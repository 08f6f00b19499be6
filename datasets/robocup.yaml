# RoboCup, labelled by Andre Pool: github.com/andrepool/robocup_ml. Its folders are named by date.
version: 1
root: $DETECTRON2_DATASETS/robocup
classes: [ball, obstacle, human, goal post]
ignore: [parking]
splits:
  train:
    exclude: ["*_2026*"]
  test:
    include: ["*_2026*"]
