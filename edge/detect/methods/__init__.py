"""Four published methods. Each searches a picture alone."""

import importlib
from pathlib import Path

from edge.choices import Method
from edge.detect.stages import Finder


def load(method: Method, models: Path) -> Finder:
    """Import and build only the method asked for: `flow` is the class Flow in flow.py, and so on."""
    module = importlib.import_module(f"{__name__}.{method}")
    built: Finder = getattr(module, method.capitalize())(models)
    return built
