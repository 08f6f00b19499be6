"""Model-labelled data sets: unlabelled images and videos in, a set to train a fast model on out."""
