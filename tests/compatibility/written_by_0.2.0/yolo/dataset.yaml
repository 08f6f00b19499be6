version: 1
classes:
- person
ignore: []
splits:
  test:
    labels: labels/test
    images: images/test
  train:
    labels: labels/train
    images: images/train
