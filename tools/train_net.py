#!/usr/bin/env python
"""Train or evaluate a model. The same as `omni-d2 train`."""

import sys

from omni_d2.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
