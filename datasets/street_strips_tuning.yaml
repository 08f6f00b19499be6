# For choosing settings: the last quarter of the training day stands in for the test day.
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
    exclude: ["*_2[6-9]?", "*_3??"]
  val:
    labels: 20.09.30_annotation/Annotations
    images: 20.09.30_annotation/JPEGImages
    include: ["*_2[7-9]?", "*_3??"]
