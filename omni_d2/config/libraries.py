"""Settings of the libraries that omni_d2 runs on."""

import logging
import warnings

from detectron2.utils.file_io import PathManager

_SILENT = logging.NullHandler()


def quieten_libraries() -> None:
    """Silence their notices that no user can act on."""
    PathManager.set_logging(False)  # iopath's telemetry, which prints a traceback in some builds
    warnings.filterwarnings("ignore", "torch.meshgrid")  # from detectron2's anchors
    warnings.filterwarnings("ignore", "TypedStorage")  # from its gathering across processes
    # Without a handler, its loop would print the traceback of an error that it also raises.
    logging.getLogger("detectron2.engine.train_loop").addHandler(_SILENT)
