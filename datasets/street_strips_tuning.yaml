# For choosing settings: 77 frames in a row of the training day stand in for the test day.
version: 1
root: $DETECTRON2_DATASETS/strips/data
classes: [person]
ignore: [difficult_person]
camera:
  latitude: [-32, 32]
splits:
  train:
    labels: 20.09.30_annotation/Annotations
    images: 20.09.30_annotation/JPEGImages
    exclude: ["*_19?", "*_2??"]
  val:
    labels: 20.09.30_annotation/Annotations
    images: 20.09.30_annotation/JPEGImages
    include: ["*_19[3-9]", "*_2[0-6]?"]
