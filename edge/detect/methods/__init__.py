"""Four published methods. Each searches a picture alone, and each can verify a region found by another."""

import importlib
from pathlib import Path
from typing import Protocol

from edge.choices import Method
from edge.detect.stages import Finder, Verifier


class PaperMethod(Finder, Verifier, Protocol):
    """Finding remembers the scene. Verifying remembers nothing, so one object serves every region."""


def load(method: Method, models: Path) -> PaperMethod:
    """Import and build only the method asked for: `flow` is the class Flow in flow.py, and so on."""
    module = importlib.import_module(f"{__name__}.{method}")
    built: PaperMethod = getattr(module, method.capitalize())(models)
    return built
