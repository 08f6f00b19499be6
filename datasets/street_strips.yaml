# Street strips, from github.com/Chotaro-0322/SSD_omniDetection. File names repeat between the days.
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
  test:
    labels: 20.10.12_testdata/Annotations
    images: 20.10.12_testdata/JPEGImages
