"""Camera files, rig files, and the files of calibration tools."""
