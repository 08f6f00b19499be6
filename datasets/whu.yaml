# WHU, labelled by Yu and Ji, with the four classes of the G-SCNN paper's main tables.
version: 1
root: $DETECTRON2_DATASETS/whu
classes: [light, crosswalk, warning_line, car]
ignore: [traffic_sign]
