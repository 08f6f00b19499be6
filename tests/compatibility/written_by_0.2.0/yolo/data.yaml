train: images/train
val: images/test
test: images/test
names:
  0: person
