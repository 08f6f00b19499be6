"""The config keys that omni_d2 adds, and how configs are loaded and checked."""

from .keys import add_omni_config
from .loading import load_config

__all__ = ["add_omni_config", "load_config"]
